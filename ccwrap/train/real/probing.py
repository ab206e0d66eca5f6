"""Build a file's traced and plain libraries, and try recipes on one of its functions with probe.c."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import processes
from ccwrap.driver.unit import Unit
from ccwrap.program.module import encode
from ccwrap.train.real import tracing
from ccwrap.train.real.recipe import Recipe, Span

TIMEOUT = 60


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    size: int
    budget: int = 0  # instructions
    calls: int = 1
    spans: tuple[Span, ...] = ()  # filled beforehand, which an untraced trial and a digest both need


@dataclass(frozen=True)
class Outcome:
    sound: bool  # it returned, and raised no floating-point exception but inexactness
    seconds: float  # of one untraced call
    instructions: int
    last_instructions: int  # of the last call
    digest: int
    loops: tuple[int, ...]  # the instructions run in each loop's own blocks
    spans: tuple[Span, ...]
    changed: frozenset[int]  # the blocks that were both read and written
    touched: frozenset[tuple[int, int]]  # blocks and their fields


def build_probe(clang: str, folder: Path) -> Path:
    program, source = folder / "probe", Path(__file__).with_name("probe.c")
    argv = [clang, "-O2", "-fno-strict-aliasing", "-rdynamic", str(source), "-o", str(program), "-ldl", "-lm"]
    processes.check(argv, TIMEOUT)
    return program


class Libraries:
    """Of one file. `folder` is theirs alone."""

    def __init__(self, clang: str, unit: Unit, folder: Path) -> None:
        self.traced, self.plain = folder / "traced.so", folder / "plain.so"
        self.first_loops = tracing.first_loops(unit.module)
        link = [clang, "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic"]
        # The tracer sees the arguments' bounds, and this pass those of local arrays and tables.
        checked = encode(unit.tools.opt(tracing.traced(unit.module), "function(bounds-checking)").text)
        processes.check([*link, "-O0", "-xir", "-", "-lm", "-o", str(self.traced)], TIMEOUT, checked)
        (folder / "plain.o").write_bytes(unit.plain)
        stubs = "".join(f".globl {name}\n{name}: ud2\n" for name in tracing.absent(unit.module))
        argv = [*link, str(folder / "plain.o"), "-xassembler", "-", "-lm", "-o", str(self.plain)]
        processes.check(argv, TIMEOUT, encode(stubs + '.section .note.GNU-stack,"",%progbits\n'))


@dataclass(frozen=True)
class Prober:
    """For one function: `symbol`, or entry `index` of the array of that name."""

    program: Path
    libraries: Libraries
    symbol: str
    index: int
    first_loop: int
    loops: int

    def trace(self, trials: Sequence[Trial]) -> list[Outcome]:
        return self._ask(trials, traced=True)

    def time(self, trial: Trial) -> Outcome:
        return self._ask([trial], traced=False)[0]

    def _ask(self, trials: Sequence[Trial], traced: bool) -> list[Outcome]:
        if not trials:
            return []
        library = self.libraries.traced if traced else self.libraries.plain
        requests = "\n".join(self._request(trial, traced) for trial in trials).encode()
        lines = processes.check([str(self.program), str(library), self.symbol, str(self.index)], TIMEOUT, requests)
        return [_outcome(trial.recipe, line) for trial, line in zip(trials, lines.decode().splitlines(), strict=True)]

    def _request(self, trial: Trial, traced: bool) -> str:
        recipe = trial.recipe
        words: list[object] = [trial.size, trial.calls, trial.budget, int(traced), int(bool(trial.spans))]
        words += [self.first_loop, self.loops, recipe.result or "-", recipe.parameters, len(recipe.blocks)]
        for block, span in zip(recipe.blocks, trial.spans or [Span()] * len(recipe.blocks), strict=True):
            words += [block.size, *span, int(block.restored), len(block.fields)]
            for field in block.fields:
                words += [*field[:-1], *field.fill]
        return " ".join(map(str, words))


def _outcome(recipe: Recipe, line: str) -> Outcome:
    head, loops, ranges, marks = line.split(";")
    finished, exceptions, nanoseconds, total, last, digest = map(int, head.split())
    numbers = list(map(int, ranges.split()))
    whole = {0, *(recipe.target(i) for i, letter in enumerate(recipe.parameters) if letter == "S")}
    spans = tuple(
        Span(-(numbers[3 * i] // block.size), max(int(i in whole), -(-numbers[3 * i + 1] // block.size)))
        for i, block in enumerate(recipe.blocks)
    )
    places = ((i, j) for i, block in enumerate(recipe.blocks) for j in range(len(block.fields)))
    return Outcome(
        sound=bool(finished and not exceptions),
        seconds=nanoseconds / 1e9,
        instructions=total,
        last_instructions=last,
        digest=digest,
        loops=tuple(map(int, loops.split())),
        spans=spans,
        changed=frozenset(i for i, use in enumerate(numbers[2::3]) if use == 3),
        touched=frozenset(place for place, mark in zip(places, marks, strict=True) if mark == "1" or not place[0]),
    )
