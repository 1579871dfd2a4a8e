# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""The benchmark's statistics and verdicts. Run with report/ on PYTHONPATH."""

import json
import tempfile
import unittest
from pathlib import Path

import guest
import pair
from chart import draw
from samples import Results, outliers
from tables import as_json, as_text

ABOUT = [f"about\t{key}\tx" for key in ("title", "kernel", "method", "baseline")]


def results(ours, baseline, rule, limit):
    lines = [*ABOUT, f"target\tREAD\tcost\t{rule}\t{limit}"]
    for side, values in ("ours", ours), ("baseline", baseline):
        lines += [f"sample\tREAD\t{side}\tcost\t{value}" for value in values]
    return Results(lines)


class Report(unittest.TestCase):
    def directory(self, **files):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (path / name).write_text(text)
        return path

    def test_verdicts(self):
        for ours, baseline, rule, limit, verdict in [
            ([1, "16/2", 99], [10, 10, 10], "ratio", 0.8, "ok"),
            ([1, 8.1, 99], [10, 10, 10], "ratio", 0.8, "MISSED"),
            ([1], [0], "ratio", 1, "MISSED"),
            ([], [1], "ratio", 1, "not measured"),
            ([0.004], [1], "ours", 0, "ok"),
            ([0.006], [1], "ours", 0, "MISSED"),
            ([63], [64], "equal", 1, "MISSED"),
            ([11] * 10 + [1], [10] * 11, "interval", 1, "MISSED"),
            ([11] * 9 + [1, 1], [10] * 11, "interval", 1, "ok"),
            ([12] * 9 + [1, 1], [10] * 11, "interval", 1, "too noisy"),
        ]:
            with self.subTest(ours=ours, rule=rule):
                got = results(ours, baseline, rule, limit)
                target = json.loads(as_json(got))["targets"][0]
                self.assertEqual(target["verdict"], verdict)
                self.assertIn(verdict, as_text(got))
                self.assertEqual(got.missed(), verdict == "MISSED")

    def test_sign_test(self):
        self.assertEqual([outliers(n) for n in (7, 10, 11, 20, 31)], [0, 0, 1, 4, 8])

    def test_counts_by_function(self):
        run = self.directory(
            symbols="1000 T __switch_to\n2000 t poll [svcrdma]\n3000 T kmalloc\n",
            regions="READ\tours\t2\n",
            counts="block 1000 10 0 4 0 0 0 0 0\nblock 2008 20 6 9 0 0 0 8 3000\n"
            "region 30 6 1\n",
        )
        case = Results(pair.samples(run)).cases["READ"]
        for metric, each in [
            ("instructions", 18),
            ("without_rep", 15),
            ("transport", 13),
            ("context_switches", 2),
            ("allocations", 4),
        ]:
            self.assertEqual(case[metric].median("ours"), each, metric)

    def test_regions_must_be_the_suites(self):
        runs = "1\tREAD\t-\t1\tours\tregion\t1\n"
        for counts in "", "region 1 1 1\n" * 2, "unbalanced\nregion 1 1 1\n":
            run = self.directory(
                counts=counts, runs=runs, regions="a\tb\t1", symbols=""
            )
            for samples in guest.samples, pair.samples:
                self.assertRaises(ValueError, list, samples(run))

    def test_chart(self):
        path = self.directory() / "chart.svg"
        draw(results([37], [100], "ratio", 1), path)
        self.assertIn(">0.37<", path.read_text())


if __name__ == "__main__":
    unittest.main()
