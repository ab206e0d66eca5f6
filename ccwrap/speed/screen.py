"""A text scan that spares the model, and the build, the loops that are unlike all it was trained on."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccwrap.program import counts, excerpt
from ccwrap.program.blocks import BRANCH_CONDITION, SELECT_CONDITION
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function, size_of
from ccwrap.speed import legality, measured

MAX_FUNCTION_SIZE = 2500  # instructions
_MAX_INNER_BLOCKS = 6
_MIN_LOOP_SHARE = 0.4
_NEST_WEIGHT = 30
_TRIPS = 4  # of any loop, for a guess at which is hot
_LEAST_HEAT = 0.1  # of the hottest nest's
_ADDITION = re.compile(r"= f(?:add|sub) |@llvm\.fmuladd")
_ARITHMETIC = re.compile(r"= (?:f(?:add|sub|mul|div|cmp)|mul|select|[la]shr|xor) |@llvm\.(?!mem|lifetime)")
_OPAQUE_CALL = re.compile(r"\b(?:call|invoke) (?![^@\n]*@llvm\.)(?![^@\n]*\b(?:float|double) @)")
_UNLABELLED = re.compile(r"x86_fp80|fp128|@llvm\.x86\.")
_STORED = re.compile(r"^  store [^,%]*(%[-\w.]+),", re.M)
_COMPUTED = re.compile(r"^  (%[-\w.]+) = (?!load)", re.M)
_BEYOND_SCANNER = re.compile(r"<\d+ x |extractvalue ")
_SELECT = re.compile(r"= select i1 [^,]*, i\d\d? |@llvm\.(?:[su](?:min|max)|s(?:add|sub)\.sat)\.i")


def is_computation(function: Function, loop: Loop) -> bool:
    """Whether a loop and all in it have one exit each, and call only intrinsics and mathematics."""
    flow = function.flow
    if len(flow.exits(loop)) != 1 or (not loop.children and len(loop.blocks) > _MAX_INNER_BLOCKS):
        return False
    if not all(is_computation(function, child) for child in loop.children):
        return False
    return not any(_OPAQUE_CALL.search(flow.blocks[b]) for b in loop.blocks if flow.loop_of[b] is loop)


def is_countable(function: Function, loop: Loop) -> bool:
    """Whether an innermost loop has the shape that LLVM's vectoriser needs."""
    flow = function.flow
    return len(flow.exits(loop)) == 1 and not any(_OPAQUE_CALL.search(flow.blocks[block]) for block in loop.blocks)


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
    """Unasked, nothing gets branches: a select may be there to take constant time."""
    return wanted == "select" and has_conditions(function, wanted)


def tests_option(function: Function) -> bool:
    """Whether a loop branches on what does not change in it. Only there has a pass sequence been seen to pay."""
    return any(function.flow.invariant_uses(BRANCH_CONDITION))


def may_get_sequence(function: Function, sequence: Sequence[str]) -> bool:
    """For the same reason, a select is not unswitched unasked."""
    return "unswitch" not in sequence or not any(function.flow.invariant_uses(SELECT_CONDITION))


def _is_readable(function: Function, loop: Loop) -> bool:
    text = "".join(function.flow.blocks[block] for block in loop.blocks)
    is_plain = loop.number not in function.directed_loops and not _UNLABELLED.search(text)
    return is_plain and size_of(text) <= MAX_FUNCTION_SIZE and is_computation(function, loop)


def dismissal(function: Function) -> str | None:
    """Why the model is not asked about any of this function's loops."""
    if not function.has_counting_loop:
        return "it has no loop"
    if function.has("cold"):
        return "it is cold"
    if measured.is_cold(function):
        return measured.COLD
    if reason := legality.function_refusal(function):
        return reason
    if any(_is_readable(function, loop) for loop in function.flow.loops):
        return None
    regular = [loop.number for loop in function.flow.loops if is_computation(function, loop)]
    if regular and function.directed_loops.issuperset(regular):
        return "a pragma or flag of yours already directs its loops"
    unknown = "the model has no measurements for loops this large, long double or the processor's intrinsics"
    return unknown if regular else "its loops make calls, leave early or branch heavily"


def heat(function: Function, numbers: Sequence[int]) -> float:
    """The work of these loops. Without a profile it is a guess, in which only their depth and size count."""
    if found := counts.of(function):
        return 1 + sum(found.work[number] for number in numbers)
    flow = function.flow
    return sum(
        size_of(flow.blocks[b]) * _TRIPS ** len(loop.nest) for b, loop in flow.loop_of.items() if loop.number in numbers
    )


def subjects(function: Function) -> Sequence[Function]:
    """What the model reads: a function that is all regular loops, as in its training, or else each nest alone."""
    loops = [loop for loop in function.flow.loops if _is_readable(function, loop)]
    nests = [loop for loop in loops if loop.parent not in loops and (loop.children or _computes(function, loop))]
    weight = sum(legality.loop_size(function, loop.number) * (_NEST_WEIGHT if loop.children else 1) for loop in loops)
    is_small = function.size <= MAX_FUNCTION_SIZE and weight >= function.size * _MIN_LOOP_SHARE
    can_be_whole = nests and is_small and not _UNLABELLED.search(function.standalone)  # where -g names no types
    if can_be_whole and len(loops) == len(function.flow.loops):
        return [function]
    heats = {nest: heat(function, [loop.number for loop in loops if nest in loop.nest]) for nest in nests}
    least = _LEAST_HEAT * max(heats.values(), default=0)
    found = excerpt.of(function, [nest for nest in nests if heats[nest] >= least and (nest.children or nest.parent)])
    plain = [each for each in found if not _BEYOND_SCANNER.search(each.text)]  # an excerpt is no valid IR for llvmlite
    return [function] if can_be_whole and len(plain) < len(found) else plain


def _computes(function: Function, loop: Loop) -> bool:
    return bool(_ARITHMETIC.search("".join(function.flow.blocks[block] for block in loop.blocks)))
