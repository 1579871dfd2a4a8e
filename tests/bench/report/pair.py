# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Turns what the counter saw in a pair of guests into samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from counter import Block, Region, Symbol, Symbols, kernel_symbols, read_regions
from tables import aligned

# These need a count for each block of code.
PROFILED = """transport dispatches context_switches doorbells arms interrupts
    allocations bytes_copied bytes_cleared""".split()
TRANSPORTS = {"svcrdma", "rpcrdma", "p9rdma", "9pnet_rdma", "ib_core"}
ALLOCATORS = (
    "_*(k[mv]+alloc|kmem_cache_alloc|vm?z?alloc|(folio_)?alloc_pages|folio_alloc"
    "|get_free_pages|get_zeroed_page|sg_alloc_table)"
)
COPIERS = "_*mem(cpy|move)|rep_movs_alternative|copy_page"
CLEARERS = "_*memset|rep_stos_alternative|clear_page"
# What each entry to a function counts as.
ENTRIES = {
    "__switch_to$": "context_switches",
    "(svc_rdma|svcrdma|svc_tcp)_recvfrom$": "dispatches",
    "mlx5_ib_post_send$": "doorbells",
    "mlx5_ib_arm_cq$": "arms",
    "mlx5_eq_comp_int$": "interrupts",
}
# The same for a call. Pages that nfsd lacks come from the bulk allocator.
CALLS = {
    (
        "alloc_pages_bulk_noprof",
        "clear_page|prep_new_page|post_alloc_hook|__alloc_pages",
    ): "allocations",
}


@cache
def matches(pattern: str, name: str) -> bool:
    return re.match(pattern, name) is not None


def count_call(sums: Counter[str], caller: Symbol, callee: str, calls: int) -> None:
    if caller.module in TRANSPORTS and matches(ALLOCATORS, callee):
        sums["allocations"] += calls
    for (source, target), metric in CALLS.items():
        if matches(source, caller.name) and matches(target, callee):
            sums[metric] += calls


def count_block(sums: Counter[str], block: Block, symbols: Symbols) -> None:
    at = symbols.at(block.address)
    if at.module in TRANSPORTS:
        sums["transport"] += block.instructions + block.rep_steps
    for metric, functions in ("bytes_copied", COPIERS), ("bytes_cleared", CLEARERS):
        sums[metric] += getattr(block, metric)
        sums[metric] += block.bytes_stored if matches(functions, at.name) else 0
    for pattern, metric in ENTRIES.items() if at.address == block.address else ():
        sums[metric] += block.entries if matches(pattern, at.name) else 0
    if block.calls and (callee := symbols.at(block.callee)) != at:
        count_call(sums, at, callee.name, block.calls)


def counted(run: Path) -> list[str]:
    return [role for role in ("client", "server") if (run / f"{role}.counts").exists()]


def regions_of(run: Path, role: str) -> Iterator[tuple[str, str, int, Region]]:
    """Each with its case, its side and its operations."""
    lines = (run / "regions").read_text().splitlines()
    regions = read_regions(run / f"{role}.counts")
    for line, region in zip(lines, regions, strict=True):
        case, side, operations = line.split("\t")
        yield case, side, int(operations), region


def sums_of(region: Region, symbols: Symbols) -> Counter[str]:
    work = region.instructions - region.timer
    sums = Counter(instructions=work + region.rep_steps, without_rep=work)
    sums.update(dict.fromkeys(PROFILED if region.blocks else [], 0), timer=region.timer)
    for block in region.blocks:
        count_block(sums, block, symbols)
    return sums


def samples(run: Path) -> Iterator[str]:
    """Where both machines were counted, each metric has its machine's name."""
    roles = counted(run)
    for role in roles:
        symbols = Symbols(kernel_symbols(run / f"{role}.symbols"))
        prefix = f"{role}_" if len(roles) > 1 else ""
        for case, side, operations, region in regions_of(run, role):
            for metric, total in sums_of(region, symbols).items():
                value = f"{total}/{operations}"
                yield f"sample\t{case}\t{side}\t{prefix}{metric}\t{value}\n"


class Profile:
    """One side of a case: the instructions in, and entries to, each name."""

    def __init__(self) -> None:
        self.operations = 0
        self.work: Counter[str] = Counter()
        self.entries: Counter[str] = Counter()

    def add(self, operations: int, region: Region, symbols: Symbols) -> None:
        self.operations += operations
        for block in region.blocks:
            at = symbols.at(block.address)
            for name in at.module, f"{at.name} [{at.module}]":
                self.work[name] += block.instructions + block.rep_steps
                self.entries[name] += block.entries * (at.address == block.address)

    def each(self, name: str) -> tuple[float, float]:
        operations = self.operations or 1  # for a side that was left out
        return self.work[name] / operations, self.entries[name] / operations


def compared(case: str, ours: Profile, baseline: Profile, most: int) -> Iterator[str]:
    def difference(name: str) -> float:
        return ours.each(name)[0] - baseline.each(name)[0]

    def row(name: str) -> list[str]:
        work, entries = zip(ours.each(name), baseline.each(name))
        cells = [f"{each:.0f}" for each in (*work, difference(name))]
        return ["", *cells, *(f"{each:.2f}" for each in entries)]

    names = sorted(ours.work | baseline.work, key=ours.each, reverse=True)
    functions = [name for name in names if name.endswith("]")]
    lists = {
        "module": [name for name in names if not name.endswith("]")],
        "function": functions[:most],
        "difference": sorted(functions, key=lambda n: -abs(difference(n)))[:most],
    }
    heading = ["", "ours", "baseline", "difference", "our entries", "its entries"]
    for order, chosen in lists.items():
        lines = aligned(heading, [row(name) for name in chosen]).splitlines()[1:]
        yield f"\n{case}, by {order}\n"
        yield from (f"{line}  {name}\n" for line, name in zip(lines, ["", *chosen]))


def profile(run: Path, most: int) -> Iterator[str]:
    cases: dict[str, dict[str, Profile]] = defaultdict(lambda: defaultdict(Profile))
    for role in counted(run):
        symbols = Symbols(kernel_symbols(run / f"{role}.symbols"))
        for case, side, operations, region in regions_of(run, role):
            cases[f"{case}, on the {role}"][side].add(operations, region, symbols)
    for case, sides in cases.items():
        yield from compared(case, sides["ours"], sides["baseline"], most)
