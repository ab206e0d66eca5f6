"""Build one function under pass sequences, and race the distinct objects against plain clang's.

Where a loop falls in a cache line can be worth more than a sequence. So every object is linked in at the same
four offsets as the baseline, which needs no further compile.
"""

from __future__ import annotations

import functools
import random
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ccwrap.core import processes
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver.trials import apply
from ccwrap.measure.symbols import Symbols
from ccwrap.speed import legality, screen
from ccwrap.speed.resumed import finish
from ccwrap.train import isolation
from ccwrap.train.compiled import Compiled
from ccwrap.train.loops.measuring import FAILURES
from ccwrap.train.race import BASELINES, TIMEOUT, Race
from ccwrap.train.speed.labels import Passes

Timing = tuple[int, int, float]  # a size, the rounds, and a sample's seconds


def _name(number: int) -> str:
    """All are of one length, so that an object's symbol can be renamed in place."""
    return f"ccwrap.{number:04}.entry"


@functools.cache
def _bench(clang: str) -> tuple[tempfile.TemporaryDirectory[str], Race, list[bytes]]:
    """With the objects that move the next one to each offset in a cache line."""
    folder = tempfile.TemporaryDirectory(prefix="ccwrap-speed-")
    texts = (f'.text\n.p2align 6\n.skip {64 + 16 * n}\n.section .note.GNU-stack,""\n' for n in range(BASELINES))
    spacers = [processes.check([clang, "-c", "-xassembler", "-", "-o", "-"], TIMEOUT, t.encode()) for t in texts]
    return folder, Race(clang, Path(folder.name)), spacers


class Contest:
    """A code is the number of a distinct object. Plain clang's is 0."""

    def __init__(self, compiled: Compiled) -> None:
        self.subject, self._function = compiled.subject, compiled.function
        self._tools = compiled.tools
        _, self._race, self._spacers = _bench(compiled.toolchain.clang)
        self._module = isolation.renamed(
            isolation.isolate(self._tools, compiled.module, self.subject.function), _name(0)
        )
        self._codes = {finish(self._tools, self._module, Plan()): 0}
        self.sizes: dict[int, int] = {}  # bytes of each code that was timed

    @functools.cached_property
    def _driver(self) -> bytes:
        return self._race.driver(self.subject.driver)

    def code(self, sequence: Passes) -> int | None:
        """None when the sequence is refused, or a tool fails on it."""
        plan, _ = legality.admitted(self._function, FunctionPlan(passes=sequence))
        if not screen.may_get_sequence(self._function, sequence):
            return None
        try:
            built = plan and apply(self._tools, self._module, Plan({_name(0): plan})).object
        except Fallback:
            return None
        return self._codes.setdefault(built, len(self._codes)) if built else None

    def time(self, codes: Sequence[int], timings: Sequence[Timing]) -> dict[int, list[float]]:
        """Each code's speed-up under each timing, from a new link in a new order. Code 0 gives a control."""
        objects = list(self._codes)
        copies = [(code, layout) for code in codes for layout in range(BASELINES)]
        copies = [(0, layout) for layout in range(BASELINES)] + random.sample(copies, len(copies))
        parts = []
        for number, (code, layout) in random.sample(list(enumerate(copies)), len(copies)):
            parts += [self._spacers[layout], objects[code].replace(_name(0).encode(), _name(number).encode())]
        library = self._race.link([*parts, self._driver])
        found = {symbol.name: symbol for symbol in Symbols(self._tools.toolchain, library).functions}
        symbols = [found[_name(number)] for number in range(len(copies))]
        self.sizes |= {code: symbol.size for (code, _), symbol in zip(copies, symbols, strict=True)}
        speedups: dict[int, list[float]] = {code: [] for code in codes}
        for timing in timings:
            result = self._race.time(library, [symbol.address for symbol in symbols], *timing)
            timed = list(zip(copies[BASELINES:], result.speedups, strict=True))
            for code in codes:
                speedups[code].append(statistics.geometric_mean([ratio for (own, _), ratio in timed if own == code]))
        return speedups

    def time_sound(self, codes: Sequence[int], timings: Sequence[Timing]) -> dict[int, list[float]]:
        """Without the codes that crash or change the result. Raises one of FAILURES if plain clang's does."""
        try:
            return self.time(codes, timings)
        except FAILURES:
            speedups = self.time([0], timings)
        for code in filter(None, codes):
            try:
                speedups |= self.time([code], timings)
            except FAILURES:
                continue
        return speedups
