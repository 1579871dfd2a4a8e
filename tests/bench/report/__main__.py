# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Reports on the directory that a suite has left in build/bench/."""

import argparse
import sys
from pathlib import Path

import guest
import pair
from changes import changes, changes_as_text
from counter import demangled
from samples import Results
from tables import as_json, as_text

WORSE = 2


def results_of(runs: list[Path]) -> Results:
    lines: list[str] = []
    for run in runs:
        lines += (run / "samples").read_text(errors="replace").splitlines()
        if (run / "regions").exists():
            lines += pair.samples(run)
        if (run / "runs").exists():
            lines += guest.samples(run)
    return Results(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    table = commands.add_parser("table", help="and results.json; 2 if over a limit")
    table.add_argument("run", type=Path)
    compare = commands.add_parser("compare", help="two runs; 2 if a row is worse")
    compare.add_argument("before", type=Path)
    compare.add_argument("after", type=Path)
    compare.add_argument("--percent", type=float, default=1, help="ignore less")
    chart = commands.add_parser("chart", help="draw one or more runs")
    chart.add_argument("file", type=Path)
    chart.add_argument("runs", type=Path, nargs="+")
    profile = commands.add_parser("profile", help="where the instructions went")
    profile.add_argument("run", type=Path)
    profile.add_argument("--lines", type=int, default=30)
    args = parser.parse_args()

    if args.command == "chart":
        # Only this needs matplotlib, which a host under test need not have.
        from chart import draw

        draw(results_of(args.runs), args.file)
    elif args.command == "compare":
        rows = changes(args.before, args.after, args.percent)
        print(changes_as_text(rows), end="")
        return WORSE if any(row.is_worse for row in rows) else 0
    elif args.command == "profile":
        listing = guest.profile if (args.run / "runs").exists() else pair.profile
        print(demangled("".join(listing(args.run, args.lines))), end="")
    else:
        results = results_of([args.run])
        if not results.cases:
            print("There is nothing to report.")
            return 0
        (args.run / "results.json").write_text(as_json(results))
        print(as_text(results), end="")
        return WORSE if results.over_a_limit() else 0
    return 0


try:
    sys.exit(main())
except (OSError, ValueError) as error:
    sys.exit(f"error: {error}")
