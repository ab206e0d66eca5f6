"""Where a build spends its time, and how much of that is in code that ccwrap planned."""

from __future__ import annotations

import functools
import os
import shlex
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.whole.builds import Build
from benchmarks.whole.sides import Side
from ccwrap.core import processes
from ccwrap.measure.execution import execute
from ccwrap.measure.sampling import Sample, Sampler
from ccwrap.measure.symbols import Symbol, Symbols


@dataclass(frozen=True)
class Function:
    name: str
    place: str  # a local function's source, or else its binary
    is_planned: bool


@dataclass(frozen=True)
class Profile:
    samples: Counter[Function]
    seconds: float  # of CPU time in one run

    @property
    def planned_share(self) -> float:
        return sum(count for function, count in self.samples.items() if function.is_planned) / self.samples.total()

    def hottest(self, count: int) -> list[tuple[Function, float]]:
        return [(function, samples / self.samples.total()) for function, samples in self.samples.most_common(count)]


def take(build: Build, seconds: float) -> Profile:
    """Runs it again and again for this much CPU time, since samples come only at the kernel's ticks."""
    toolchain = build.compilers.toolchain
    symbols = functools.cache(lambda binary: Symbols(toolchain, Path(binary)))
    keys = {(file, name) for source, name in build.planned for file in ("", os.path.basename(source))}

    def is_planned(symbol: Symbol) -> bool:
        return symbol.name.endswith(".avx2") or (symbol.file, symbol.name) in keys

    def function_of(sample: Sample) -> Function:
        found = symbols(sample.binary).at(sample.offset) if sample.binary else []
        binary = os.path.basename(sample.binary)
        if not found:
            return Function("(unnamed)", binary, False)
        is_own = sample.binary.startswith(str(folder))
        return Function(found[0].name, found[0].file or binary, is_own and any(map(is_planned, found)))

    with tempfile.TemporaryDirectory(prefix="ccwrap-whole-") as temporary:
        folder = Path(temporary).resolve()
        sampler, side = Sampler(toolchain.clang, folder, events=""), Side(build, folder / "side")
        side.lay_out(0)
        runs: list[float] = []
        while sum(runs) < seconds:
            done = execute(f"exec {shlex.quote(str(side.script))}", folder, os.environ | sampler.environment, 60)
            if done.status != 0:
                raise RuntimeError(f"its sampled run {done.ending}:\n{done.tail}")
            side.take_outputs()
            runs.append(done.cpu_seconds)
        return Profile(Counter(map(function_of, sampler.samples())), sum(runs) / len(runs))


def demangled(build: Build, name: str) -> str:
    return processes.check([build.compilers.toolchain.tool("llvm-cxxfilt"), name], 60).decode().strip()
