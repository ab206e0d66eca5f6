"""One round of the search for a file's smallest object. It needs only clang, so a worker can do it."""

from __future__ import annotations

import itertools
import math
import time
from dataclasses import dataclass, replace

from ccwrap.core import steps, toolchain
from ccwrap.core.errors import Fallback, UserError
from ccwrap.core.job import Job
from ccwrap.core.plan import SizePlan
from ccwrap.predict.sketch import RECIPES
from ccwrap.program.module import Module, decode
from ccwrap.program.tools import Tools
from ccwrap.search import problem, recipes
from ccwrap.size import shrinking
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler
from ccwrap.size.shrinking import Ranking, Smallest

_POPULATION = 3
_FILE_SHARE = 6  # one compile in so many varies the file's own steps
_MIX_EVERY = 12


@dataclass(frozen=True)
class Round:
    argv: list[str]
    compiler: str  # its version
    front: bytes
    inlined: bytes
    plain: bytes
    timeout: float
    ranking: Ranking
    start: SizePlan | None = None  # without one, the round tries the whole portfolio
    seed: int = 0
    compiles: int = 0
    seconds: float = math.inf

    def recompiler(self, found: toolchain.Toolchain | None = None) -> Recompiler:
        found = found or toolchain.find(f"clang-{self.compiler.partition('.')[0]}", False, "")
        if found.version != self.compiler:
            raise UserError(f"its clang is {found.version}, and this machine's is {self.compiler}")
        tools = Tools(found, Job([found.clang, *self.argv[1:]]), self.timeout)
        return Recompiler(tools, Module(decode(self.front)), Module(decode(self.inlined)), Object(self.plain))


def _vary_file(smallest: Smallest, asked: Round, deadline: float) -> None:
    names, functions = tuple(steps.FILE_STEPS), smallest.plan.functions
    sizes: dict[steps.Recipe, float] = {smallest.plan.file: smallest.object.size.fixed}

    def cost(point: problem.Point) -> problem.Costs:
        file = smallest.recompiler.permitted_for_file(tuple(names[number] for number in point))
        if file not in sizes and len(sizes) <= asked.compiles // _FILE_SHARE and time.monotonic() < deadline:
            smallest.offer(plan := SizePlan(functions, file), made := smallest.recompiler.compile(plan))
            sizes[file] = made.size.fixed
        return (sizes.get(file, math.inf),)

    start = smallest.plan.file or asked.ranking.file[0]
    problem.run(recipes.sequence_search(names, [start], str(asked.seed), _POPULATION, 20), cost, 40)


def _vary_functions(smallest: Smallest, asked: Round, deadline: float) -> None:
    recompiler, start = smallest.recompiler, smallest.plan
    starts = {name: [start.functions.get(name) or asked.ranking.functions[name][0]] for name in recompiler.units}
    smallest.note_parts(start, smallest.object)
    trials = recipes.trials(recompiler, starts, start.file, asked.seed, (_POPULATION, asked.compiles))
    for number, (plan, made) in enumerate(itertools.islice(trials, max(0, asked.compiles - smallest.compiles - 1)), 1):
        smallest.offer(plan, made)
        smallest.note_parts(plan, made)
        if time.monotonic() > deadline or smallest.compiles >= asked.compiles - 1:
            break
        if number % _MIX_EVERY == 0:
            smallest.attempt(smallest.mixed(start.file))
    smallest.attempt(smallest.mixed(start.file))


def run(asked: Round, found: toolchain.Toolchain | None = None) -> tuple[SizePlan, int, int, float]:
    """The best plan, its bytes, and the compiles and seconds that it took."""
    began = time.monotonic()
    smallest = Smallest(recompiler := asked.recompiler(found))
    most, last = asked.compiles, 1 if asked.start else 2
    asked = replace(asked, compiles=max(1, most - last))
    try:
        if asked.start is None:
            smallest = shrinking.by_ranking(recompiler, asked.ranking, min(RECIPES, max(1, asked.compiles // 2)))
        else:
            own = tuple(name for name in asked.start.file if name != steps.TRIALS)
            smallest.attempt(SizePlan(asked.start.functions, own))
            _vary_file(smallest, asked, began + asked.seconds)
            _vary_functions(smallest, asked, began + asked.seconds)
        # Last, since they take long. Where no recipe for the whole compile pays, they may still do so.
        for plan in (smallest.plan, SizePlan())[: max(0, min(last, most - smallest.compiles))]:
            smallest.attempt(SizePlan(plan.functions, (*plan.file, steps.TRIALS)))
    except Fallback:  # clang failed on one candidate; the best before it stands
        smallest.compiles += 1
    return smallest.plan, smallest.object.size.fixed, smallest.compiles, time.monotonic() - began
