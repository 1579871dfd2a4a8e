# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""A suite's samples, and whether they meet its targets.

A file of samples has three kinds of line, with tabs between the fields:

    about KEY TEXT
    sample CASE SIDE METRIC VALUE[/OPERATIONS]    one for each round, in order
    target CASE METRIC RULE LIMIT [OTHER-CASE]

The rule says what may not exceed the limit:

    ratio       ours over the baseline
    ours        ours, to two decimal places
    against     ours over ours in the other case
    interval    the low end of the ratio's confidence interval

or is "equal", for a ratio that must be the limit.
"""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field

SIDES = ("ours", "baseline", "tcp", "floor")
# These describe a case, and are not what an operation costs.
SIZES = ("idle_kib", "credits")
NOISY_ABOVE = 1.15


def quotient(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


def median(values: list[float]) -> float | None:
    return statistics.median(values) if values else None


def outliers(count: int) -> int:
    """How many ratios to drop from each end, for the sign test at 98%."""
    dropped = 0
    while sum(math.comb(count, k) for k in range(dropped + 2)) <= 0.01 * 2**count:
        dropped += 1
    return dropped


@dataclass
class Target:
    rule: str
    limit: str
    other: str = ""

    @property
    def is_ratio(self) -> bool:
        return self.rule in ("ratio", "interval")


@dataclass
class Metric:
    rounds: dict[str, list[float]] = field(default_factory=dict)
    target: Target | None = None

    @property
    def is_timed(self) -> bool:
        return self.target is not None and self.target.rule == "interval"

    def median(self, side: str) -> float | None:
        return median(self.rounds.get(side, []))

    def ratios(self) -> list[float]:
        pairs = zip(self.rounds.get("ours", []), self.rounds.get("baseline", []))
        return sorted(ours / baseline for ours, baseline in pairs if baseline)

    def ratio(self) -> float | None:
        # Times drift, so each is compared with its neighbour.
        if self.is_timed:
            return median(self.ratios())
        return quotient(self.median("ours"), self.median("baseline"))

    def spread(self) -> tuple[float | None, float | None]:
        """The least and greatest ratio; for times, the confidence interval."""
        ratios = self.ratios()
        if not ratios:
            return None, None
        dropped = outliers(len(ratios)) if self.is_timed else 0
        return ratios[dropped], ratios[-1 - dropped]

    def above_floor(self, side: str) -> float | None:
        own, floor = self.median(side), self.median("floor")
        return None if own is None or floor is None else own - floor


@dataclass
class Case:
    metrics: dict[str, Metric] = field(default_factory=dict)
    cost_name: str = ""  # the first thing that was measured of an operation
    title: str = ""

    def __getitem__(self, name: str) -> Metric:
        return self.metrics.get(name, Metric())

    @property
    def cost(self) -> Metric:
        return self[self.cost_name]


class Results:
    def __init__(self, lines: Iterable[str]) -> None:
        self.about: dict[str, str] = {}
        self.all_cases: dict[str, Case] = {}
        for line in lines:
            kind, *fields = line.rstrip("\n").split("\t")
            if kind == "about":
                self.about[fields[0]] = fields[1]
            elif kind == "target":
                self.metric(*fields[:2]).target = Target(*fields[2:])
            else:
                self.add_sample(*fields)

    def metric(self, case: str, name: str) -> Metric:
        metrics = self.all_cases.setdefault(case, Case()).metrics
        return metrics.setdefault(name, Metric())

    def add_sample(self, name: str, side: str, metric: str, value: str) -> None:
        total, _, operations = value.partition("/")
        each = quotient(float(total), float(operations or 1))
        if each is None:
            raise ValueError(f"{name} has no operations on the side {side}")
        self.metric(name, metric).rounds.setdefault(side, []).append(each)
        case = self.all_cases[name]
        if not case.cost_name and metric not in SIZES:
            case.cost_name, case.title = metric, self.about.get("title", "")
            self.all_cases[name] = self.all_cases.pop(name)  # in the order measured

    @property
    def cases(self) -> dict[str, Case]:
        """Those that were measured."""
        return {name: case for name, case in self.all_cases.items() if case.cost_name}

    def targets(self) -> list[tuple[str, str, Target]]:
        return [
            (case_name, name, metric.target)
            for case_name, case in self.all_cases.items()
            for name, metric in case.metrics.items()
            if metric.target
        ]

    def figure(self, case: str, name: str, target: Target) -> float | None:
        """What the rule compares with the limit."""
        metric = self.metric(case, name)
        ours = metric.median("ours")
        if target.rule == "ours":
            return None if ours is None else round(ours, 2)
        if target.rule == "against":
            other = self.all_cases.get(target.other, Case())
            return quotient(ours, other[name].median("ours"))
        return metric.spread()[0] if metric.is_timed else metric.ratio()

    def verdict(self, case: str, name: str, target: Target) -> str:
        metric = self.metric(case, name)
        if metric.median("ours") is None:
            return "not measured"
        got, limit = self.figure(case, name, target), float(target.limit)
        if got is None or got > limit or (target.rule == "equal" and got != limit):
            return "MISSED"
        high = metric.spread()[1] or 0
        return "too noisy" if metric.is_timed and high > NOISY_ABOVE else "ok"

    def missed(self) -> bool:
        return any(self.verdict(*each) == "MISSED" for each in self.targets())
