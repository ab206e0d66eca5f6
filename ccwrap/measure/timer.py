"""Time builds of a workload (toolchain/workload.h) against a baseline, in one process, and compare their output."""

from __future__ import annotations

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ccwrap.core import files, installation, processes

INCLUDE = f"-I{installation.TOOLCHAIN}"
TIMEOUT = 120


class OutputDiffers(Exception):
    """A build left other bytes than the baseline."""


@dataclass(frozen=True)
class Timing:
    speedups: list[float]  # of each build after the baselines: the median of its paired ratios
    nanoseconds: float  # of one run of the baseline
    digest: str  # of the output that every build left, addresses apart

    @property
    def speedup(self) -> float:
        (only,) = self.speedups
        return only


def _paired(samples: Sequence[tuple[int, float]], baselines: int) -> tuple[list[float], float]:
    """Each sample is paired with the two baseline samples around it. The baselines stand for their mean."""
    layouts = {build for build, _ in samples if build < baselines}
    usual = {layout: statistics.median(time for build, time in samples if build == layout) for layout in layouts}
    mean = statistics.geometric_mean(usual.values())
    paces = [(at, time / usual[build]) for at, (build, time) in enumerate(samples) if build in layouts]
    ratios: dict[int, list[float]] = defaultdict(list)
    for (start, before), (end, after) in pairwise(paces):
        for build, time in samples[start + 1 : end]:
            ratios[build].append(mean * math.sqrt(before * after) / time)
    return [statistics.median(ratios[build]) for build in sorted(ratios)], mean


class Timer:
    """Keeps its program, which is toolchain/timer.c, and the libraries that it links in `folder`."""

    def __init__(self, clang: str, folder: Path, timeout: float = TIMEOUT) -> None:
        self.clang, self.folder, self._timeout = clang, folder, timeout
        self._program = folder / "timer"
        if not self._program.exists():
            source = str(Path(installation.TOOLCHAIN, "timer.c"))
            processes.check([clang, "-O2", source, "-o", str(self._program), "-ldl"], TIMEOUT)

    def run(self, *arguments: object) -> list[list[str]]:
        printed = processes.check([str(self._program), *map(str, arguments)], self._timeout)
        return [line.split() for line in printed.decode().splitlines()]

    def among(self, builds: Sequence[object], baselines: int, size: int, rounds: int, seconds: float) -> Timing:
        """Each build is as toolchain/timer.c names it. A sample repeats the workload for about `seconds`."""
        (_, digest), *rows = self.run(size, rounds, seconds * 1e9, baselines, *builds)
        if rows[-1][0] == "differ":
            raise OutputDiffers(f"at size {size}, build {rows[-1][1]} leaves other bytes than the baseline")
        return Timing(*_paired([(int(build), max(float(time), 0.1)) for build, time in rows], baselines), digest)

    def _padding(self, layout: int) -> str:
        """An object that shifts the code after it, base copies too. Any four layouts in a row cover a cache line."""
        path = self.folder / f"padding-{layout}.o"
        if not path.exists():
            size = 64 * random.Random(layout).randrange(1, 64) + 16 * (layout % 4)
            text = "".join(f'.section {name},"ax"\n.p2align 6\n.skip {size}\n' for name in (".text", ".text.unlikely"))
            text += '.section .note.GNU-stack,"",%progbits\n'
            processes.check([self.clang, "-c", "-xassembler", "-", "-o", str(path)], TIMEOUT, text.encode())
        return str(path)

    def link(self, objects: Sequence[Path], layout: int = 0) -> Path:
        library = self.folder / f"{files.digest(str(layout), *(path.read_bytes() for path in objects))}.so"
        if not library.exists():
            inputs = [self._padding(layout), *map(str, objects)]
            processes.check([self.clang, "-shared", "-Wl,-Bsymbolic", *inputs, "-lm", "-o", str(library)], TIMEOUT)
        return library

    def check(self, baseline: Path, candidate: Path, size: int) -> None:
        """Compare two linked builds' output."""
        self.time(baseline, candidate, size, 1, 0)

    def time(self, baseline: Path, candidate: Path, size: int = 0, pairs: int = 15, seconds: float = 2e-3) -> Timing:
        return self.among([baseline, candidate], 1, size, pairs, seconds)

    def over_layouts(
        self,
        baseline: Sequence[Path],
        candidate: Sequence[Path],
        layouts: int = 8,
        size: int = 0,
        pairs: int = 15,
    ) -> list[Timing]:
        """Time two lists of objects once per layout. The two sides never share a layout."""
        return [
            self.time(self.link(baseline, i), self.link(candidate, layouts + i + i // 4), size, pairs)
            for i in range(layouts)
        ]
