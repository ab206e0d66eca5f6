"""Run several builds of a program at once on one core, so that noise falls on all alike, and sample each."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ccwrap.core import files
from ccwrap.measure.execution import execute
from ccwrap.measure.sampling import Sampler
from ccwrap.measure.symbols import Symbols
from ccwrap.tune.build import Build
from ccwrap.tune.linking import Linker

_PERIOD = 250_000  # nanoseconds
Objects = Mapping[str, Path]  # that take the place of the build's own, by the hash of each


def function_of(symbol: str) -> str:
    """A copy counts as its function."""
    return symbol.partition(".")[0]


class Side:
    def __init__(self, build: Build, linker: Linker, objects: Objects, folder: Path) -> None:
        self._build, self._linker, self._objects, self._folder = build, linker, objects, folder
        (folder / "bin").mkdir(parents=True)
        self._sampler = Sampler(linker.toolchain.clang, folder, events="")
        self.samples: Counter[str] = Counter()  # by function; those outside the program have no name

    def lay_out(self, layout: int, command: str) -> None:
        for path, link in self._build.binaries.items():
            if f"$BIN/{(name := Path(path).name)}" in command:
                # Not preloaded, or the shell would be woken for samples too.
                self._linker.link(link, self._objects, layout, self._folder / "bin" / name, self._sampler.object)

    def run(self, command: str, inputs: Path, core: int) -> str:
        """Returns a hash of all that it printed and wrote."""
        os.sched_setaffinity(0, [core])
        (outputs := self._folder / "out").mkdir()
        sampling = {"CCWRAP_SAMPLES": str(self._sampler.folder), "CCWRAP_SAMPLE_PERIOD": str(_PERIOD)}
        done = execute(f"set -e; {command}", outputs, os.environ | sampling | {"BIN": "../bin", "IN": str(inputs)}, 300)
        if done.status != 0:
            raise RuntimeError(f"its run {done.ending}:\n{done.stderr.decode(errors='replace')}")
        digest = files.digest(done.stdout, *(path.read_bytes() for path in sorted(outputs.iterdir())))
        shutil.rmtree(outputs)
        return digest

    def count(self) -> None:
        symbols = {str(path): Symbols(self._linker.toolchain, path) for path in (self._folder / "bin").iterdir()}
        for sample, count in Counter(self._sampler.samples()).items():
            found = symbols[sample.binary].at(sample.offset) if sample.binary in symbols else []
            self.samples[function_of(found[0].name) if found else ""] += count
        for path in self._sampler.folder.iterdir():
            path.unlink()


def race(sides: Mapping[str, Side], command: str, inputs: Path, layouts: int) -> None:
    core = max(os.sched_getaffinity(0))
    for layout in range(layouts):
        for number, side in enumerate(sides.values()):
            side.lay_out(layout * len(sides) + number, command)
        with ThreadPoolExecutor(len(sides)) as pool:
            outputs = list(pool.map(lambda side: side.run(command, inputs, core), sides.values()))
        if others := [name for name, output in zip(sides, outputs, strict=True) if output != outputs[0]]:
            raise RuntimeError(f"another output under {', '.join(others)}")
        for side in sides.values():
            side.count()
