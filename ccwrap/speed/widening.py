"""Which functions get a wide copy: LLVM says what AVX2 would change, and a model what that is worth."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence

from ccwrap.core.plan import FunctionPlan
from ccwrap.program.module import NAME, Function, Module, plain
from ccwrap.speed import screen
from ccwrap.speed.orders import Costs, Workshop

Gains = Callable[[Sequence[tuple[Costs, Costs]]], Sequence[float]]  # the logarithms of the predicted speed-ups

# The kinds of work in toolchain/plugin/Analysis/Costs.h: those that are alike in both copies, and the others.
TOUCHED = "bits division float lanes masked_load masked_store shuffle vector vector_float vector_memory".split()
KINDS = ["branch", "call", "integer", "memory", *TOUCHED]
LITTLE = "little of its work is of a kind that AVX2 changes"
NO_GAIN = "what AVX2 would change in it is not predicted to pay for a copy"
# The operations that AVX2 or the bit instructions do differently, even in code that is not vectorised.
_OPERATIONS = re.compile(
    r"= (?:f(?:add|sub|mul|div)|\w+ (?:\w+ )*<\d+ x )"
    r"|@llvm\.(?:fmuladd|floor|ceil|trunc|round|rint|nearbyint|ct[plt]|x86)"
)
_ARITHMETIC = re.compile(r"= (?:add|sub|mul|shl|[la]shr|xor) ")
_CALLEE = re.compile(rf"(?:call|invoke) [^@\n]*@({NAME})\(")
_LEAST_STRAIGHT = 16  # operations, for the vectoriser of straight code to find anything
_LEAST_OPEN = 0.15  # of its time, for LLVM to be asked
_LEAST_SAVING = 0.15  # cycles a call, for each instruction of the copy
_HELPER_CALLS = 64  # to one call of the function in whose loop it is called


def may_change(function: Function) -> bool:
    """A glance at its text, which spares LLVM the trial of most code that only moves data, branches and calls."""
    flow = function.flow if function.has_counting_loop else None
    if flow and any(not loop.children and screen.is_countable(function, loop) for loop in flow.loops):
        return True
    if _OPERATIONS.search(function.text):
        return True
    blocks = flow.blocks if flow else function.text.split("\n\n")
    return any(
        len(_ARITHMETIC.findall(block)) >= _LEAST_STRAIGHT for block in blocks if block.count("\n") > _LEAST_STRAIGHT
    )


def time_of(costs: Mapping[str, float]) -> float:
    return sum(costs.get(kind, 0) for kind in KINDS)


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


def choose(
    workshop: Workshop, names: Collection[str], copied: Collection[str], tried: Mapping[str, Costs | str], gains: Gains
) -> dict[str, float | str]:
    """For each of `names`, its copy's predicted speed-up, or why it gets none.

    `copied` have theirs already, and `tried` are the copies whose costs are known.
    """
    plain = workshop.prices(names)
    hopeful = [name for name in names if is_open(plain[name])]
    fresh = workshop.attempt({name: FunctionPlan(clone="avx2") for name in hopeful if name not in tried})
    wide = {name: tried[name] if name in tried else fresh[name].wide for name in hopeful}
    pairs = {name: (plain[name], costs) for name, costs in wide.items() if not isinstance(costs, str)}
    predicted = dict(zip(pairs, gains(list(pairs.values())), strict=True)) if pairs else {}

    chosen = {name for name in pairs if pays(*pairs[name], predicted[name], 1)}
    helpers = _helpers(workshop.module, [*copied, *chosen]) & pairs.keys()
    chosen |= {name for name in helpers if pays(*pairs[name], predicted[name], _HELPER_CALLS)}
    found: dict[str, float | str] = dict.fromkeys(names, LITTLE)
    found |= {name: why if isinstance(why, str) else NO_GAIN for name, why in wide.items()}
    return found | {name: round(math.exp(predicted[name]), 2) for name in chosen}


def is_open(costs: Costs) -> bool:
    """Whether enough of its time could be spent otherwise in a copy."""
    return sum(costs.get(kind, 0) for kind in ("open", *TOUCHED)) >= _LEAST_OPEN * max(time_of(costs), 1)


def pays(plain: Costs, wide: Costs, gain: float, calls: float) -> bool:
    return calls * time_of(plain) * -math.expm1(-gain) > _LEAST_SAVING * wide["size"]
