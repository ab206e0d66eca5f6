"""The moves on the whole program, and from each function's best plans to one winner."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ccwrap.core.plan import CONDITIONS, FunctionPlan
from ccwrap.tune import guesses
from ccwrap.tune.space import SWITCHES, combined
from ccwrap.tune.strategy import Strategy
from ccwrap.tune.trial import Candidate, Order, Trial, standard_error
from ccwrap.tune.trials import Trials

_MOVES = (guesses.ALIGNMENT, guesses.CLONE, *(FunctionPlan(conditions=how) for how in CONDITIONS))
_FINALISTS = 3
_NEGLIGIBLE = 0.005  # the loss that shrinking may cause in all
_DOUBT = 0.015  # and the loss that it may risk

Clock = Callable[[], bool]  # whether there is time for another trial


def _without_a_part(plan: FunctionPlan) -> list[Callable[[FunctionPlan], FunctionPlan]]:
    """For each part of a plan, a way to take it out."""

    def dropping(field: str, loop: int) -> Callable[[FunctionPlan], FunctionPlan]:
        def drop(plan: FunctionPlan) -> FunctionPlan:
            rest: Any = {number: each for number, each in getattr(plan, field).items() if number != loop}
            return replace(plan, **{field: rest})

        return drop

    def clearing(*fields: str) -> Callable[[FunctionPlan], FunctionPlan]:
        return lambda p: replace(p, **{field: getattr(FunctionPlan(), field) for field in fields})

    ways = [clearing(field) for field in ("passes", *reversed(SWITCHES)) if getattr(plan, field)]
    ways += [dropping(field, loop) for field in ("loops", "jams") for loop in getattr(plan, field)]
    return ways + ([clearing("tiling", "nests")] if plan.tiling else [])


class Selection:
    def __init__(self, strategies: list[Strategy], trials: Trials, noise: float, pairs: int) -> None:
        self.strategies = {strategy.number: strategy for strategy in strategies}
        self.trials, self.noise, self.pairs = trials, noise, pairs
        self.start: Candidate = {}
        self.start_gain = 1.0

    def _changed(self, candidate: Candidate) -> dict[int, FunctionPlan]:
        return {number: plan for number, plan in candidate.items() if plan != self.strategies[number].present}

    def _moved(self, candidate: Candidate, change: FunctionPlan) -> Candidate:
        return {n: combined(s.function, candidate.get(n, s.present), change) for n, s in self.strategies.items()}

    def open(self, may_start: Clock) -> None:
        """Make one change after another in every hot function at once. The search starts from those that gain."""
        for change in _MOVES if len(self.strategies) > 1 else ():
            order = Order("opening", self._moved(self.start, change), self.start, 2 * self.pairs, 1)
            (result,) = self.trials.all([order], may_start)
            if result and result.gain > math.exp(2 * standard_error(result.ratios, self.noise)):
                self.start, self.start_gain = self._changed(result.plans), self.start_gain * result.gain
        for strategy in self.strategies.values():
            strategy.start = self.start

    def finalists(self, may_start: Clock) -> Candidate:
        """Each function's best by fresh timings: the best of many noisy ones is mostly the luckiest."""
        chosen: dict[int, Trial] = {}
        fresh: set[int] = set()
        for number, strategy in self.strategies.items():
            if strategy.bar > 1:
                chosen[number] = strategy.ranked()[0]
        for rank in range(_FINALISTS if self.noise else 0):
            rivals = {n: s.ranked()[rank] for n, s in self.strategies.items() if len(s.ranked()) > rank}
            rivals = {n: rival for n, rival in rivals.items() if rival.careful_gain(self.noise) > 1}
            numbers = sorted(rivals, key=lambda number: -rivals[number].gain)
            bars = {n: chosen[n].gain if n in fresh & chosen.keys() else 1 for n in numbers}
            orders = [Order("finalist", rivals[n].plans, self.start, self.pairs, bars[n] * 0.99) for n in numbers]
            for number, result in zip(numbers, self.trials.all(orders, may_start), strict=True):
                if result and result.gain > bars[number] and result.careful_gain(self.noise) > 1:
                    chosen[number] = result
                elif result and number not in fresh:
                    chosen.pop(number, None)
                fresh |= {number} if result else set()
        return self._changed({**self.start, **{number: trial.plans[number] for number, trial in chosen.items()}})

    def whole(self, parts: Candidate, may_start: Clock) -> Candidate:
        """Gains too small to see alone may add up. So it also tries all of those, and alignment and clones on top."""
        small = {n: s.plan_of(s.ranked()[0]) for n, s in self.strategies.items() if s.ranked()}
        small = {n: plan for n, plan in small.items() if parts.get(n) == self.start.get(n)}
        rivals = [parts, *([{**parts, **small}] if small else [])]
        for change in (guesses.ALIGNMENT, guesses.CLONE) if self.noise else ():
            rivals += [self._moved(rival, change) for rival in rivals[:1] + rivals[1 + bool(small) :]]
        orders = [Order("whole", rival, pairs=2 * self.pairs, bar=0.98) for rival in rivals if rival]
        results = [result for result in self.trials.all(orders, may_start) if result]
        if not results:
            return parts
        best = max(results, key=lambda result: result.gain - 0.001 * len(result.applied) * bool(self.noise))
        if best.gain or len(parts) < 2:
            return self._changed(best.plans) if best.gain else {}
        # Right one by one and wrong together, as when rounding errors add up past the tolerance.
        kept: Candidate = {}
        for number, plan in parts.items():
            (result,) = self.trials.all([Order("together", {**kept, number: plan})])
            kept = {**kept, number: plan} if result and result.gain else kept
        return kept

    def _smaller(self, current: dict[int, FunctionPlan]) -> Iterator[tuple[int, FunctionPlan, bool]]:
        """Simpler plans for `current`, which changes meanwhile, each with whether it is worth timing."""
        numbers = sorted(current, reverse=True)  # the coldest first
        for number in numbers if len(numbers) > 1 else ():
            yield number, self.strategies[number].present, True
        for number in reversed(numbers):
            for remove in _without_a_part(current[number]) if self._changed({number: current[number]}) else ():
                yield number, remove(current[number]), True
        for number in reversed(numbers):
            for length in 8, 3, 1:
                for end in range(len(current[number].passes), 0, -length):
                    sequence = current[number].passes
                    if shorter := sequence[: max(0, end - length)] + sequence[end:]:
                        yield number, replace(current[number], passes=shorter), False

    def shrunk(self, winner: Candidate, may_start: Clock) -> Candidate:
        """Each step is timed against the whole winner, so that small losses cannot add up."""
        current = dict(winner)
        least = math.exp(-_NEGLIGIBLE) if self.noise else 1
        for number, plan, timed in self._smaller(current):
            if plan == current[number] or not self._changed(current | {number: plan}):
                continue
            timed |= not self.noise
            purpose, baseline = ("shrink", winner) if timed else ("same", dict(current))
            order = Order(purpose, current | {number: plan}, baseline, self.pairs if timed else 0, least)
            (result,) = self.trials.all([order], may_start)
            if not result:
                break
            is_as_good = result.gain >= least and result.careful_gain(self.noise) >= 1 - _DOUBT
            if (result.identical and result.gain) or (timed and is_as_good):
                current |= result.plans
        return self._changed(current)
