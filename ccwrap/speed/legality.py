"""Every reason not to apply a plan to a function, in words for `ccwrap explain`."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from ccwrap.core.plan import WHOLE_FUNCTION, FunctionPlan, Hint
from ccwrap.program.module import Function, size_of
from ccwrap.speed import clone, padding, pipelining

# Budgets count work, so that a decision is the same on a slow machine and a fast one.
MAX_FUNCTION_SIZE = 20_000  # instructions, for all but a wide copy and alignment
MAX_NEST_SIZE = 400  # instructions in one tiled nest
MAX_NEST_LOOPS = 8
MAX_NEST_HEIGHT = 4
MAX_UNROLLED_SIZE = 2000  # instructions in a loop, times its jam, or unroll and interleave, factors
DIRECTED = "a pragma or flag of yours already directs it, or a loop inside it"
_NARROWS = re.compile(r"(and|urem) .*, \d{1,9}\b|[sz]ext (nneg )?i(\d|[12]\d) |[al]shr exact ")


def _marked(function: Function, *attributes: str) -> str | None:
    return next((f"it is marked {attribute}" for attribute in attributes if function.has(attribute)), None)


def _speed_refusal(function: Function) -> str | None:
    return _marked(function, "optnone", "minsize", "optsize", "naked")


def _rewrite_refusal(function: Function, max_size: float = MAX_FUNCTION_SIZE) -> str | None:
    """Why its instructions must stay as clang makes them."""
    if reason := _marked(function, "optnone", "strictfp", "naked"):
        return reason
    if function.module.target.has_x87 and "sse2" not in function.features:
        return "x87 arithmetic rounds wherever a register is spilled"
    if function.size > max_size:
        return f"it has over {max_size} instructions"
    return None


def function_refusal(function: Function) -> str | None:
    """Why its loops may not be tiled, jammed or given hints. This reads only its text."""
    if reason := _speed_refusal(function) or _rewrite_refusal(function):
        return reason
    if not function.flow.loops:
        return "it has no loop"
    return None


def loop_size(function: Function, number: int) -> int:
    flow = function.flow
    return sum(size_of(flow.blocks[block]) for block in flow.loops[number].blocks)


def nest_refusal(function: Function, number: int) -> str | None:
    """Why the nest is beyond the budget for Polly, whose time grows steeply with a nest's size."""
    nest = function.flow.loops[number]
    loops = sum(nest in loop.nest for loop in function.flow.loops)
    if loops > MAX_NEST_LOOPS or nest.height > MAX_NEST_HEIGHT or loop_size(function, number) > MAX_NEST_SIZE:
        return f"the nest at loop {number} is too large to tile"
    return None


def _has_wrapping_subscript(function: Function, number: int) -> bool:
    """Whether an address in the loop comes from a masked or narrowed counter, as in `a[i & 3]`."""
    flow = function.flow
    counters: set[str] = set()
    wrapped: set[str] = set()
    for block in (block for block in flow.order if block in flow.loops[number].blocks):
        for name, operation in re.findall(r"^  (%\S+) = (?!load)(.*)", flow.blocks[block], re.M):
            operands = set(re.findall(r"%[-\w.]+", operation))
            if operation.startswith("phi") or operands & counters:
                counters.add(name)
                if operands & wrapped or _NARROWS.match(operation):
                    wrapped.add(name)
                    if operation.startswith("getelementptr"):
                        return True
    return False


def _hint_refusal(function: Function, number: int, hint: Hint) -> str | None:
    if function.flow.loops[number].children:
        return f"loop {number} is not an innermost loop"
    # LLVM 22 can leave out the check that such a subscript does not wrap, and read past its range.
    is_checked = hint.separate or max(hint.width or 1, hint.interleave or 1) > 1
    if is_checked and _has_wrapping_subscript(function, number):
        return f"loop {number} has a subscript that wraps around, which LLVM may vectorise wrongly"
    return _growth_refusal(function, number, (hint.unroll or 1) * (hint.interleave or 1))


def _growth_refusal(function: Function, number: int, factor: int) -> str | None:
    is_large = loop_size(function, number) * factor > MAX_UNROLLED_SIZE
    return f"loop {number} would grow past {MAX_UNROLLED_SIZE} instructions" if is_large else None


def _part_refusal(function: Function, plan: FunctionPlan, key: str, number: int) -> str | None:
    """Why what `key` says of this loop does not fit it, or the tiling and the jams that are settled before it."""
    loops = function.flow.loops
    if number >= len(loops):
        return f"it has no loop {number}; its loops are 0 to {len(loops) - 1}"
    if number in function.directed_loops:
        return f"loop {number}: {DIRECTED}"
    loop = loops[number]
    if key == "nests":
        flat = f"loop {number} has no inner loop, so it is no nest to tile"
        return nest_refusal(function, number) if loop.children else flat
    jammed = (loops[other] for other in plan.jams if key != "jams" or other < number)
    changed = [*(function.flow.nests(plan.nests) if plan.tiling else ()), *jammed]
    if key == "jams":
        if any(other in loop.nest or loop in other.nest for other in changed):
            return f"loop {number} is jammed, and so cannot share a nest with another jam or a tiling"
        return _growth_refusal(function, number, plan.jams[number].factor)
    if plan.loops[number].separate and any(outer in loop.nest for outer in changed):
        return f"loop {number} is in a nest that is tiled or jammed, and so cannot be separate"
    return _hint_refusal(function, number, plan.loops[number])


