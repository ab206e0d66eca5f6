"""Compare programs under random forced plans with plain clang's. No result may differ."""

from __future__ import annotations

import argparse
import itertools
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ccwrap.core import passes, processes
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import ALIGNMENTS, CLONES, CONDITIONS, MAX_PADDING, FunctionPlan, Hint, Jam, Plan, Tiling
from ccwrap.driver.trials import apply
from ccwrap.driver.unit import Unit
from ccwrap.measure.machine import has_avx2
from ccwrap.measure.timer import INCLUDE, OutputDiffers, Timer
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.speed import choices, legality
from ccwrap.train import generator
from ccwrap.tune.space import SWITCHES
from tests.fuzz.programs import arrays, overlapping
from tests.support import printing
from tests.support.planned import ANY_WORK
from tests.support.sandbox import Sandbox, sandbox

_CSMITH = "--max-funcs 3 --max-block-depth 4 --max-expr-complexity 5 --no-volatiles --max-array-dim 2 --concise"
_FLOATING = re.compile(r"= (fadd|fsub|fmul|fdiv) |@llvm\.fmuladd")


def random_choices(function: Function, draw: random.Random) -> dict[int, choices.Choice]:
    """From the whole range that a lock file allows, and not only the model's choices."""
    tiling = Tiling(tuple(draw.choices([2, 3, 8, 32, 100], k=draw.randint(1, 3))), draw.choice([1, 2, 4, 16]))
    chosen: dict[int, choices.Choice] = {}

    def visit(loop: Loop, taken: bool) -> None:
        hint = Hint(draw.choice([None, 1, 2, 3, 8]), draw.choice([None, 1, 2, 4]), draw.choice([1, 2, 4, 8, 16]))
        jam = Jam(draw.choice([2, 4, 8, 16, 32]), draw.random() < 0.5)
        outer: list[choices.Choice] = [jam, jam, jam, tiling]
        choice = draw.choice(outer) if loop.children else hint
        wanted = draw.random() < (0.5 if loop.height > 2 else 0.9) and not (taken and loop.children)
        if wanted and not legality.plan_refusal(function, choices.plan_of({loop.number: choice})):
            chosen[loop.number] = choice
        for child in loop.children:
            visit(child, taken or loop.number in chosen)

    for loop in function.flow.loops:
        if not loop.parent:
            visit(loop, False)
    return chosen


def random_sequence(draw: random.Random) -> tuple[str, ...]:
    """Short, every pass once in some order, or clang's own with a few changes."""
    style = draw.randrange(3)
    if style == 0:
        return tuple(draw.choices(passes.NAMES, k=draw.randint(1, 12)))
    if style == 1:
        return tuple(draw.sample(passes.NAMES, len(passes.NAMES)))
    names = [name for name in passes.DEFAULT if draw.random() < 0.8]
    for name in draw.choices(passes.NAMES, k=8):
        names.insert(draw.randint(0, len(names)), name)
    return tuple(names)


def random_plan(function: Function, draw: random.Random, sequence: tuple[str, ...]) -> FunctionPlan:
    """Every key but `reassociate`, which is meant to change results."""
    loops = {} if legality.function_refusal(function) else random_choices(function, draw)
    plan = replace(
        choices.plan_of(loops if draw.random() < 0.8 else {}),
        passes=draw.choice([(), sequence]),
        pad=draw.choice([0, 1, 8, draw.randint(1, MAX_PADDING)]),
        clone=draw.choice(["", "", *CLONES]),
        align=draw.choice([0, 0, *ALIGNMENTS]),
        align_loops=draw.choice([0, 0, *ALIGNMENTS]),
        conditions=draw.choice(["", *CONDITIONS]),
    )
    return legality.admitted(function, plan)[0]


