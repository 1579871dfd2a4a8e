# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Compares two runs of one suite, from the results.json that each left."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from samples import Metric
from tables import aligned, shown

# No change to our code moves these sides, and these metrics are the host's doing.
FOREIGN_SIDES = {"baseline", "tcp", "floor", "local"}
NOISE = ("timer", "nanoseconds")
# An event in one operation of twenty comes of the machine's other work.
LEAST_COUNT = 0.05

Key = tuple[str, str, str]  # a case, a metric and a side


@dataclass
class Change:
    key: Key
    before: list[float]
    after: list[float]
    percent: float

    @property
    def verdict(self) -> str:
        if not self.before or not self.after:
            return "only after" if self.after else "only before"
        spread = max(max(rounds) - min(rounds) for rounds in (self.before, self.after))
        least = max(spread, median(self.before) * self.percent / 100, LEAST_COUNT)
        growth = median(self.after) - median(self.before)
        if abs(growth) <= least:
            return ""
        return "WORSE" if growth > 0 else "better"

    @property
    def is_worse(self) -> bool:
        return self.verdict == "WORSE"


def read_rounds(run: Path) -> tuple[dict[str, str], dict[Key, list[float]]]:
    """What the run was, and each round of each row."""
    results = json.loads((run / "results.json").read_text())
    timed = {
        (target["case"], target["metric"])
        for target in results["targets"]
        if target["rule"] == "interval"
    }
    rows: dict[Key, list[float]] = {}
    for case in results["cases"]:
        for name, members in case["metrics"].items():
            sides = {s: m["rounds"] for s, m in members.items() if isinstance(m, dict)}
            if (case["name"], name) in timed:
                # Times drift between runs, so only their ratios can be compared.
                sides = {"ours / baseline": Metric(sides).ratios()}
            for side, rounds in sides.items():
                if side not in FOREIGN_SIDES and not name.endswith(NOISE):
                    rows[case["name"], name, side] = rounds
    return results["about"], rows


def changes(before: Path, after: Path, percent: float) -> list[Change]:
    """A difference of less than that percentage is none."""
    try:
        (was, old), (now, new) = read_rounds(before), read_rounds(after)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"a results.json is not a suite's: {error!r}") from error
    for key in "title", "machines", "kernel", "method":
        if was.get(key) != now.get(key):
            raise ValueError(f"the {key} was {was.get(key)!r}, then {now.get(key)!r}")
    if not old.keys() & new.keys():
        raise ValueError("the runs have no row in common")
    return [Change(k, old.get(k, []), new.get(k, []), percent) for k in old | new]


def cells(rounds: list[float]) -> list[str]:
    if not rounds:
        return ["-", "-"]
    return [shown(median(rounds)), f"{shown(min(rounds))}-{shown(max(rounds))}"]


def row(change: Change) -> list[str]:
    before, after = change.before, change.after
    growth = "-"
    if before and after and median(before):
        growth = f"{median(after) / median(before) - 1:+.1%}"
    return [*change.key, *cells(before), *cells(after), growth, change.verdict]


def changes_as_text(rows: list[Change]) -> str:
    heading = ["", "", "", "before", "spread", "after", "spread", "change", ""]
    text = aligned(heading, [row(change) for change in rows])
    if any(1 in (len(change.before), len(change.after)) for change in rows):
        text += "\nA row of one round has no spread, so chance can make it worse.\n"
    worse = sum(change.is_worse for change in rows)
    return f"{text}\n{worse} of {len(rows)} rows are worse beyond their spread.\n"
