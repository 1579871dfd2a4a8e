# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""A suite's samples, and whether they meet its goals and hold its limits.

A file of samples has these kinds of line, and that of means.py, with tabs between the
fields:

    about KEY TEXT
    sample CASE SIDE METRIC VALUE[/OPERATIONS]    one for each round, in order
    target CASE METRIC RULE GOAL LIMIT [OTHER-CASE]

A figure above its goal is shown as such, and one above its limit fails the run.
Either may be "-", for none. The rule says what the figure is:

    ratio       ours over the baseline
    ours        ours, to two decimal places
    against     ours over ours in the other case
    interval    the low end of the ratio's confidence interval

or is "equal", for a ratio that must be neither above nor below them.
"""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field

from means import Mean

# These describe a case, and are not what an operation costs.
SIZES = ("idle_kib", "credits")
NOISY_ABOVE = 1.15
OVER_LIMIT = "OVER LIMIT"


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
    goal: str
    limit: str
    other: str = ""

    @property
    def is_ratio(self) -> bool:
        return self.rule in ("ratio", "interval")

    def breaks(self, figure: float | None, bound: str) -> bool:
        if bound == "-":
            return False
        if figure is None:
            return True
        return figure != float(bound) if self.rule == "equal" else figure > float(bound)

    def verdict(self, figure: float | None) -> str:
        if self.breaks(figure, self.limit):
            return OVER_LIMIT
        return "goal missed" if self.breaks(figure, self.goal) else "ok"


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

    def medians(self) -> dict[str, dict[str, float]]:
        return {
            name: {side: statistics.median(each) for side, each in it.rounds.items()}
            for name, it in self.metrics.items()
        }


class Results:
    def __init__(self, lines: Iterable[str]) -> None:
        self.about: dict[str, str] = {}
        self.all_cases: dict[str, Case] = {}
        self.means: list[Mean] = []
        for line in lines:
            kind, *fields = line.rstrip("\n").split("\t")
            if kind == "about":
                self.about[fields[0]] = fields[1]
            elif kind == "target":
                self.metric(*fields[:2]).target = Target(*fields[2:])
            elif kind == "mean":
                self.means.append(Mean(*fields))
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

    def label(self, side: str) -> str:
        """What a suite calls that side, with a line "about SIDE LABEL"."""
        return self.about.get(side, side)

    def sides(self, name: str) -> list[str]:
        """Those that have that metric in any case, ours and the baseline first."""
        every = (side for case in self.cases.values() for side in case[name].rounds)
        first = ("ours", "baseline")
        return sorted(dict.fromkeys(every), key=lambda s: (s not in first, s != "ours"))

    def targets(self) -> list[tuple[str, str, Target]]:
        return [
            (case_name, name, metric.target)
            for case_name, case in self.all_cases.items()
            for name, metric in case.metrics.items()
            if metric.target
        ]

    def figure(self, case: str, name: str, target: Target) -> float | None:
        """What the rule compares with the goal and the limit."""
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
        needed = {"ours", "baseline"} if target.is_ratio else {"ours"}
        if not needed <= metric.rounds.keys():
            return "not measured"
        verdict = target.verdict(self.figure(case, name, target))
        is_noisy = metric.is_timed and (metric.spread()[1] or 0) > NOISY_ABOVE
        return "too noisy" if verdict == "ok" and is_noisy else verdict

    def ratios(self, mean: Mean) -> dict[str, float]:
        every = {
            name: mean.ratio(case.medians())
            for name, case in self.cases.items()
            if mean.covers(name)
        }
        return {name: ratio for name, ratio in every.items() if ratio is not None}

    def judged_means(self, mean: Mean) -> list[tuple[str, float, Target]]:
        figures = mean.figures(list(self.ratios(mean).values()))
        return [(name, it, Target("ratio", *bounds)) for name, it, *bounds in figures]

    def over_a_limit(self) -> bool:
        verdicts = [self.verdict(*each) for each in self.targets()]
        for mean in self.means:
            verdicts += [
                target.verdict(it) for _, it, target in self.judged_means(mean)
            ]
        return OVER_LIMIT in verdicts