def without_loop(function: Function, plan: FunctionPlan, key: str, number: int) -> FunctionPlan:
    """`key` is "nests", "jams" or "loops"."""
    if key == "jams":
        return replace(plan, jams={n: jam for n, jam in plan.jams.items() if n != number})
    if key == "loops":
        return replace(plan, loops={n: hint for n, hint in plan.loops.items() if n != number})
    rest = tuple(n for n in plan.nests or (nest.number for nest in function.flow.nests()) if n != number)
    return replace(plan, tiling=plan.tiling if rest else None, nests=rest)


def fitted(function: Function, plan: FunctionPlan) -> tuple[FunctionPlan, list[str]]:
    """Without each part that does not fit its loop, and why not. This reads only its text."""
    reasons = []
    nests = plan.nests or [nest.number for nest in function.flow.nests() if plan.tiling]
    if plan.tiling and not nests:
        plan, reasons = replace(plan, tiling=None), ["it has no nested loops to tile"]
    for key, numbers in ("nests", nests), ("jams", sorted(plan.jams)), ("loops", sorted(plan.loops)):
        for number in numbers:
            if reason := _part_refusal(function, plan, key, number):
                plan = without_loop(function, plan, key, number)
                reasons.append(reason)
    return plan, reasons


def plan_refusal(function: Function, plan: FunctionPlan) -> str | None:
    return next(iter(fitted(function, plan)[1]), None)


def sharing_refusal(function: Function) -> str | None:
    """Why its addresses may not be rewritten for an array that another function has padded."""
    return _rewrite_refusal(function)


def _key_refusal(function: Function, key: str) -> str | None:
    """Why the function may not have this key, which names no loop, whatever its value."""
    if not function.group:
        return "LLVM made it, and not the source"
    if key != "passes" and (reason := _speed_refusal(function)):
        return reason
    if key in ("align_loops", "reassociate", "counts", "search", "extremes") and not function.flow.loops:
        return "it has no loop"
    if key in ("align", "align_loops"):
        return None
    if key == "clone" and (reason := clone.target_refusal(function)):
        return reason
    if key == "pad" and not padding.may_apply(function):
        return "it uses no static or local array of arrays"
    if key == "passes" and "@llvm.is.constant" in function.text:
        # What such a test guards often calls a function that does not exist, and must be optimised away.
        return "it has a __builtin_constant_p that clang's own passes have yet to settle"
    if key == "passes" and function.has_loop_pragma:
        return "a pragma or flag of yours needs clang's own passes"
    return _rewrite_refusal(function, math.inf if key == "clone" else MAX_FUNCTION_SIZE)


def admitted(function: Function, plan: FunctionPlan) -> tuple[FunctionPlan, list[str]]:
    """The part of the plan that may be given to `apply`, and the reasons against the rest."""
    reasons = []
    if pipelining.is_asked(plan) and function.module.target.pipeliner is None:
        plan = plan.with_hints(plan.loops, ii=None)
        reasons.append(f"ii: LLVM has no software pipeliner for {function.module.architecture}")
    if not function.module.target.is_scheduled:  # or else its pipelined code is rehearsed
        asked = (number for number, hint in plan.loops.items() if hint.ii and number < len(function.flow.loops))
        for number in [number for number in asked if pipelining.has_delay_line(function, number)]:
            plan = plan.with_hints([number], ii=None)
            reasons.append(f"loop {number}: ii: it has a delay line, which LLVM's pipeliner may miscompile")
    if plan.tiling or plan.loops or plan.jams:
        if reason := function_refusal(function):
            plan = replace(plan, tiling=None, nests=(), loops={}, jams={})
        plan, unfit = (plan, [reason]) if reason else fitted(function, plan)
        reasons += unfit
    for key in *WHOLE_FUNCTION, "passes":
        if getattr(plan, key) and (reason := _key_refusal(function, key)):
            plan = without(plan, key)
            reasons.append(f"{key}: {reason}")
    if plan.pack and plan.passes and "slp-vectorizer" not in plan.passes:
        plan = without(plan, "pack")
        reasons.append("pack: its passes have no slp-vectorizer")
    return plan, reasons


def without(plan: FunctionPlan, key: str) -> FunctionPlan:
    return replace(plan, **{key: getattr(FunctionPlan(), key)})
