"""What a profile's counts change in the planner's choices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ccwrap.core.plan import Hint, Jam
from ccwrap.program import counts
from ccwrap.program.module import Function
from ccwrap.speed.choices import Choice

COLD = "the profile shows it to be cold"
_LEAST_SHARE = 0.002  # of the run, for a function to get a plan
_RANKS = (0.01, 0.05)  # shares from which its code has a lower price
# Where the model's small size ends and its moderate one begins, and the instructions of a moderate and a large run.
_FEW_TRIPS, _MANY_TRIPS, _MODERATE_WORK, _LARGE_WORK = 16, 64, 1e6, 1e7


class Measured(NamedTuple):
    """The lists are by loop. All is rounded, since it is a part of the plan cache's key."""

    own: list[float]  # its own blocks' share of the loops' work
    sizes: list[tuple[float, float, float]]  # how near it is to each of `choices.SIZES`
    rank: int  # 1 to 3, by the function's share of the run


def is_cold(function: Function) -> bool:
    return bool((found := counts.of(function)) and found.share < _LEAST_SHARE)


def rank(function: Function) -> int:
    """0 without a profile."""
    return 1 + sum(found.share >= least for least in _RANKS) if (found := counts.of(function)) else 0


def _between(value: float, low: float, high: float) -> float:
    return math.log(min(max(value, low), high) / low, high / low)


def of(function: Function, numbers: Sequence[int]) -> Measured | None:
    """For these of its loops, if they ran."""
    if not ((found := counts.of(function)) and (total := sum(found.work[number] for number in numbers))):
        return None
    loops, sizes = function.flow.loops, []
    for number in numbers:
        top = [each for each in loops[number].nest if each.number in numbers][-1]
        work = sum(found.work[each.number] for each in loops if top in each.nest) / max(1, found.starts[top.number])
        many, large = (
            _between(found.trips[number], _FEW_TRIPS, _MANY_TRIPS),
            _between(work, _MODERATE_WORK, _LARGE_WORK),
        )
        sizes.append((round(1 - many, 1), round(many * (1 - large), 1), round(many * large, 1)))
    return Measured([round(found.work[number] / total, 2) for number in numbers], sizes, rank(function))


def has_trips_for(function: Function, number: int, choice: Choice) -> bool:
    """Whether the loop runs long enough for one round of what this would make of it."""
    if not (found := counts.of(function)):
        return True
    if isinstance(choice, Hint):
        needed = (choice.unroll or 1) * (choice.interleave or 1) * (choice.width or 1)
    else:
        needed = choice.factor if isinstance(choice, Jam) else choice.strip
    return round(found.trips[number]) >= needed
