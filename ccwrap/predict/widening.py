"""Which functions get a wide copy: LLVM says what AVX2 would change, and a model what that is worth."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence

from ccwrap.predict import screen
from ccwrap.program.module import NAME, Function, Module, plain
from ccwrap.transform.orders import Comparison, Workshop

Gains = Callable[[Sequence[Comparison]], Sequence[float]]  # the logarithms of the predicted speed-ups

SAME = "AVX2 would change nothing in it"
NO_GAIN = "what AVX2 would change in it is not predicted to pay for a copy"
# The operations that AVX2 or the bit instructions do differently, even in code that is not vectorised.
_TOUCHED = re.compile(
    r"= (?:f(?:add|sub|mul|div)|\w+ (?:\w+ )*<\d+ x )|@llvm\.(?:fmuladd|floor|ceil|trunc|round|rint|nearbyint|ct[plt]|x86)"
)
_ARITHMETIC = re.compile(r"= (?:add|sub|mul|shl|[la]shr|xor) ")
_CALLEE = re.compile(rf"(?:call|invoke) [^@\n]*@({NAME})\(")
_LEAST_STRAIGHT = 16  # operations, for the vectoriser of straight code to find anything

import os

_LEAST_GAIN = float(os.environ.get("W_GAIN", 0.0))
_LEAST_SAVING = float(os.environ.get("W_SAVE", 0.05))
_HELPER_CALLS = 64


def may_change(function: Function) -> bool:
    """A glance at its text, which spares LLVM the trial of most code that only moves data, branches and calls."""
    flow = function.flow if function.has_counting_loop else None
    if flow and any(not loop.children and screen.is_countable(function, loop) for loop in flow.loops):
        return True
    if _TOUCHED.search(function.text):
        return True
    blocks = flow.blocks if flow else function.text.split("\n\n")
    return any(
        len(_ARITHMETIC.findall(block)) >= _LEAST_STRAIGHT for block in blocks if block.count("\n") > _LEAST_STRAIGHT
    )


def time_of(costs: Mapping[str, float]) -> float:
    return sum(cost for kind, cost in costs.items() if kind != "size")


def _callees(function: Function, is_hot: bool) -> set[str]:
    """Those that its loops call, or all if it is itself called from a loop."""
    text = function.text if is_hot else "".join(function.flow.blocks[block] for block in function.flow.loop_of)
    return {plain(name) for name in _CALLEE.findall(text)} & function.module.functions.keys()


def _helpers(module: Module, copied: Collection[str]) -> set[str]:
    """The functions on the hot paths of these."""
    found = {callee for name in copied for callee in _callees(module.functions[name], False)}
    pending = sorted(found)
    for name in pending:
        pending += sorted(more := _callees(module.functions[name], True) - found)
        found |= more
    return found


def choose(workshop: Workshop, names: Collection[str], copied: Collection[str], gains: Gains) -> dict[str, float | str]:
    """For each of `names`, its copy's predicted speed-up, or why it gets none. `copied` have theirs already."""
    compared = workshop.compare(names)
    possible = {name: each for name, each in compared.items() if not each.refusal}
    predicted = dict(zip(possible, gains(list(possible.values())), strict=True)) if possible else {}

    def pays(name: str, calls: float) -> bool:
        saving = calls * time_of(possible[name].plain) * -math.expm1(-predicted[name])
        return predicted[name] > _LEAST_GAIN and saving > _LEAST_SAVING * possible[name].wide["size"]

    chosen = {name for name in possible if pays(name, 1)}
    chosen |= {
        name for name in _helpers(workshop.module, [*copied, *chosen]) & possible.keys() if pays(name, _HELPER_CALLS)
    }
    return {
        name: round(math.exp(predicted[name]), 2) if name in chosen else each.refusal or NO_GAIN
        for name, each in compared.items()
    }
