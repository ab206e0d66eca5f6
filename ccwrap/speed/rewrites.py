"""Which of the rewrites that find their own loops a function is tried with. The plugin keeps those that fit and pay.

A glance at its text spares most functions the trial.
"""

from __future__ import annotations

import re

from ccwrap.core.plan import FunctionPlan
from ccwrap.program import counts
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function, size_of
from ccwrap.speed import legality, measured

_CONVERSION = re.compile(r"call [^@\n]*i64 @(?:l?l(?:rint|round)f?\(|llvm\.l?lround\.)")
_EFFECT = re.compile(r"^  store |\b(?:call|invoke) (?![^@\n]*@llvm\.(?!mem))", re.M)
_CHOICE = re.compile(r"= select |@llvm\.[su]m(?:in|ax)\.")
_STORE = re.compile(r"^  store (i\d+|float|double) %", re.M)
_ARITHMETIC = re.compile(r"= (?:f?(?:add|sub|mul)|fdiv|shl|[la]shr|xor) |@llvm\.fmuladd")
_LONG_SEARCH = 16  # trips. Most searches in real programs are shorter, and lose.
_MAX_INNER_SIZE = 60
_LEAST_STRAIGHT_STORES = 8  # outside a loop


def _text(function: Function, loop: Loop) -> str:
    return "".join(function.flow.blocks[block] for block in loop.blocks)


def _may_pack(block: str, least_stores: int) -> bool:
    if block.count("\n  store ") < least_stores or "= load " not in block[block.index("\n  store ") :]:
        return False
    types = _STORE.findall(block)
    return max(map(types.count, set(types)), default=0) >= least_stores <= len(_ARITHMETIC.findall(block))


def _searches(loop: Loop, text: str) -> bool:
    is_reader = "= load " in text and not _EFFECT.search(text)
    return is_reader and (len(loop.blocks) > 1 or not _ARITHMETIC.search(text.replace("= add ", "")))


def _has_long_search(function: Function) -> bool:
    """Only a profile can tell."""
    if not (found := counts.of(function)):
        return False
    inner = (loop for loop in function.flow.loops if not loop.children and _searches(loop, _text(function, loop)))
    return sum(found.work[loop.number] * (1 if found.trips[loop.number] >= _LONG_SEARCH else -1) for loop in inner) > 0


def fitting(function: Function) -> FunctionPlan:
    """All that could apply to it."""
    flow = function.flow if function.has_counting_loop else None
    inner = {loop: _text(function, loop) for loop in flow.loops if not loop.children} if flow else {}
    readers = {loop: text for loop, text in inner.items() if "= load " in text and not _EFFECT.search(text)}
    looped = [flow.blocks[block] for block in flow.loop_of] if flow else []
    has_nest = any(
        loop.parent and size_of(text) <= _MAX_INNER_SIZE and "  store " in text for loop, text in inner.items()
    )
    plan = FunctionPlan(
        pack=any(_may_pack(block, 2) for block in looped)
        or any(_may_pack(block, _LEAST_STRAIGHT_STORES) for block in function.text.split("\n\n")),
        counts="records" * has_nest,
        convert=bool(_CONVERSION.search(function.text)),
        search=any(_searches(loop, text) for loop, text in readers.items()),
        extremes=any(len(loop.blocks) == 1 and bool(_CHOICE.search(text)) for loop, text in readers.items()),
    )
    return legality.admitted(function, plan)[0] if plan else plan


def unasked(function: Function) -> FunctionPlan:
    """What it is tried with by default."""
    if not (keys := function.module.target.rewrites) or function.has("cold") or measured.is_cold(function):
        return FunctionPlan()
    plan = FunctionPlan(**{key: value for key, value in fitting(function).whole_function().items() if key in keys})
    return legality.without(plan, "search") if plan.search and not _has_long_search(function) else plan
