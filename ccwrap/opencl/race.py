"""Find the fastest way to run one kind of launch, from the times of the program's own launches.

No launch is added or repeated. Each runs once, as the original or as a coarsened twin that gives the same results.

A round times the original, the best choice so far and the model's next two, in shuffled blocks. Times are compared
within a block, by the sign test, so a slow moment or launches of unequal work can delay a win but hardly fake one.
A round costs two builds and some slow launches. So the next waits until the kernel has earned that back: a twentieth
of its time counts, and a quarter of what coarsening saves. When all choices are timed, rounds go on among those that
gained, from a fiftieth of its time, since the program's arguments may change.
"""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

ORIGINAL = 0  # every other choice is a position in `rule.CHOICES`, from 1
_FIRST_ROUND = 0.5  # of what its builds cost, is how long the kernel runs before
_SHARE, _OF_SAVINGS, _FOR_CHECKS = 0.05, 0.25, 0.02
_STEP, _LEAST_BLOCKS, _MOST_BLOCKS = 3, 6, 18
_LEAST_GAIN = 1.02


class Plan(NamedTuple):
    """The next launches run and time the `turns`. Then `best` runs, `rest` times and until all the times are in."""

    best: int
    rest: int
    turns: list[int]


def _bounds(ratios: list[float]) -> tuple[float, float]:
    """Of their median. From six ratios on, this is a 95% interval."""
    ordered, outer = sorted(ratios), max(0, len(ratios) // 3 - 2)
    return ordered[outer], ordered[-1 - outer]


@dataclass
class Race:
    """It is plain data, which is kept between runs."""

    untried: list[int] | None = None  # the model's best first; None until the model is asked
    refusal: str = ""
    best: int = ORIGINAL  # before the first round, the model's own choice if it is sure of one
    gains: dict[int, float] = field(default_factory=dict)  # over the original, as last timed
    times: dict[int, list[float]] = field(default_factory=dict)  # of those still in this round
    rounds: int = 0
    launches: int = 0
    seconds: float = 0  # of a launch of the best
    builds: float = 1  # the seconds that those of a round are taken to cost
    debt: float = _FIRST_ROUND * _SHARE  # the seconds that it must earn before the next round

    def __post_init__(self) -> None:
        """JSON has only strings as keys."""
        self.gains = {int(choice): gain for choice, gain in self.gains.items()}
        self.times = {int(choice): times for choice, times in self.times.items()}

    @property
    def gain(self) -> float:
        return self.gains.get(self.best, 1)

    @property
    def _earning(self) -> float:
        return self.seconds * (_FOR_CHECKS if self.untried == [] else _SHARE + _OF_SAVINGS * (self.gain - 1))

    def learn(self, choices: list[int], sure: int, builds: float) -> None:
        """What the model says."""
        self.untried, self.best, self.builds = choices, sure, builds
        self.debt += _FIRST_ROUND * _SHARE * (builds - 1)

    def count(self, launches: int) -> None:
        self.launches += launches
        self.debt = max(0, self.debt - launches * self._earning)

    def add(self, choice: int, seconds: float) -> None:
        if choice == self.best:
            self.seconds = seconds
        if choice in self.times:
            self.times[choice].append(seconds)
            self.debt += max(0, seconds - self.seconds) * bool(self.seconds)

    def bar(self, choice: int) -> None:
        """It cannot be built or launched."""
        self.untried = [each for each in self.untried or () if each != choice]
        self.gains.pop(choice, None)
        self.times.pop(choice, None)
        self.best = ORIGINAL if choice == self.best else self.best

    def start(self) -> None:
        """Start a round, if any choice is worth one."""
        known = sorted((each for each, gain in self.gains.items() if gain > 1), key=lambda each: -self.gains[each])
        new = (self.untried or [])[:2]
        if others := [*[self.best] * bool(self.best), *known[: 1 if new else 2], *new]:
            self.times = {each: [] for each in (ORIGINAL, *others)}
            self.debt += self.builds

    @property
    def _blocks(self) -> int:
        """That count. The first does not, since a driver may compile in it."""
        return min(map(len, self.times.values())) - 1

    def _ratios(self, choice: int, against: int) -> list[float]:
        pairs = zip(self.times[against][1 : self._blocks + 1], self.times[choice][1:], strict=False)
        return [other / own for other, own in pairs]

    def _has_won(self, choice: int, was_timed: bool) -> bool:
        """It must also win in sum, and not only on the short launches. One that has won before needs no new proof."""
        own, original = (sum(self.times[each][1 : self._blocks + 1]) for each in (choice, ORIGINAL))
        is_clear = self.gains[choice] > _LEAST_GAIN and _bounds(self._ratios(choice, ORIGINAL))[0] > 1
        return own < original and (is_clear or (was_timed and choice == self.best and self.gains[choice] > 1))

    def judge(self) -> bool:
        """Drop those that have lost. Returns whether that ended the round."""
        if not self.times or (blocks := self._blocks) < _STEP:
            return False
        self.gains |= {each: statistics.median(self._ratios(each, ORIGINAL)) for each in self.times if each}
        leader = max(self.times, key=lambda each: self.gains[each] if each else _LEAST_GAIN)
        rivals = [each for each in self.times if each not in (ORIGINAL, leader)]
        lost = [each for each in rivals if _bounds(self._ratios(each, leader))[1] < _LEAST_GAIN]
        winners = [each for each in self.times if each and self._has_won(each, self.rounds > 0)]
        is_decided = lost == rivals and (not leader or (leader in winners and blocks >= _LEAST_BLOCKS))
        self.untried = [each for each in self.untried or () if each not in self.times]
        if is_decided or blocks >= _MOST_BLOCKS:
            self.best = max(winners, key=lambda each: self.gains[each], default=ORIGINAL)
            self.seconds, self.times, self.rounds = statistics.median(self.times[self.best]), {}, self.rounds + 1
            return True
        for each in lost:
            del self.times[each]
        return False

    def plan(self) -> Plan:
        if not self.times:  # one timed launch tells how fast it earns, and the next comes before four times as many
            due = self.debt / self._earning if self._earning > 0 and self.debt > 0 else math.inf
            return Plan(self.best, int(min(due, 3 * self.launches)), [self.best])
        turns, end = [], (max(0, self._blocks) // _STEP + 1) * _STEP
        for block in range(self._blocks + 1, end + 1):
            order = Random(f"{self.rounds} {block}").sample(list(self.times), len(self.times))
            turns += [each for each in order if len(self.times[each]) <= block]
        return Plan(self.best, 0, turns)
