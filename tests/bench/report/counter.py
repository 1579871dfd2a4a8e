# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Reads what tests/bench/counter.cpp wrote, and names the code that it counted."""

import bisect
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Block(NamedTuple):
    address: int
    instructions: int
    rep_steps: int
    entries: int
    bytes_stored: int
    bytes_copied: int
    bytes_cleared: int
    calls: int
    callee: int


@dataclass
class Region:
    instructions: int
    rep_steps: int
    nanoseconds: int
    timer: int  # those of the instructions that were in timer interrupts
    blocks: list[Block]


class Symbol(NamedTuple):
    address: int
    name: str
    module: str


def read_regions(path: Path) -> Iterator[Region]:
    blocks: list[Block] = []
    with path.open() as lines:
        for kind, *fields in map(str.split, lines):
            if kind == "block":
                address, *counts, callee = fields
                numbers = [int(address, 16), *map(int, counts), int(callee, 16)]
                blocks.append(Block(*numbers))
            elif kind == "region":
                instructions, rep_steps, nanoseconds, timer = map(int, fields)
                yield Region(instructions, rep_steps, nanoseconds, timer, blocks)
                blocks = []
            else:
                raise ValueError("the suite's regions nest, or one was left open")


def kernel_symbols(path: Path) -> Iterator[Symbol]:
    """From a copy of /proc/kallsyms."""
    for address, _, name, *module in map(str.split, path.read_text().splitlines()):
        yield Symbol(int(address, 16), name, module[0][1:-1] if module else "vmlinux")


def mapped_files(path: Path) -> Iterator[Symbol]:
    """From a copy of /proc/PID/maps."""
    for span, access, *rest in map(str.split, path.read_text().splitlines()):
        if "x" in access:
            start, end = (int(limit, 16) for limit in span.split("-"))
            yield Symbol(start, Path(rest[-1]).name, "user")
            yield Symbol(end, "", "user")


class Symbols:
    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self.symbols = sorted([Symbol(0, "user", "user"), *symbols])
        self.addresses = [symbol.address for symbol in self.symbols]

    def at(self, address: int) -> Symbol:
        return self.symbols[bisect.bisect(self.addresses, address) - 1]


def demangled(text: str) -> str:
    return subprocess.run(
        ["c++filt", "-p"], input=text, text=True, capture_output=True, check=True
    ).stdout
