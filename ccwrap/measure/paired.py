"""Time two builds of a workload (toolchain/workload.h) in alternation, after comparing their output."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ccwrap import files, installation, processes

INCLUDE = f"-I{installation.TOOLCHAIN}"
TIMEOUT = 120


class OutputDiffers(Exception):
    """The two builds left different bytes."""


@dataclass(frozen=True)
class Timing:
    speedup: float  # the median of the paired ratios
    baseline_seconds: float
    digest: str  # of the output that both builds left, addresses apart


@dataclass(frozen=True)
class Estimate:
    """A geometric mean over code layouts, with its 95% confidence interval."""

    speedup: float
    low: float
    high: float

    @classmethod
    def of(cls, ratios: Sequence[float]) -> Estimate:
        """The interval is a seeded percentile bootstrap."""
        draw = random.Random(0).choices
        means = sorted(statistics.geometric_mean(draw(ratios, k=len(ratios))) for _ in range(1000))
        return cls(statistics.geometric_mean(ratios), means[25], means[-26])

    @classmethod
    def of_few(cls, ratios: Sequence[float]) -> Estimate:
        """By Student's t, since a bootstrap of five or ten ratios is too narrow to decide on."""
        logs = [math.log(ratio) for ratio in ratios]
        free = len(logs) - 1
        quantile = 1.96 + 2.372 / free + 2.823 / free**2 + 2.556 / free**3  # Cornish and Fisher's series
        mean, reach = statistics.fmean(logs), quantile * statistics.stdev(logs) / math.sqrt(len(logs))
        return cls(math.exp(mean), math.exp(mean - reach), math.exp(mean + reach))

    def __str__(self) -> str:
        return f"{self.speedup:.2f}x (95% interval {self.low:.2f} to {self.high:.2f})"


class Timer:
    """Keeps its program and the libraries that it links in `folder`."""

    def __init__(self, clang: str, folder: Path) -> None:
        self.clang = clang
        self.folder = folder
        self.program = str(folder / "timer")
        source = str(Path(installation.TOOLCHAIN, "timer.c"))
        processes.check([clang, "-O2", source, "-o", self.program, "-ldl"], TIMEOUT)

    def _padding(self, layout: int) -> str:
        """An object that shifts the code after it. Any four layouts in a row cover a cache line."""
        path = self.folder / f"padding-{layout}.o"
        if not path.exists():
            size = 64 * random.Random(layout).randrange(1, 64) + 16 * (layout % 4)
            text = f'.text\n.p2align 6\n.skip {size}\n.section .note.GNU-stack,"",%progbits\n'
            processes.check([self.clang, "-c", "-xassembler", "-", "-o", str(path)], TIMEOUT, text.encode())
        return str(path)

    def link(self, objects: Sequence[Path], layout: int = 0) -> Path:
        library = self.folder / f"{files.digest(str(layout), *(path.read_bytes() for path in objects))}.so"
        if not library.exists():
            inputs = [self._padding(layout), *map(str, objects)]
            processes.check([self.clang, "-shared", "-Wl,-Bsymbolic", *inputs, "-lm", "-o", str(library)], TIMEOUT)
        return library

    def _run(self, baseline: Path, candidate: Path, size: int, pairs: int, seconds: float) -> list[list[str]]:
        argv = [self.program, str(baseline), str(candidate), str(size), str(pairs), str(seconds * 1e9)]
        rows = [line.split() for line in processes.check(argv, TIMEOUT).decode().splitlines()]
        if rows[0][0] != "same":
            raise OutputDiffers(f"at size {size}, the outputs differ from byte {rows[0][1]} of the arena")
        return rows

    def check(self, baseline: Path, candidate: Path, size: int) -> None:
        """Compare two linked builds' output, and time nothing."""
        self._run(baseline, candidate, size, 0, 0)

    def time(self, baseline: Path, candidate: Path, size: int = 0, pairs: int = 15, seconds: float = 2e-3) -> Timing:
        """Compare two linked builds. Each sample repeats the workload for about `seconds`."""
        verdict, *rows = self._run(baseline, candidate, size, pairs, seconds)
        times = [(float(first), float(second)) for first, second in rows]
        speedup = math.exp(statistics.median(math.log(first / second) for first, second in times))
        return Timing(speedup, statistics.median(first for first, _ in times) / 1e9, verdict[1])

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
