"""Build a trial's loop with plain clang and with ccwrap, and time both and its rewritten form against the first."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import NamedTuple

from benchmarks.hot.limits import FLAGS
from ccwrap.measure.timer import INCLUDE, Timer
from tests.support.sandbox import CCWRAP, Sandbox

TRIALS = Path(__file__).with_name("trials")
_REWRITTEN = ["-O3", "-fPIC", "-march=x86-64-v3", "-ffp-contract=off"]
_LAYOUTS, _ROUNDS, _SECONDS = 2, 7, 5e-4


class Speedups(NamedTuple):
    ccwrap: float
    rewritten: float
    control: float


class Bench:
    def __init__(self, box: Sandbox) -> None:
        self._box, self._timer = box, Timer(box.clang, box.folder)
        # To read immintrin.h takes longer than the rest of a trial.
        box.run(box.clang, *_REWRITTEN, "-xc-header", TRIALS / "lanes.h", "-o", "lanes.pch")

    def _built(self, name: str, side: str, *command: str) -> Path:
        self._box.run(*command, INCLUDE, "-c", TRIALS / f"{name}.c", "-o", built := self._box.folder / f"{side}.o")
        return built

    def time(self, name: str) -> Speedups:
        """Raises OutputDiffers unless every build leaves the same bytes."""
        flags, clang = [*FLAGS.get(name, "-O3").split(), "-fPIC"], self._box.clang
        plain = self._built(name, "plain", clang, *flags)
        planned = self._built(name, "ccwrap", CCWRAP, *flags)
        rewritten = self._built(name, "rewritten", clang, *_REWRITTEN, "-DREWRITTEN", "-include-pch", "lanes.pch")
        found = []
        for layout in range(_LAYOUTS):
            sides = [(plain, layout), (planned, layout), (rewritten, layout), (plain, (layout + 1) % _LAYOUTS)]
            libraries = [self._timer.link([built], 2 * place) for built, place in sides]
            found.append(self._timer.among(libraries, 1, 0, _ROUNDS, _SECONDS).speedups)
        return Speedups(*map(statistics.geometric_mean, zip(*found, strict=True)))
