# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""The benchmark's statistics and verdicts. Run with report/ on PYTHONPATH."""

import json
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

import guest
import pair
from changes import Change
from chart import draw
from samples import Results, outliers
from tables import as_json, as_text

ABOUT = [f"about\t{key}\tx" for key in ("title", "kernel", "method", "baseline")]
BENCH = Path(__file__).parent

Values = Sequence[float | str]


def samples(ours: Values, baseline: Values, target: str) -> list[str]:
    """The target is a rule, a goal and a limit."""
    lines = [*ABOUT, "\t".join(["target", "READ", "cost", *target.split()])]
    for side, values in ("ours", ours), ("baseline", baseline):
        lines += [f"sample\tREAD\t{side}\tcost\t{value}" for value in values]
    return lines


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def report(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return run(sys.executable, "-B", BENCH / "report", *arguments)


class Report(unittest.TestCase):
    def directory(self, files: dict[str, str]) -> Path:
        path = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (path / name).write_text(text)
        return path

    def reported(self, lines: list[str]) -> Path:
        return self.directory({"results.json": as_json(Results(lines))})

    def test_verdicts(self) -> None:
        rows: list[tuple[Values, Values, str, str]] = [
            ([1, "16/2", 99], [10, 10, 10], "ratio 0.8 0.9", "ok"),
            ([1, 8.1, 99], [10, 10, 10], "ratio 0.8 0.9", "goal missed"),
            ([9], [10], "ratio 0.8 0.9", "goal missed"),
            ([9.1], [10], "ratio 0.8 0.9", "OVER LIMIT"),
            ([9.1], [10], "ratio 1 0.9", "OVER LIMIT"),
            ([99], [10], "ratio 1 -", "goal missed"),
            ([9], [10], "ratio - 0.9", "ok"),
            ([1], [0], "ratio 1 1", "OVER LIMIT"),
            ([], [1], "ratio 1 1", "not measured"),
            ([1], [], "ratio 1 1", "not measured"),
            ([0.004], [1], "ours 0 0", "ok"),
            ([0.006], [], "ours 0 0", "OVER LIMIT"),
            ([63], [64], "equal 1 1", "OVER LIMIT"),
            ([12] * 10 + [1], [10] * 11, "interval 1 1.15", "OVER LIMIT"),
            ([11] * 10 + [1], [10] * 11, "interval 1 1.15", "goal missed"),
            ([11] * 9 + [1, 1], [10] * 11, "interval 1 1.15", "ok"),
            ([12] * 9 + [1, 1], [10] * 11, "interval 1 1.15", "too noisy"),
        ]
        for ours, baseline, target, verdict in rows:
            with self.subTest(ours=ours, target=target):
                got = Results(samples(ours, baseline, target))
                saved = json.loads(as_json(got))["targets"][0]
                self.assertEqual(saved["verdict"], verdict)
                self.assertIn(verdict, as_text(got))
                self.assertEqual(got.over_a_limit(), verdict == "OVER LIMIT")

    def test_only_a_limit_fails_the_run(self) -> None:
        for ours, status in (85, 0), (95, 2):
            lines = samples([ours], [100], "ratio 0.8 0.9")
            done = report("table", self.directory({"samples": "\n".join(lines)}))
            self.assertEqual(done.returncode, status, done.stderr)

    def test_sign_test(self) -> None:
        self.assertEqual([outliers(n) for n in (7, 10, 11, 20, 31)], [0, 0, 1, 4, 8])

    def test_changes(self) -> None:
        rows: list[tuple[list[float], list[float], str]] = [
            ([100, 101, 102], [104, 105, 106], "WORSE"),
            ([104, 105, 106], [100, 101, 102], "better"),
            ([96, 101, 102], [104, 105, 106], ""),
            ([100, 101, 102], [104, 105, 110], ""),
            ([1000, 1000], [1009, 1009], ""),
            ([1000, 1000], [1011, 1011], "WORSE"),
            ([0, 0], [0.01, 0.01], ""),
            ([0, 0], [1, 1], "WORSE"),
            ([1], [], "only before"),
            ([], [1], "only after"),
        ]
        for before, after, verdict in rows:
            change = Change(("READ", "cost", "ours"), before, after, percent=1)
            self.assertEqual(change.verdict, verdict, change)

    def test_comparing_two_runs(self) -> None:
        rows: list[tuple[str, Values, Values, int, str]] = [
            ("ratio 1 1", [50, 51], [200, 200], 0, "0 of 1 rows"),
            ("ratio 1 1", [60, 61], [200, 200], 2, "+19.8%  WORSE"),
            ("interval 1 1", [100, 102], [200, 200], 0, "0 of 1 rows"),
            ("interval 1 1", [50, 51], [50, 50], 2, "WORSE"),
        ]
        for target, ours, baseline, status, text in rows:
            before = self.reported(samples([50, 51], [100, 100], target))
            after = self.reported(samples(ours, baseline, target))
            done = report("compare", before, after)
            self.assertEqual(done.returncode, status, done)
            self.assertIn(text, done.stdout)

    def test_what_cannot_be_compared(self) -> None:
        lines = samples([1], [1], "ratio 1 1")
        for other, error in [
            (self.reported([*lines, "about\tkernel\ty"]), "kernel was 'x', then 'y'"),
            (self.reported([s.replace("READ", "WRITE") for s in lines]), "in common"),
            (self.directory({"results.json": "[]"}), "not a suite's"),
            (self.directory({}), "No such file"),
        ]:
            done = report("compare", self.reported(lines), other)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, f"^error: .*{error}")

    def test_counts_by_function(self) -> None:
        files = {
            "server.symbols": "1000 T __switch_to\n2000 t poll [svcrdma]\n"
            "3000 T kmalloc\n",
            "regions": "READ\tours\t2\n",
            "server.counts": "block 1000 14 0 4 0 0 0 0 0\n"
            "block 2008 20 6 9 0 0 0 8 3000\nregion 34 6 1 4\n",
        }
        case = Results(pair.samples(self.directory(files))).cases["READ"]
        for metric, each in [
            ("instructions", 18),
            ("without_rep", 15),
            ("timer", 2),
            ("transport", 13),
            ("context_switches", 2),
            ("allocations", 4),
        ]:
            self.assertEqual(case[metric].median("ours"), each, metric)

    def test_both_machines_and_every_side(self) -> None:
        files = {
            "regions": "untar\tloose\t1\nuntar\tbaseline\t1\nuntar\tours\t1\n",
            "client.counts": "region 130 0 1 0\nregion 120 0 1 0\nregion 110 0 1 0\n",
            "server.counts": "region 230 0 1 0\nregion 220 0 1 0\nregion 210 0 1 0\n",
            "client.symbols": "",
            "server.symbols": "",
        }
        lines = [*ABOUT, "about\tlayout\tby side", *pair.samples(self.directory(files))]
        text = as_text(Results(lines))
        self.assertRegex(text, r"client_instructions +ours +x +loose\n.*110 +120 +130")
        self.assertRegex(text, r"server_instructions +ours +x +loose\n.*210 +220 +230")

    def test_regions_must_be_the_suites(self) -> None:
        runs = "1\tREAD\t-\t-\t1\tours\tregion\t1\n"
        one = "region 1 1 1 0\n"
        for counts in one, "", one * 2, f"unbalanced\n{one}":
            files = {"runs": runs, "regions": "a\tb\t1", "server.symbols": ""}
            path = self.directory(files | {"counts": counts, "server.counts": counts})
            for read in guest.samples, pair.samples:
                if counts == one:
                    self.assertTrue(list(read(path)))
                else:
                    self.assertRaises(ValueError, list, read(path))

    def test_means_leave_out_the_local_cost(self) -> None:
        costs = {"a": (3, 10, 4), "b": (5, 4, 6), "b again": (99, 4, 6), "c": (1,)}
        lines = [*ABOUT, "about\tlayout\tby side"]
        for case, values in costs.items():
            for side, value in zip(("ours", "baseline", "local"), values):
                lines += [f"sample\t{case}\t{side}\t{n}\t{value}/2" for n in "xy"]
        for bounds, is_over in (
            ("0.4 0.51 1 2", False),
            ("- 0.49 - -", True),
            ("- - - 1.9", True),
        ):
            mean = f"mean T ^.$ ours baseline x+y {bounds}".replace(" ", "\t")
            results = Results([*lines, mean])
            self.assertEqual(results.ratios(results.means[0]), {"a": 0.125, "b": 2})
            self.assertRegex(
                as_text(results), r"geometric mean +0.500 .*\nworst +2.000"
            )
            self.assertEqual(results.over_a_limit(), is_over)

    def test_chart(self) -> None:
        path = self.directory({}) / "chart.svg"
        draw(Results(samples([37], [100], "ratio 1 1")), path)
        self.assertIn(">0.37<", path.read_text())

    def test_a_crashed_server_ends_the_wait_for_its_client(self) -> None:
        script = """
            . "$1/../../scripts/guest/common.sh"
            . "$1/pair/agents.sh"
            run=$2 deadline=3600
            open_agent server sh -c 'echo last words >&2; kill -KILL $$'
            open_agent client sleep 180
            end_agents_together &
            ask client mount
            await client
        """
        done = run("bash", "-c", script, "-", BENCH, self.directory({}))
        self.assertEqual(done.returncode, 1)
        self.assertIn("last words\n==> the server has stopped", done.stderr)
        self.assertRegex(done.stderr, "error: the client failed.*client mount")


if __name__ == "__main__":
    unittest.main()
