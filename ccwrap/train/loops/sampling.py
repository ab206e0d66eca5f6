"""Which of the many possible plans are measured on one function."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ccwrap.core.plan import FunctionPlan
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.speed import choices, legality, screen
from ccwrap.speed.choices import Choice

_HOT = 0.03  # of the instructions that a run spends in loops
_WORTH_TIMING = 0.15
_JAMS_BY_HEIGHT = {1: 2, 2: 4, 3: 2, 4: 1}
# Polly takes as long as all other trials together, and wins mostly on deep nests.
_TILING_ODDS = {2: 0.15, 3: 0.6, 4: 0.6}


@dataclass(frozen=True)
class Sample:
    choice: Choice | FunctionPlan
    loops: list[int]

    @property
    def plan(self) -> FunctionPlan:
        if isinstance(self.choice, FunctionPlan):
            return self.choice
        return choices.plan_of(dict.fromkeys(self.loops, self.choice))


def _for_loops(
    function: Function, hot: list[Loop], jams: Sequence[int], draw: random.Random
) -> Iterator[tuple[Choice, list[Loop]]]:
    for height, count in _JAMS_BY_HEIGHT.items():
        level = [loop for loop in hot if loop.height == height]
        takers = {
            jam: [
                loop for loop in level if jams[loop.number] >> jam.vector & 1 and choices.offered(function, loop, jam)
            ]
            for jam in choices.JAMS
        }
        possible = [pair for pair in takers.items() if pair[1]]
        yield from draw.sample(possible, min(count, len(possible)))
    for hint in draw.sample(choices.HINTS, 2):
        yield hint, [loop for loop in hot if not loop.children]
    regular = [loop for loop in hot if loop.height in _TILING_ODDS and screen.is_computation(function, loop)]
    if regular and draw.random() < _TILING_ODDS[max(loop.height for loop in regular)]:
        yield draw.choice(choices.TILINGS), [loop for loop in regular if loop.parent not in regular]


def samples(function: Function, counts: Sequence[int], jams: Sequence[int], draw: random.Random) -> list[Sample]:
    """Each makes one choice for all hot loops of one height. `counts` and `jams` are as in a label."""
    loops, total = function.flow.loops, max(sum(counts), 1)
    share = {loop: sum(counts[each.number] for each in loops if loop in each.nest) / total for loop in loops}
    found = [Sample(whole, []) for whole in (FunctionPlan(), choices.PAD)]
    found += [Sample(choices.ALIGN, [])] * (draw.random() < 0.3)
    found += [Sample(how, []) for how in choices.CONDITIONS if screen.has_conditions(function, how.conditions)]
    for choice, wanted in _for_loops(function, [loop for loop in loops if share[loop] >= _HOT], jams, draw):
        takers = [loop for loop in wanted if choices.offered(function, loop, choice)]
        if sum(share[loop] for loop in takers) >= _WORTH_TIMING:
            found.append(Sample(choice, [loop.number for loop in takers]))
    return [sample for sample in found if not legality.admitted(function, sample.plan)[1]]
