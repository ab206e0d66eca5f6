"""What the model chooses among, and which of it may be offered for each loop."""

from __future__ import annotations

from collections.abc import Mapping

from ccwrap.core.plan import FunctionPlan, Hint, Jam, Tiling
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.speed import legality

Choice = Tiling | Jam | Hint
TILINGS = (Tiling((32,), 16), Tiling((64,), 8), Tiling((128,), 32), Tiling((32,), 1))
JAMS = (Jam(2), Jam(4), Jam(8), Jam(4, True), Jam(8, True), Jam(16, True), Jam(32, True))
HINTS = (
    Hint(unroll=2), Hint(unroll=4), Hint(unroll=8), Hint(interleave=4),
    Hint(width=4), Hint(width=8), Hint(width=16, interleave=1),
)  # fmt: skip
CHOICES: tuple[Choice, ...] = (*TILINGS, *JAMS, *HINTS)
# An innermost loop's scalar jam only adds the checks, whatever its factor.
INNER_JAMS = tuple(jam for jam in JAMS if jam.vector or jam == Jam(2))
# What a function can get as a whole. Any of these, or of the loops' choices, can go with a clone.
ALIGN, PAD = FunctionPlan(align=64, align_loops=64), FunctionPlan(pad=8)
CONDITIONS = (FunctionPlan(conditions="branch"), FunctionPlan(conditions="select"))
WHOLE = (FunctionPlan(), ALIGN, PAD, *CONDITIONS)
OPTIONS: tuple[FunctionPlan | Choice, ...] = (*WHOLE, *CHOICES)  # in the order of the network's outputs
SIZES = ("small", "moderate", "large")  # the problem sizes that a gain is measured and predicted at


def plan_of(chosen: Mapping[int, Choice]) -> FunctionPlan:
    """The plan that makes one choice per loop. All of its tilings must be the same."""
    tiled = {number: choice for number, choice in chosen.items() if isinstance(choice, Tiling)}
    return FunctionPlan(
        next(iter(tiled.values()), None),
        {number: choice for number, choice in chosen.items() if isinstance(choice, Hint)},
        tuple(sorted(tiled)),
        {number: choice for number, choice in chosen.items() if isinstance(choice, Jam)},
    )


def chosen_in(plan: FunctionPlan) -> dict[int, Choice]:
    """The inverse of `plan_of`."""
    tiled: dict[int, Choice] = dict.fromkeys(plan.nests, plan.tiling) if plan.tiling else {}
    return {**tiled, **plan.jams, **plan.loops}


def offered(function: Function, loop: Loop, choice: Choice) -> bool:
    if choice not in ((*TILINGS, *JAMS) if loop.children else (*INNER_JAMS, *HINTS)):
        return False
    return not legality.plan_refusal(function, plan_of({loop.number: choice}))
