# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Makes the suite of jobs' source tree: the same on any machine, for a given size.

It is a Python package of that many modules, ten to a directory, with some symbolic
links. Running main.py imports them all, and prints a sum that needs each.
"""

import argparse
import os
import random
from pathlib import Path

SEED = 1
MODULES_IN_DIRECTORY = 10
SUBDIRECTORIES = 4
# The most bytes in a module: one of these at random. The mean size is 8 KiB.
SIZES = [1 << 10] * 4 + [4 << 10] * 6 + [16 << 10] * 5 + [144 << 10]
LINE_BYTES = 64
MTIME = 1_000_000_000


def module_text(chance: random.Random, value: int) -> str:
    most = SIZES[int(chance.random() * len(SIZES))]
    lines = int(chance.random() * most) // LINE_BYTES
    comments = (f"# {chance.getrandbits(244):061x}\n" for _ in range(lines))
    return f"{''.join(comments)}value = {value}\n"


def make_tree(root: Path, modules: int) -> None:
    chance = random.Random(SEED)
    packages = [root / "package"]
    main = ["total = 0"]
    for number in range(modules):
        directory, place = divmod(number, MODULES_IN_DIRECTORY)
        if directory == len(packages):
            parent = packages[(directory - 1) // SUBDIRECTORIES]
            packages.append(parent / f"part_{directory}")
        path = packages[directory] / f"module_{number}.py"
        if place == 0:
            path.parent.mkdir(parents=True)
            path.with_name("__init__.py").touch()
            path.with_name("first").symlink_to(path.name)
        path.write_text(module_text(chance, number))
        path.chmod(0o755 if place == 1 else 0o644)
        name = ".".join(path.relative_to(root).with_suffix("").parts)
        main += [f"import {name}", f"total += {name}.value"]
    (root / "main.py").write_text("\n".join([*main, "print(total)\n"]))
    for path in root, *root.rglob("*"):
        os.utime(path, (MTIME, MTIME), follow_symlinks=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("modules", type=int)
    args = parser.parse_args()
    if args.modules < 1:
        parser.error("there must be a module")
    make_tree(args.directory, args.modules)
