"""Find values for a function's arguments under which it returns, and spends its time in its loops."""

from __future__ import annotations

import random
from collections.abc import Iterator

from ccwrap.program.module import Function
from ccwrap.speed import screen
from ccwrap.train.real.guesses import REAL_DATA
from ccwrap.train.real.probing import Outcome, Prober, Trial
from ccwrap.train.real.recipe import SIZE, Fill, Recipe, constant
from ccwrap.train.real.signatures import Place, Template

Choices = dict[Place, Fill]
_SIZE, _WIDE_SIZE = 16, 72
_BUDGET = 2_000_000
_MIN_WORK = 60  # instructions
_GAIN = 1.3  # by which a less likely value must add work
_ROUNDS, _RESTARTS, _MAX_MOVES = 5, 12, 48


def in_nests(function: Function, outcome: Outcome) -> bool:
    """Whether most of the work was in loops inside others."""
    inner = sum(outcome.loops[loop.number] for loop in function.flow.loops if loop.parent)
    return 2 * inner > sum(outcome.loops)


class Search:
    def __init__(self, function: Function, template: Template, prober: Prober) -> None:
        self._function, self._template, self._prober = function, template, prober
        self._regular = [loop.number for loop in function.flow.loops if screen.is_computation(function, loop)]
        self._touched: set[Place] = set()
        self._real = [place for place, fills in template.options.items() if fills == REAL_DATA]

    def recipes(self) -> Iterator[Recipe]:
        """The best recipe, and then one that runs another nest, if there is one."""
        choices, best = self._start()
        if not self._work(best):
            return
        others: list[tuple[Choices, Outcome]] = []
        for _ in range(_ROUNDS):
            others = self._try([choices | move for move in self._moves(choices)])
            challenger = max(others, key=lambda pair: self._work(pair[1]), default=(choices, best))
            if self._work(challenger[1]) <= _GAIN * self._work(best):
                break
            # Of the moves that gain about as much, the first is the likeliest.
            choices, best = next(p for p in others if _GAIN * self._work(p[1]) >= self._work(challenger[1]))
        if self._work(best) < _MIN_WORK:
            return
        yield self._settled(choices, best)
        for other, outcome in others:
            is_new = 3 * self._work(outcome) > self._work(best) and not best.loops[self._hottest(outcome)]
            if is_new and in_nests(self._function, outcome):
                yield self._settled(other, outcome)
                return

    def _work(self, outcome: Outcome) -> int:
        """A loop that only skips its inner ones does no work."""
        loops = (self._function.flow.loops[number] for number in self._regular)
        busy = (loop for loop in loops if not loop.children or any(outcome.loops[c.number] for c in loop.children))
        return sum(outcome.loops[loop.number] for loop in busy) if outcome.sound else 0

    def _hottest(self, outcome: Outcome) -> int:
        return max(self._regular, key=lambda number: outcome.loops[number])

    def _try(self, candidates: list[Choices], size: int = _SIZE) -> list[tuple[Choices, Outcome]]:
        outcomes = self._prober.trace([Trial(self._template.filled(c), size, _BUDGET) for c in candidates])
        self._touched.update(*(outcome.touched for outcome in outcomes))
        return list(zip(candidates, outcomes, strict=True))

    def _open(self) -> list[tuple[Place, tuple[Fill, ...]]]:
        return [(p, fills) for p, fills in self._template.options.items() if p in self._touched and fills != REAL_DATA]

    def _moves(self, choices: Choices) -> list[Choices]:
        moves = [dict.fromkeys(self._real, fill) for fill in REAL_DATA[1:] if self._touched.intersection(self._real)]
        ranked = [
            (rank, {place: fill})
            for place, fills in self._open()
            for rank, fill in enumerate(fills)
            if fill != choices.get(place, fills[0])
        ]
        return [*moves, *(move for _, move in sorted(ranked, key=lambda pair: pair[0]))][:_MAX_MOVES]

    def _start(self) -> tuple[Choices, Outcome]:
        """The likeliest values if they do any work, or else the nearest ones that do."""
        tried: list[tuple[Choices, Outcome]] = []
        for candidates in self._openings():
            tried += self._try(candidates)
            if most := max(self._work(outcome) for _, outcome in tried):
                return next(pair for pair in tried if _GAIN * self._work(pair[1]) >= most)
        return tried[0]

    def _openings(self) -> Iterator[list[Choices]]:
        yield [{}]
        yield self._moves({})
        draw = random.Random(0)
        yield [{p: draw.choice(fills) for p, fills in self._open() if draw.random() < 0.5} for _ in range(_RESTARTS)]

    def _settled(self, choices: Choices, outcome: Outcome) -> Recipe:
        """A number that bounds no loop and no array, such as a shift or a factor, must not grow with the size."""
        small = constant(3)
        growing = [place for place, fills in self._open() if choices.get(place, fills[0]) == SIZE]

        # Where bits are packed in words, a small width and a tiny one both fill one word.
        [(_, wide)] = self._try([choices], _WIDE_SIZE)
        size, outcome = (_WIDE_SIZE, wide) if self._work(wide) else (_SIZE, outcome)

        def is_alike(other: Outcome) -> bool:
            return other.spans == outcome.spans and abs(self._work(other) / self._work(outcome) - 1) < 0.1

        tried = self._try([choices | {place: small} for place in growing], size)
        idle = [place for place, (_, other) in zip(growing, tried, strict=True) if is_alike(other)]
        settled = choices | dict.fromkeys(idle, small)
        if idle and is_alike(self._try([settled], size)[0][1]):
            choices = settled
        return self._template.filled(choices)
