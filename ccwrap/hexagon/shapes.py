"""The choices for a Hexagon loop: a shape, which is how it is unrolled, and an II for that shape."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from ccwrap.core.plan import MAX_II, FunctionPlan, Hint
from ccwrap.program.module import Function, operations
from ccwrap.speed import legality, screen

SHAPES = tuple(Hint(unroll, separate=separate) for separate in (False, True) for unroll in (None, 1, 2, 3, 4, 8, 16))
# An II is exact, and only a few are worth having. So it is named by its distance from the pipeliner's own.
INTERVALS = ("own", "off", -1, 1, 2)
_MOST_UNROLLED, _CLANGS_UNROLLED = 200, 100  # instructions
Group = tuple[int, ...]  # of loops


def groups(function: Function) -> list[Group]:
    """Its innermost loops that compute. Those with the same operations, as unrolling leaves them, get one choice."""
    flow, found = function.flow, defaultdict(list)
    for loop in flow.loops:
        if not loop.children and screen.is_computation(function, loop):
            found[operations("".join(flow.blocks[block] for block in sorted(loop.blocks)))].append(loop.number)
    return list(map(tuple, found.values()))


def refusal(function: Function) -> str:
    return "it holds assembly, whose labels a copy would define twice" if " asm " in function.text else ""


def size(function: Function, group: Group, shape: int) -> int:
    """About how many instructions the function has under a shape. Clang's own unrolls small loops by up to eight."""
    own = legality.loop_size(function, group[0])
    clangs = max(1, min(8, _CLANGS_UNROLLED // own))
    return function.size + len(group) * own * ((SHAPES[shape].unroll or clangs) + clangs * SHAPES[shape].separate - 1)


def offered(function: Function, group: Group) -> list[int]:
    """The numbers of the shapes that are worth a trial, and legal."""
    if refusal(function):
        return []
    flow, own = function.flow, legality.loop_size(function, group[0])
    text = "".join(flow.blocks[block] for block in flow.loops[group[0]].blocks)
    can_separate = "  store " in text and text.count("  store ") + text.count(" = load ") > 1
    return [
        number
        for number, shape in enumerate(SHAPES)
        if (can_separate or not shape.separate)
        and (shape.unroll or 1) * own <= max(_MOST_UNROLLED, own)
        and not legality.admitted(function, FunctionPlan(loops=dict.fromkeys(group, shape)))[1]
    ]


def plan(group: Group, shape: int, interval: int = 0, own: int = 0) -> FunctionPlan | None:
    """`own` is the II that the pipeliner found for the shape. None where that leaves no such choice."""
    hint, distance = SHAPES[shape], INTERVALS[interval]
    if interval:
        ii = 0 if isinstance(distance, str) else own + distance
        if not own or (distance != "off" and not 1 <= ii <= MAX_II):
            return None
        hint = replace(hint, ii=ii)
    return FunctionPlan(loops=dict.fromkeys(group, hint) if hint != Hint() else {})
