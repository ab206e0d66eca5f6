"""The order in which one function's plans are tried. Given the same results it takes the same steps."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace

from ccwrap.core import passes
from ccwrap.core.plan import FunctionPlan, Hint, Jam
from ccwrap.hexagon import scheduling, shapes
from ccwrap.search import mining, swarm
from ccwrap.search.problem import Archive, Costs, Point, Search, Sequences, advance
from ccwrap.tune.guesses import Guesses
from ccwrap.tune.space import SWITCHES, Space, combined
from ccwrap.tune.trial import Candidate, Trial
from ccwrap.tune.variants import Variants

Steps = Generator[list[FunctionPlan], list[Trial], None]
# A function gets tens of trials, not the hundreds that the methods' published sizes need.
_PARTICLES, _POPULATION, _GENERATIONS = 4, 6, 7
_JAMS = (Jam(8), Jam(16, True), Jam(4), Jam(8, True), Jam(32, True), Jam(4, True), Jam(2))
_HINTS = (Hint(unroll=4), Hint(interleave=4), Hint(width=8), Hint(1, 1, 1), Hint(width=16, interleave=1))
_SEQUENCES = Sequences(len(passes.NAMES), tuple(map(passes.NAMES.index, passes.DEFAULT)), passes.MAX_LENGTH)
_CLEAN_UP = ("early-cse", "instcombine", "jump-threading", "correlated-propagation", "gvn", "dse", "adce")
_FIRST_SEQUENCES = (
    tuple(name for name in passes.DEFAULT if name not in ("loop-vectorize", "slp-vectorizer", "loop-unroll")),
    tuple(name for name in passes.DEFAULT if name != "slp-vectorizer"),
    (*passes.DEFAULT, *_CLEAN_UP, "simplifycfg"),
    ("simplifycfg-select", "instcombine", *passes.DEFAULT, "simplifycfg-select"),
)


def _key(plan: FunctionPlan) -> str:
    return json.dumps(plan.to_data())


class Strategy:
    def __init__(self, variants: Variants, number: int, noise: float, for_size: bool, may_reassociate: bool) -> None:
        self.variants, self.number, self.noise = variants, number, noise
        self.for_size, self.may_reassociate = for_size, may_reassociate
        self.function = variants.function(number)
        self.guesses = Guesses(variants.targets[number], self.function)
        self.present = variants.make({}).applied[number]
        self.start: Candidate = {}  # the moves on the whole program, on top of which it searches
        self.tried: dict[str, Trial] = {}

    def plan_of(self, trial: Trial) -> FunctionPlan:
        return trial.plans[self.number]

    def ranked(self) -> list[Trial]:
        """The distinct binaries that beat the present one, best first."""
        winners = {trial.binary: trial for trial in reversed(self.tried.values()) if trial.gain > 1}
        return sorted(winners.values(), key=lambda trial: (-trial.careful_gain(self.noise), trial.size))

    @property
    def bar(self) -> float:
        return max([1, *(trial.careful_gain(self.noise) for trial in self.ranked()[:1])])

    @property
    def best(self) -> FunctionPlan:
        return self.plan_of(self.ranked()[0]) if self.bar > 1 else self.start.get(self.number, self.present)

    def note(self, plan: FunctionPlan, trial: Trial) -> None:
        """Take a result in before its generation is complete, so that it counts if the time runs out."""
        self.tried[_key(plan)] = trial

    def _try(self, plans: Iterable[FunctionPlan]) -> Generator[list[FunctionPlan], list[Trial], list[Trial]]:
        kept = [self.variants.permitted(self.number, plan) for plan in plans]
        new = {_key(plan): plan for plan in kept if _key(plan) not in self.tried}
        if new:
            self.tried.update(zip(new, (yield list(new.values())), strict=True))
        return [self.tried[_key(plan)] for plan in kept]

    def _on_best(self, changes: Iterable[FunctionPlan]) -> Generator[list[FunctionPlan], list[Trial], list[Trial]]:
        best = self.best
        return (yield from self._try(combined(self.function, best, change) for change in changes))

    def _follow(self, search: Search, plan_at: Callable[[Point], FunctionPlan]) -> Steps:
        points = next(search, [])
        while points:
            trials = yield from self._try(map(plan_at, points))
            points = advance(search, [self._costs(trial) for trial in trials])

    @staticmethod
    def _costs(trial: Trial) -> Costs:
        return (1 / trial.gain, trial.size) if trial.gain else (math.inf, math.inf)

    def _open(self) -> Generator[list[FunctionPlan], list[Trial], Space]:
        """Try the guesses and probes, put together those that gain, and learn which dimensions exist."""
        guesses = self.guesses
        if self.for_size:
            changes = guesses.for_size()
        else:
            major = self.variants.owners[self.number].toolchain.major
            guessed = guesses.of_model(self.variants.planner.models.loops(), major)
            changes = [*guessed[:1], *guesses.probes(self.may_reassociate), *guessed[1:]]
        yield from self._try([FunctionPlan()] if self.present else [])  # the model may have been wrong
        trials = yield from self._on_best(changes)
        for trial, change in sorted(zip(trials, changes, strict=True), key=lambda pair: -pair[0].gain)[1:]:
            if trial.careful_gain(self.noise) > 1:
                yield from self._on_best([change])
        yield from self._on_best(FunctionPlan(passes=sequence) for sequence in _FIRST_SEQUENCES[:2])

        done = [self.present, *(self.plan_of(trial) for trial in trials if trial.gain)]
        gains = {
            loop.number: max((t.gain for t in trials if t.gain and loop.number in self.plan_of(t).jams), default=0)
            for loop in (*guesses.outer, *guesses.inner)
        }
        jammed = sorted(filter(gains.get, gains), key=lambda number: -gains[number])
        hints = {loop.number: FunctionPlan(loops={loop.number: Hint(unroll=1)}) for loop in guesses.inner}
        hinted = [loop for loop, plan in hints.items() if self.variants.permitted(self.number, plan)]
        tiled = max((plan.nests for plan in done), key=len)
        switches = [name for name in SWITCHES if any(getattr(plan, name) for plan in done)]
        return Space(self.function, jammed, hinted, tiled, switches)

    def _sweep(self, space: Space) -> Steps:
        """One loop at a time, the factors that most often win. Their best become the swarm's starts."""

        def feasible(changes: Iterable[FunctionPlan]) -> list[FunctionPlan]:
            return [c for c in changes if space.grid.allows(space.point(combined(self.function, self.best, c)))]

        for loop in space.jammed:
            is_outer = bool(self.function.flow.loops[loop].children)  # only there does a scalar jam's factor count
            jams = [jam for jam in _JAMS if is_outer or jam.vector or jam.factor == 2]
            yield from self._on_best(feasible(FunctionPlan(jams={loop: jam}) for jam in jams))
        yield from self._on_best(p for p in self.guesses.probes(self.may_reassociate) if not (p.jams or p.tiling))
        for loop in (loop for loop in space.hinted if loop not in self.best.jams):
            yield from self._on_best(feasible(FunctionPlan(loops={loop: hint}) for hint in _HINTS))

    def _swarm(self, space: Space, seed: int) -> Steps:
        best, front = self.best, Archive()
        for trial in self.ranked():
            front.add(space.point(self.plan_of(trial)), self._costs(trial))
        starts = [
            space.point(best),
            *list(front.members)[:2],
            *(space.point(self.plan_of(t)) for t in self.ranked()[:3]),
        ]
        search = swarm.search(space.grid, starts, seed, _PARTICLES, _GENERATIONS)
        yield from self._follow(search, lambda point: replace(space.plan(point), passes=best.passes))

    def _sequences(self, seed: int) -> Steps:
        best = self.best
        found = [sequence for trial in self.ranked() if (sequence := self.plan_of(trial).passes)]
        starts = [tuple(map(passes.NAMES.index, names)) for names in [*found[:3], *_FIRST_SEQUENCES][:_POPULATION]]

        def plan_at(point: Point) -> FunctionPlan:
            return replace(best, passes=() if point == _SEQUENCES.default else tuple(passes.NAMES[i] for i in point))

        yield from self._follow(mining.search(_SEQUENCES, starts, seed, _POPULATION, _GENERATIONS), plan_at)

    def _schedules(self) -> Steps:
        """For Hexagon: every shape and II of one loop after another, a few at a time and the best by estimate first."""
        yield from self._try([FunctionPlan()] if self.present else [])
        function = self.function
        offered = {(function.name, group): shapes.offered(function, group) for group in shapes.groups(function)}
        tables = scheduling.sweep(
            self.variants.try_out(self.number), {site: own for site, own in offered.items() if own}
        )
        queues = [
            [scheduling.plan_of(group, table, choice) for choice, _ in scheduling.ranked(table)]
            for (_, group), table in tables.items()
        ]
        for start in range(0, max(map(len, queues), default=0), _POPULATION):
            for queue in queues:
                yield from self._on_best(filter(None, queue[start : start + _POPULATION]))

    def steps(self, seed: int) -> Steps:
        """Ends when two rounds in a row find nothing new to try."""
        if self.function.module.target.is_scheduled and not self.for_size:
            yield from self._schedules()
            return
        space = yield from self._open()
        if not self.for_size:
            yield from self._sweep(space)
        idle = 0
        for round_number in itertools.count(seed * 1000):
            before = len(self.tried)
            searches = [self._swarm(space, round_number)] if space.knobs else []
            first = self.for_size or self.guesses.is_branch_bound or not (space.jammed or space.tiled)
            searches.insert(0 if first else len(searches), self._sequences(round_number))
            for search in searches:
                yield from search
            idle = idle + 1 if len(self.tried) == before else 0
            if idle == 2:
                return
