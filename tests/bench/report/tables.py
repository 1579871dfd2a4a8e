# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Results as text, and as JSON with every round."""

import json
from collections.abc import Iterator

from means import Mean
from samples import SIZES, Case, Metric, Results, Target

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
    spread = "-".join(map(shown_ratio, metric.spread())) if metric.ratios() else "-"
    return [*sides, shown_ratio(metric.ratio()), spread]


def judged(results: Results, case: str, name: str) -> Row:
    target = results.all_cases[case][name].target
    if not target or not target.is_ratio:
        return ["-", "-", ""]
    return [target.goal, target.limit, results.verdict(case, name, target)]


def costs(results: Results, name: str, heading: str) -> str:
    rows = [
        [case_name, *comparison(case[name]), *judged(results, case_name, name)]
        for case_name, case in results.cases.items()
        if case[name].rounds
    ]
    sides = map(results.label, ("ours", "baseline"))
    return aligned([heading, *sides, "ratio", "spread", "goal", "limit", ""], rows)


def context(results: Results, name: str) -> str:
    """The sides other than ours and the baseline."""
    sides = [side for side in results.sides(name) if side not in ("ours", "baseline")]
    above = ("ours", "baseline") if "floor" in sides else ()
    rows = [
        [case_name]
        + [shown(case[name].median(side)) for side in sides]
        + [shown(case[name].above_floor(side)) for side in above]
        for case_name, case in results.cases.items()
        if case[name].rounds.keys() & sides
    ]
    excess = (f"{results.label(side)} - verbs" for side in above)
    return aligned([name, *map(results.label, sides), *excess], rows)


def every_side(results: Results, name: str) -> str:
    sides = results.sides(name)
    rows = [
        [case_name, *(shown(case[name].median(side)) for side in sides)]
        for case_name, case in results.cases.items()
    ]
    return aligned([name, *map(results.label, sides)], rows)


def both(metric: Metric) -> str:
    return f"{shown(metric.median('ours'))} / {shown(metric.median('baseline'))}"


def measured(results: Results) -> list[str]:
    cases = results.cases.values()
    every = (n for case in cases for n, metric in case.metrics.items() if metric.rounds)
    return list(dict.fromkeys(every))


def counts(results: Results, left_out: set[str]) -> Iterator[str]:
    """Three metrics abreast."""
    cases = results.cases
    names = [name for name in measured(results) if name not in left_out]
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
            target.goal,
            target.limit,
            results.verdict(case, name, target),
        ]
        for case, name, target in results.targets()
        if name not in in_tables or not target.is_ratio
    ]
    return aligned(["", "", "figure", "goal", "limit", ""], rows)


def ratios(results: Results, mean: Mean) -> str:
    rows = [
        [case, shown_ratio(it), "", "", ""] for case, it in results.ratios(mean).items()
    ]
    rows += [
        [name, shown_ratio(figure), target.goal, target.limit, target.verdict(figure)]
        for name, figure, target in results.judged_means(mean)
    ]
    return aligned([mean.title, "ratio", "goal", "limit", ""], rows)


def by_side(results: Results) -> list[str]:
    """For a suite whose sides are all of equal interest."""
    tables = [every_side(results, name) for name in measured(results)]
    tables += [ratios(results, mean) for mean in results.means]
    return [*tables, other_targets(results, set())]


def against_baseline(results: Results) -> list[str]:
    about = results.about
    names = list(dict.fromkeys(case.cost_name for case in results.cases.values()))
    in_tables = {*names, "without_rep"}
    idle = [
        f"\nKiB for each idle connection, ours / {about['baseline']}: "
        f"{both(case['idle_kib'])}\n"
        for case in results.cases.values()
        if case["idle_kib"].rounds
    ]
    return [
        *(costs(results, name, name) for name in names),
        costs(results, "without_rep", "without rep"),
        *(context(results, name) for name in names),
        *counts(results, in_tables | set(SIZES)),
        *idle,
        other_targets(results, in_tables),
    ]


def as_text(results: Results) -> str:
    about = results.about
    layout = by_side if about.get("layout") == "by side" else against_baseline
    title = f"\n{about['title']}, Linux {about['kernel']}: {about['method']}\n"
    return "".join([title, *layout(results)])


def bound_json(bound: str) -> float | None:
    return None if bound == "-" else float(bound)


def metric_json(case: Case, metric: Metric) -> dict[str, object]:
    members: dict[str, object] = {"spread": metric.spread(), "ratio": metric.ratio()}
    for side in metric.rounds:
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
                if metric.rounds
            },
        }
        for name, case in results.cases.items()
    ]
    targets = [
        {
            "case": case,
            "metric": name,
            "rule": target.rule,
            "goal": bound_json(target.goal),
            "limit": bound_json(target.limit),
            "figure": results.figure(case, name, target),
            "verdict": results.verdict(case, name, target),
        }
        for case, name, target in results.targets()
    ]
    whole = {"about": results.about, "cases": cases, "targets": targets}
    return json.dumps(whole, indent=1) + "\n"
