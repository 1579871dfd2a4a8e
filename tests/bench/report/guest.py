# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Joins the counter's regions with the runs of a suite in one guest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from counter import Region, Symbols, kernel_symbols, mapped_files, read_regions


@dataclass
class Run:
    number: str
    case: str
    goal: str
    limit: str
    round: int  # 0 warms up
    side: str
    figure: str = ""  # in place of regions
    operations: int = 0
    regions: list[Region] = field(default_factory=list)


def read_runs(directory: Path) -> list[Run]:
    """Its file "runs" has a line for each region or figure, in order."""
    regions = read_regions(directory / "counts")
    runs: dict[str, Run] = {}
    for line in (directory / "runs").read_text().splitlines():
        number, case, goal, limit, round_, side, kind, amount = line.split("\t")
        run = runs.setdefault(number, Run(number, case, goal, limit, int(round_), side))
        if kind == "figure":
            run.figure = amount
        elif region := next(regions, None):
            run.operations += int(amount)
            run.regions.append(region)
        else:
            raise ValueError("the counter has fewer regions than the suite")
    if next(regions, None):
        raise ValueError("the counter has more regions than the suite")
    return [run for run in runs.values() if run.round]


def samples(directory: Path) -> Iterator[str]:
    for run in read_runs(directory):
        values = {"figure": run.figure}
        if not run.figure:
            values = {
                name: f"{sum(getattr(r, name) for r in run.regions)}/{run.operations}"
                for name in ("instructions", "rep_steps", "nanoseconds")
            }
        if {run.goal, run.limit} != {"-"}:
            cost = next(iter(values))
            yield f"target\t{run.case}\t{cost}\tratio\t{run.goal}\t{run.limit}\n"
        for name, value in values.items():
            yield f"sample\t{run.case}\t{run.side}\t{name}\t{value}\n"


def profile(directory: Path, most: int) -> Iterator[str]:
    for run in read_runs(directory):
        if run.round != 1 or run.figure:
            continue
        kernel = kernel_symbols(directory / f"symbols.{run.number}")
        symbols = Symbols(chain(kernel, mapped_files(directory / f"maps.{run.number}")))
        work: Counter[str] = Counter()
        steps: Counter[str] = Counter()
        for block in chain.from_iterable(region.blocks for region in run.regions):
            at = symbols.at(block.address)
            work[f"{at.name} [{at.module}]"] += block.instructions
            steps[f"{at.name} [{at.module}]"] += block.rep_steps
        yield f"\n{run.case}: {run.side}\ninstructions  share  rep steps\n"
        for name, count in work.most_common(most):
            yield (
                f"{count / run.operations:12.1f} {count / work.total():6.1%} "
                f"{steps[name] / run.operations:10.1f}  {name}\n"
            )
