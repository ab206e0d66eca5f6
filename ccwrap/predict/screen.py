"""A text scan that spares the model, and the build, the loops that are unlike all it was trained on."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccwrap.program.blocks import SELECT_CONDITION
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.transform import legality

MAX_FUNCTION_SIZE = 2500  # instructions
_MAX_INNER_BLOCKS = 6
_MIN_LOOP_SHARE = 0.4
_NEST_WEIGHT = 30
_ADDITION = re.compile(r"= f(?:add|sub) |@llvm\.fmuladd")
_OPAQUE_CALL = re.compile(r"\b(?:call|invoke) (?![^@\n]*@llvm\.)(?![^@\n]*\b(?:float|double) @)")
_UNLABELLED = re.compile(r"x86_fp80|fp128|@llvm\.x86\.")
_STORED = re.compile(r"^  store [^,%]*(%[-\w.]+),", re.M)
_COMPUTED = re.compile(r"^  (%[-\w.]+) = (?!load)", re.M)
_SATURATION = re.compile(r"@llvm\.s(?:add|sub)\.sat\.i")
_SELECT = re.compile(r"= select i1 [^,]*, i\d\d? |@llvm\.(?:[su](?:min|max)|s(?:add|sub)\.sat)\.i")


def is_computation(function: Function, loop: Loop) -> bool:
    """Whether a loop and all in it have one exit each, and call only intrinsics and mathematics."""
    flow = function.flow
    if len(flow.exits(loop)) != 1 or (not loop.children and len(loop.blocks) > _MAX_INNER_BLOCKS):
        return False
    if not all(is_computation(function, child) for child in loop.children):
        return False
    return not any(_OPAQUE_CALL.search(flow.blocks[b]) for b in loop.blocks if flow.loop_of[b] is loop)


def may_sum(function: Function) -> bool:
    """Whether a loop of it adds floating-point numbers."""
    return function.has_counting_loop and any(_ADDITION.search(function.flow.blocks[b]) for b in function.flow.loop_of)


def only_moves_data(function: Function) -> bool:
    """Whether its loops fill and copy, and compute nothing that they store."""
    text = "\n".join(function.flow.blocks[block] for block in function.flow.loop_of)
    stored = set(_STORED.findall(text))
    return (
        ("  store " in text or "@llvm.mem" in text)
        and not _ADDITION.search(text)
        and stored.isdisjoint(_COMPUTED.findall(text))
    )


def has_conditions(function: Function, wanted: str) -> bool:
    """Whether an innermost loop holds what a plan's `conditions` would turn into a "branch" or a "select"."""
    flow = function.flow
    inner = [loop for loop in flow.loops if not loop.children]
    if wanted == "select":
        return any(len(loop.blocks) > 1 for loop in inner)
    return any(_SELECT.search(flow.blocks[block]) for loop in inner for block in loop.blocks)


def may_get_conditions(function: Function, wanted: str) -> bool:
    """Unasked, only saturating arithmetic gets branches. Elsewhere a select may be there to take constant time."""
    return has_conditions(function, wanted) and (wanted == "select" or bool(_SATURATION.search(function.text)))


def may_get_sequence(function: Function, sequence: Sequence[str]) -> bool:
    """For the same reason, a select is not unswitched unasked."""
    return "unswitch" not in sequence or not any(function.flow.invariant_uses(SELECT_CONDITION))


def dismissal(function: Function) -> str | None:
    """Why the model is not asked about this function."""
    if not function.has_counting_loop:
        return "it has no loop"
    if function.size > MAX_FUNCTION_SIZE:
        return f"it has over {MAX_FUNCTION_SIZE} instructions"
    if function.has("cold"):
        return "it is cold"
    loops = [loop for loop in function.flow.loops if is_computation(function, loop)]
    if not loops:
        return legality.function_refusal(function) or "its loops make calls, leave early or branch heavily"
    # Reading a function costs in proportion to its size, and a lone loop seldom gains much.
    weight = sum(legality.loop_size(function, loop.number) * (_NEST_WEIGHT if loop.children else 1) for loop in loops)
    if weight < function.size * _MIN_LOOP_SHARE:
        return "its regular loops are a small part of it"
    if _UNLABELLED.search(function.standalone):  # where -g names no types
        return "the model has no measurements for long double or the processor's intrinsics"
    return None