class Comparison:
    """Each kind of program is a method, which returns False when the seed gave nothing to compare."""

    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.timer = Timer(box.clang, box.folder)
        self.applied: Counter[str] = Counter()
        self.source, self.plain, self.planned = (box.folder / name for name in ("case.c", "plain.o", "planned.o"))

    def _unit(self, draw: random.Random, *flags: str) -> Unit:
        extra = draw.choice([[], [], ["-g"], ["-march=x86-64-v3"] * has_avx2()])
        level = draw.choice([*["-O2", "-O3"] * 5, "-Os", "-Oz"])
        unit = Unit(self.box.toolchain, self.source, [level, "-w", "-fPIC", *ANY_WORK, *extra, *flags])
        self.plain.write_bytes(unit.plain)
        return unit

    def _force(self, unit: Unit, draw: random.Random, only: str = "") -> bool:
        functions = unit.module.functions
        sequence = random_sequence(draw)
        plans = {name: random_plan(functions[name], draw, sequence) for name in functions if only in ("", name)}
        done = apply(unit.tools, unit.module, Plan({name: plan for name, plan in plans.items() if plan}))
        self.planned.write_bytes(done.object)
        for name, plan in done.plan.functions.items():
            self.applied.update(key for key in ("passes", *SWITCHES) if getattr(plan, key))
            if _FLOATING.search(functions[name].text):
                self.applied.update(f"pass {each}" for each in set(plan.passes))
            self.applied.update(type(choice).__name__ for choice in choices.chosen_in(plan).values())
        return bool(done.object)

    def _output(self, built: Path, timeout: float) -> tuple[int, bytes]:
        program = str(self.box.folder / "case")
        self.box.run(self.box.clang, built, "-lm", "-o", program)
        done = processes.run([program], timeout)
        return done.returncode, done.stdout

    def _whole_program(self, unit: Unit, draw: random.Random, timeout: float, only: str = "") -> bool:
        if not any(function.flow.loops for function in unit.module.functions.values()):
            return False
        try:
            expected = self._output(self.plain, timeout)
        except subprocess.TimeoutExpired:  # some Csmith programs never end
            return False
        if not self._force(unit, draw, only):
            return False
        if self._output(self.planned, 30) != expected:
            raise OutputDiffers("the programs print different checksums")
        return True

    def csmith(self, seed: int, draw: random.Random) -> bool:
        self.box.run("csmith", "--seed", str(seed), *_CSMITH.split(), "-o", self.source)
        # Csmith's own code is in func_N; `main` only sums the globals. External, they are not folded away.
        text = self.source.read_text()
        self.source.write_text(text.replace("\nstatic ", "\n"))
        return "for (" in text.rpartition("int main")[0] and self._whole_program(
            self._unit(draw, "-I/usr/include/csmith"), draw, 0.2
        )

    def overlapping(self, seed: int, draw: random.Random) -> bool:
        self.source.write_text(overlapping.generate(seed))
        return self._whole_program(self._unit(draw), draw, 30, "kernel")

    def arrays(self, seed: int, draw: random.Random) -> bool:
        self.source.write_text(arrays.generate(seed))
        return self._whole_program(self._unit(draw), draw, 30)

    def nests(self, seed: int, draw: random.Random) -> bool:
        program = generator.generate(generator.FAMILIES[seed % len(generator.FAMILIES)], 1_000_000 + seed)
        self.source.write_text(program.kernel)
        if not self._force(self._unit(draw, f"-x{program.language}", "-fno-exceptions"), draw):
            return False
        driver = self.box.folder / "driver.o"
        argv = [self.box.clang, "-fPIC", INCLUDE, "-c", "-xc", "-", "-o", str(driver)]
        processes.check(argv, 60, program.driver.encode())
        builds = [self.timer.link([built, driver]) for built in (self.plain, self.planned)]
        for size in 1, draw.randint(2, 15), draw.choice([16, 31, 32, 33, 64]), program.sizes[0]:
            self.timer.check(builds[0], builds[1], size)
        return True


KINDS: dict[str, Callable[[Comparison, int, random.Random], bool]] = {
    "arrays": Comparison.arrays,
    "csmith": Comparison.csmith,
    "nests": Comparison.nests,
    "overlapping": Comparison.overlapping,
}


def compare(clang: str, kind: str, count: int, first: int = 0) -> tuple[Counter[str], Counter[str]]:
    """Go on until `count` programs have had a plan.

    Returns the outcomes, and the uses of each kind of plan. `pass NAME` counts functions with floating point.
    """
    outcomes: Counter[str] = Counter()
    with sandbox(clang) as box:
        comparison = Comparison(box)
        for seed in itertools.count(first):
            if outcomes["same"] + outcomes["different"] >= count or outcomes.total() > 20 * count:
                break
            try:
                outcomes["same" if KINDS[kind](comparison, seed, random.Random(seed)) else "skipped"] += 1
            except (Fallback, OutputDiffers, RuntimeError, subprocess.TimeoutExpired) as error:
                outcomes["fallback" if isinstance(error, Fallback) else "different"] += 1
                print(f"{clang} {kind} seed {seed}: {str(error)[-300:]}", flush=True)
    return outcomes, comparison.applied


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", nargs="+", default=["clang-19", "clang-22"])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    differences = 0
    printing.head("Kind", "Compiler", "Programs", "Plans", "Functions with floating point, for the rarest pass")
    for clang, kind in itertools.product(options.clang, options.kinds):
        outcomes, applied = compare(clang, kind, options.count, options.first)
        rarest = min(applied.pop(f"pass {name}", 0) for name in passes.NAMES)
        printing.row(kind, clang, printing.counts(outcomes), printing.counts(applied), rarest)
        differences += outcomes["different"] + outcomes["fallback"]
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
