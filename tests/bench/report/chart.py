# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Draws each case's cost as a share of the baseline's."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from samples import Results

BARS = (("", "#3b82c4", "all instructions"), ("without_rep", "#17395c", "without rep"))


def draw(results: Results, path: Path) -> None:
    cases = [
        (f"{case.title}: {name}", case)
        for name, case in results.cases.items()
        if case.cost.target and case.cost.target.is_ratio
    ]
    if not cases:
        return
    # Text stays text, and the same results give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rdmaxx"})
    figure = Figure(figsize=(8, 1.2 + 0.34 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for row, (metric, colour, label) in enumerate(BARS):
        shares = [case[metric or case.cost_name].ratio() or 0 for _, case in cases]
        if any(shares):
            places = [n + 0.4 * row - 0.2 for n in range(len(cases))]
            named = label if cases[0][1]["without_rep"].rounds else None
            bars = axes.barh(places, shares, 0.4, color=colour, label=named)
            axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.axvline(1, color="#c2410c", label=results.about["baseline"])
    axes.set_yticks(range(len(cases)), [name for name, _ in cases])
    axes.set_ylim(len(cases) - 0.5, -0.5)
    axes.margins(x=0.1)
    axes.set_xlabel(f"{cases[0][1].cost_name}, ours over {results.about['baseline']}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="upper center", ncols=3, frameon=False)
    figure.get_layout_engine().set(rect=(0, 0, 1, 1 - 0.35 / figure.get_figheight()))
    figure.savefig(path, metadata={"Date": None, "Creator": None})
