# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
"""Usage: importers.py CHANGER MOUNT...

Imports a package through each mount, over and over, while it is changed through the
first. Each version of a module has the same size, so only its bytes tell them apart.
"""

import importlib
import mmap
import multiprocessing
import sys
import time
from pathlib import Path

MODULES = 4
PROCESSES = 10
VERSIONS = 8

# Each module's newest version that is whole, and how often each process has been round.
finished = memoryview(mmap.mmap(-1, 4 * MODULES)).cast("i")
rounds = memoryview(mmap.mmap(-1, 4 * PROCESSES)).cast("i")


def write(package: Path, number: int, version: int) -> None:
    """In turn over the old bytes, and as a new file."""
    path = package / f"module{number}.py"
    text = f"version = {version:6}\n{'#' * 5000}\n"
    if version % 2:
        with path.open("r+") as file:
            file.write(text)
            file.flush()
            finished[number] = version
    else:
        path.with_suffix(".new").write_text(text)
        path.with_suffix(".new").rename(path)
        finished[number] = version


def import_through(mount: str) -> None:
    sys.path[0] = mount
    for number in range(MODULES):
        least = finished[number]
        seen = importlib.import_module(f"package.module{number}").version
        assert seen >= least, (
            f"{mount} has version {seen} of module {number}, not {least}"
        )
    for name in [name for name in sys.modules if name.startswith("package")]:
        del sys.modules[name]


def keep_importing(index: int, mounts: list[str]) -> None:
    while True:
        for mount in mounts:
            import_through(mount)
        rounds[index] += 1


def await_rounds(importers: list[multiprocessing.Process], count: int) -> None:
    goal = [done + count for done in rounds]
    while any(done < wanted for done, wanted in zip(rounds, goal)):
        assert all(each.is_alive() for each in importers)
        time.sleep(0.2)


def main(changer: str, mounts: list[str]) -> None:
    package = Path(changer) / "package"
    package.mkdir()
    (package / "__init__.py").touch()
    for number in range(MODULES):
        write(package, number, 0)
    importers = [
        multiprocessing.Process(
            target=keep_importing, args=(index, mounts[index::PROCESSES]), daemon=True
        )
        for index in range(PROCESSES)
    ]
    for each in importers:
        each.start()
    for version in range(1, VERSIONS + 1):
        await_rounds(importers, 1)
        start = time.monotonic()
        write(package, version // 2 % MODULES, version)
        print(f"version {version} took {time.monotonic() - start:.1f} s", flush=True)
    await_rounds(importers, 2)
    for each in importers:
        each.kill()
        each.join()


main(sys.argv[1], sys.argv[2:])
