"""Time many builds of one function against a baseline, in one process (toolchain/race.c)."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from ccwrap import installation, processes
from ccwrap.measure import machine
from ccwrap.measure.paired import INCLUDE, OutputDiffers

TIMEOUT = 30
BASELINES = 4


@dataclass(frozen=True)
class Result:
    speedups: list[float]  # of each build after the baselines
    nanoseconds: float  # of one run of the baseline


class Race:
    """Keeps its program and what it builds in `folder`."""

    def __init__(self, clang: str, folder: Path) -> None:
        self.clang = clang
        self.folder = folder
        self.program = folder / "race"
        if not self.program.exists():
            source = str(Path(installation.TOOLCHAIN, "race.c"))
            processes.check([clang, "-O2", source, "-o", str(self.program), "-ldl"], TIMEOUT)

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

    def _run(self, library: Path, *numbers: float) -> list[str]:
        return processes.check([str(self.program), str(library), *map(str, numbers)], TIMEOUT).decode().splitlines()

    def counts(self, library: Path, size: int) -> list[int]:
        return list(map(int, self._run(library, size, 0, 0)))

    def time(self, library: Path, addresses: Sequence[int], size: int, rounds: int, seconds: float) -> Result:
        """The first BASELINES addresses are copies of the baseline in different layouts, and stand for their mean.

        Every build's output is compared with the baseline's. Each sample is paired with the two baseline
        samples around it, and a speed-up is the median over the rounds.
        """
        rows = [line.split() for line in self._run(library, size, rounds, seconds * 1e9, *addresses)]
        if rows[-1][0] == "differ":
            raise OutputDiffers(f"at size {size}, build {rows[-1][1]} leaves other bytes than the baseline")
        samples = [(int(build), max(float(time), 0.1)) for build, time in rows]
        layouts = {build for build, _ in samples if build < BASELINES}
        usual = {layout: statistics.median(time for build, time in samples if build == layout) for layout in layouts}
        mean = statistics.geometric_mean(usual.values())
        paces = [(at, time / usual[build]) for at, (build, time) in enumerate(samples) if build in layouts]
        ratios: dict[int, list[float]] = defaultdict(list)
        for (start, before), (end, after) in pairwise(paces):
            for build, time in samples[start + 1 : end]:
                ratios[build].append(mean * math.sqrt(before * after) / time)
        return Result([statistics.median(ratios[build]) for build in sorted(ratios)], mean)
