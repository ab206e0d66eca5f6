"""The choices for a Hexagon loop: a shape, which is how it is unrolled, and an II for that shape."""

from __future__ import annotations

from dataclasses import replace

from ccwrap.plan import MAX_II, FunctionPlan, Hint
from ccwrap.predict import screen
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.transform import legality

SHAPES = tuple(Hint(unroll, separate=separate) for separate in (False, True) for unroll in (None, 1, 2, 3, 4, 8, 16))
# An II is exact, and only a few are worth having. So it is named by its distance from the pipeliner's own.
INTERVALS = ("own", "off", -1, 1, 2)
_MOST_UNROLLED = 200  # instructions


def loops(function: Function) -> list[Loop]:
    return [loop for loop in function.flow.loops if not loop.children and screen.is_computation(function, loop)]


def offered(function: Function, loop: Loop, can_separate: bool) -> list[int]:
    """The numbers of the shapes that are worth a trial, and legal."""
    text, size = (
        "".join(function.flow.blocks[block] for block in loop.blocks),
        legality.loop_size(function, loop.number),
    )
    can_separate &= "  store " in text and text.count("  store ") + text.count(" = load ") > 1
    return [
        number
        for number, shape in enumerate(SHAPES)
        if (can_separate or not shape.separate)
        and (shape.unroll or 1) * size <= max(_MOST_UNROLLED, size)
        and not legality.admitted(function, FunctionPlan(loops={loop.number: shape}))[1]
    ]


def plan(loop: int, shape: int, interval: int = 0, own: int = 0) -> FunctionPlan | None:
    """`own` is the II that the pipeliner found for the shape. None where that leaves no such choice."""
    hint, distance = SHAPES[shape], INTERVALS[interval]
    if interval:
        ii = 0 if isinstance(distance, str) else own + distance
        if not own or (distance != "off" and not 1 <= ii <= MAX_II):
            return None
        hint = replace(hint, ii=ii)
    return FunctionPlan(loops={loop: hint} if hint != Hint() else {})
