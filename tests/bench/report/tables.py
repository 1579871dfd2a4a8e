# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Results as text, and as JSON with every round."""

import json
from collections.abc import Iterator

from samples import SIDES, SIZES, Case, Metric, Results, Target

Row = list[str]


def shown(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if abs(value) < 100 else f"{value:.0f}"


def shown_ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def aligned(heading: Row, rows: list[Row]) -> str:
    """The first column is to the left. Without rows, there is no table."""
    widths = [max(map(len, column)) for column in zip(heading, *rows)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        for row in (heading, *rows)
    ]
    return "".join(f"\n{line.rstrip()}" for line in lines) + "\n" if rows else ""


def comparison(metric: Metric) -> Row:
    sides = [shown(metric.median(side)) for side in ("ours", "baseline")]
    spread = "-".join(map(shown_ratio, metric.spread()))
    return [*sides, shown_ratio(metric.ratio()), spread]


def judged(results: Results, case: str, name: str) -> Row:
    target = results.all_cases[case][name].target
    if not target or not target.is_ratio:
        return ["-", ""]
    return [target.limit, results.verdict(case, name, target)]


def costs(results: Results, name: str, heading: str) -> str:
    rows = [
        [case_name, *comparison(case[name]), *judged(results, case_name, name)]
        for case_name, case in results.cases.items()
        if case[name].rounds
    ]
    baseline = results.about["baseline"]
    return aligned([heading, "ours", baseline, "ratio", "spread", "target", ""], rows)


def context(results: Results) -> str:
    rows = [
        [name]
        + [shown(case.cost.median(side)) for side in ("tcp", "floor")]
        + [shown(case.cost.above_floor(side)) for side in ("ours", "baseline")]
        for name, case in results.cases.items()
        if case.cost.rounds.keys() & {"tcp", "floor"}
    ]
    baseline = results.about["baseline"]
    heading = ["", "TCP", "bare verbs", "ours - verbs", f"{baseline} - verbs"]
    return aligned(heading, rows)


def both(metric: Metric) -> str:
    return f"{shown(metric.median('ours'))} / {shown(metric.median('baseline'))}"


def counts(results: Results, left_out: set[str]) -> Iterator[str]:
    """Three metrics abreast."""
    cases = results.cases
    every = (n for c in cases.values() for n, m in c.metrics.items() if m.rounds)
    names = [name for name in dict.fromkeys(every) if name not in left_out]
    for first in range(0, len(names), 3):
        three = names[first : first + 3]
        rows = [[name, *(both(case[n]) for n in three)] for name, case in cases.items()]
        yield aligned([f"ours / {results.about['baseline']}", *three], rows)


def described(results: Results, name: str, target: Target) -> str:
    if target.rule == "ours":
        return name
    return f"{name} / {target.other or results.about['baseline']}"


def other_targets(results: Results, in_tables: set[str]) -> str:
    rows = [
        [
            case,
            described(results, name, target),
            shown_ratio(results.figure(case, name, target)),
            target.limit,
            results.verdict(case, name, target),
        ]
        for case, name, target in results.targets()
        if name not in in_tables or not target.is_ratio
    ]
    return aligned(["other targets", "", "figure", "target", ""], rows)


def as_text(results: Results) -> str:
    about = results.about
    names = list(dict.fromkeys(case.cost_name for case in results.cases.values()))
    in_tables = {*names, "without_rep"}
    idle = [
        f"\nKiB for each idle connection, ours / {about['baseline']}: "
        f"{both(case['idle_kib'])}\n"
        for case in results.cases.values()
        if case["idle_kib"].rounds
    ]
    parts = [
        f"\n{about['title']}, Linux {about['kernel']}: {about['method']}\n",
        *(costs(results, name, name) for name in names),
        costs(results, "without_rep", "without rep"),
        context(results),
        *counts(results, in_tables | set(SIZES)),
        *idle,
        other_targets(results, in_tables),
    ]
    return "".join(parts)


def metric_json(case: Case, metric: Metric) -> dict[str, object]:
    members: dict[str, object] = {"spread": metric.spread(), "ratio": metric.ratio()}
    for side in filter(metric.rounds.get, SIDES):
        own = {"median": metric.median(side), "rounds": metric.rounds[side]}
        if metric is case.cost and side != "floor" and "floor" in metric.rounds:
            own["excess"] = metric.above_floor(side)
        members[side] = own
    return members


def as_json(results: Results) -> str:
    cases = [
        {
            "name": name,
            "metrics": {
                key: metric_json(case, metric)
                for key, metric in case.metrics.items()
                if "ours" in metric.rounds
            },
        }
        for name, case in results.cases.items()
    ]
    targets = [
        {
            "case": case,
            "metric": name,
            "rule": target.rule,
            "limit": float(target.limit),
            "figure": results.figure(case, name, target),
            "verdict": results.verdict(case, name, target),
        }
        for case, name, target in results.targets()
    ]
    whole = {"about": results.about, "cases": cases, "targets": targets}
    return json.dumps(whole, indent=1) + "\n"
