#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Checks that what the manual points to exists, and what points to the manual.

- Each relative link leads to a file, and its anchor to a heading.
- Each source file or folder that a page names is in the tree.
- Each page that another file names is there, and the index links to every page.
"""

import os
import re
import sys
from collections.abc import Iterator
from fnmatch import filter as matching
from pathlib import Path

INDEX = Path("Documentation/README.md")
SOURCE_SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".sh", ".py", ".mk", ".awk", ".md"}
# Files of the kernel, or of another project, that pages mention.
NOT_OURS = {"rdma/ib_verbs.h", "rxe_comp.c", "trace_tx.h"}

LINK = re.compile(r"\]\(([^)\s]+)\)")
WORD = re.compile(r"[\w./*$~-]*[\w/*]")
PLACEHOLDER = re.compile(r"\b(?!README|CHANGELOG)[A-Z]{2,}\b")


def tree() -> list[Path]:
    """Every file that was not built."""
    files: list[Path] = []
    for folder, folders, names in os.walk("."):
        folders[:] = [
            name
            for name in folders
            if name not in ("build", "__pycache__")
            and (name == ".ci" or not name.startswith("."))
        ]
        files += [Path(folder, name) for name in names]
    return sorted(files)


def lines(path: Path) -> Iterator[tuple[int, str]]:
    return enumerate(path.read_text(errors="replace").splitlines(), 1)


def prose(page: Path) -> Iterator[tuple[int, str]]:
    fenced = False
    for number, line in lines(page):
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif not fenced:
            yield number, line


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    found: set[str] = set()
    for _, line in prose(page):
        if heading := re.fullmatch(r"#+ +(.*)", line):
            first = re.sub(r"[^\w -]", "", heading[1].lower()).replace(" ", "-")
            anchor, repeats = first, 0
            while anchor in found:
                repeats += 1
                anchor = f"{first}-{repeats}"
            found.add(anchor)
    return found


def links(page: Path) -> Iterator[tuple[int, Path, str]]:
    """The line, file and anchor of each relative link."""
    for number, line in prose(page):
        for target in LINK.findall(line):
            name, _, anchor = target.partition("#")
            if ":" not in name:
                path = Path(os.path.normpath(page.parent / name)) if name else page
                yield number, path, anchor


def broken_links(page: Path) -> Iterator[str]:
    for number, path, anchor in links(page):
        if not path.exists():
            yield f"{page}:{number}: the link's target {path} does not exist"
        elif anchor and anchor not in anchors(path):
            yield f"{page}:{number}: {path} has no heading #{anchor}"


class Names:
    """A page may shorten a path from the left, unless it starts at the top."""

    def __init__(self, files: list[Path]) -> None:
        paths = {*files, *(folder for file in files for folder in file.parents)}
        self.tops = {path.parts[0] for path in files if len(path.parts) > 1}
        self.whole = [str(path) for path in paths]
        self.short = [
            "/".join(path.parts[i:]) for path in paths for i in range(len(path.parts))
        ]

    def is_missing(self, word: str, short_folders: bool) -> bool:
        first, slash, _ = word.partition("/")
        if (
            first in ("", "build", "..")
            or word[0] in "$~"
            or word in NOT_OURS
            or PLACEHOLDER.search(word)
        ):
            return False
        if slash and first in self.tops:
            # kbuild leaves a module beside its sources.
            name = str(Path(word).parent) if word.endswith(".ko") else word
            return not matching(self.whole, name.rstrip("/"))
        if Path(word).suffix in SOURCE_SUFFIXES or short_folders and word[-1] == "/":
            return not matching(self.short, word.removeprefix("./").rstrip("/"))
        return False


def missing_paths(page: Path, names: Names) -> Iterator[str]:
    # In other pages, a word such as errors/ is a folder of the running machine.
    short_folders = page.parent.name == "design"
    for number, line in lines(page):
        for word in WORD.findall(LINK.sub("]", line)):
            if names.is_missing(word, short_folders):
                yield f"{page}:{number}: {word} is not in the tree"


def missing_pages(file: Path) -> Iterator[str]:
    for number, line in lines(file):
        for name in re.findall(r"\bDocumentation/[\w/.-]+\.(?:md|svg|\d)\b", line):
            if not Path(name).exists():
                yield f"{file}:{number}: {name} does not exist"


def faults(files: list[Path]) -> Iterator[str]:
    names = Names(files)
    indexed = {INDEX, *(path for _, path, _ in links(INDEX))}
    for file in files:
        if file.suffix != ".md":
            yield from missing_pages(file)
            continue
        yield from broken_links(file)
        yield from missing_paths(file, names)
        if INDEX.parent in file.parents and file not in indexed:
            yield f"{INDEX}: no link to {file}"


def main() -> int:
    os.chdir(Path(__file__).resolve().parent.parent)
    found = list(faults(tree()))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
