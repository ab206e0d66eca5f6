"""Put many builds of one function into one library, behind a workload that calls each in turn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ccwrap.core import processes
from ccwrap.measure import machine
from ccwrap.measure.timer import INCLUDE, Timer, Timing

TIMEOUT = 30
BASELINES = 4


class Race:
    """Keeps its program and what it builds in `folder`."""

    def __init__(self, clang: str, folder: Path) -> None:
        self.clang = clang
        self.folder = folder
        self._timer = Timer(clang, folder, TIMEOUT)

    @cached_property
    def runs_clones(self) -> bool:
        return machine.has_avx2()

    def driver(self, workload: str) -> bytes:
        """The object of a workload that calls `kernel`, with that call made through a pointer."""
        flags = ["-O1", "-fPIC", "-w", INCLUDE, "-Dkernel=(*ccwrap_kernel)"]
        return processes.check([self.clang, *flags, "-c", "-xc", "-", "-o", "-"], TIMEOUT, workload.encode())

    def link(self, objects: Sequence[bytes]) -> Path:
        """Replaces the last library."""
        paths = [self.folder / f"part-{number}.o" for number in range(len(objects))]
        for path, content in zip(paths, objects, strict=True):
            path.write_bytes(content)
        library = self.folder / "builds.so"
        runtime = ["-lm", *["-l:libstdc++.so.6"] * any(b"__gxx_personality" in content for content in objects)]
        flags = ["-shared", "-Wl,-Bsymbolic,-z,lazy", "-o", str(library)]
        processes.check([self.clang, *map(str, paths), *runtime, *flags], TIMEOUT)
        return library

    def counts(self, library: Path, size: int) -> list[int]:
        return [int(count) for (count,) in self._timer.run(size, library)]

    def time(self, library: Path, addresses: Sequence[int], size: int, rounds: int, seconds: float) -> Timing:
        """The first BASELINES addresses are copies of the baseline in different layouts."""
        return self._timer.among([f"{library}+{each}" for each in addresses], BASELINES, size, rounds, seconds)
