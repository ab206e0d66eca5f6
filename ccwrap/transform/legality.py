"""Every reason not to apply a plan to a function, in words for `ccwrap explain`."""

from __future__ import annotations

import re
from dataclasses import replace

from ccwrap.errors import Fallback
from ccwrap.plan import FunctionPlan
from ccwrap.program.module import Function, size_of
from ccwrap.transform import clone, padding, pipelining

# Budgets count work, so that a decision is the same on a slow machine and a fast one.
MAX_FUNCTION_SIZE = 5000  # instructions
MAX_WHOLE_FUNCTION_SIZE = 20_000  # for the keys that name no loop
MAX_NEST_SIZE = 400  # instructions in one tiled nest
MAX_NEST_LOOPS = 8
MAX_NEST_HEIGHT = 4
MAX_UNROLLED_SIZE = 2000  # instructions in a loop, times its jam, or unroll and interleave, factors
_FLOAT_CALL = re.compile(r"= (?:\w+ )?(?:call|invoke) [^@%\n]*(?:half|float|double|fp80|fp128|<\d+ x )")
_NARROWS = re.compile(r"(and|urem) .*, \d{1,9}\b|[sz]ext (nneg )?i(\d|[12]\d) |[al]shr exact ")


def _marked(function: Function, *attributes: str) -> str | None:
    return next((f"it is marked {attribute}" for attribute in attributes if function.has(attribute)), None)


def _speed_refusal(function: Function) -> str | None:
    return _marked(function, "optnone", "minsize", "optsize", "naked")


def _rewrite_refusal(function: Function, max_size: int) -> str | None:
    """Why its instructions must stay as clang makes them."""
    if reason := _marked(function, "optnone", "strictfp", "naked"):
        return reason
    if re.fullmatch(r"i\d86|x86_64", function.module.architecture) and "sse2" not in function.features:
        return "x87 arithmetic rounds wherever a register is spilled"
    if function.size > max_size:
        return f"it has over {max_size} instructions"
    if function.has_loop_pragma:
        return "a pragma or flag of yours already directs its loops"
    return None


def function_refusal(function: Function) -> str | None:
    """Why its loops may not be tiled, jammed or given hints. This reads only its text."""
    if reason := _speed_refusal(function) or _rewrite_refusal(function, MAX_FUNCTION_SIZE):
        return reason
    if "blockaddress(" in function.text:
        return "it takes the address of a label"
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


def plan_refusal(function: Function, plan: FunctionPlan) -> str | None:
    """Why this plan does not fit the function. This reads only its text."""
    loops = function.flow.loops
    for number in (*plan.nests, *plan.loops, *plan.jams):
        if number >= len(loops):
            return f"it has no loop {number}; its loops are 0 to {len(loops) - 1}"
    for number, hint in plan.loops.items():
        if loops[number].children:
            return f"loop {number} is not an innermost loop"
        # LLVM 22 can leave out the check that such a subscript does not wrap, and read past its range.
        is_checked = hint.separate or max(hint.width or 1, hint.interleave or 1) > 1
        if is_checked and _has_wrapping_subscript(function, number):
            return f"loop {number} has a subscript that wraps around, which LLVM may vectorise wrongly"
        if loop_size(function, number) * (hint.unroll or 1) * (hint.interleave or 1) > MAX_UNROLLED_SIZE:
            return f"loop {number} would grow past {MAX_UNROLLED_SIZE} instructions"
    nests = function.flow.nests(plan.nests) if plan.tiling else []
    for number, jam in plan.jams.items():
        others = [*nests, *(loops[other] for other in plan.jams if other != number)]
        if any(other in loops[number].nest or loops[number] in other.nest for other in others):
            return f"loop {number} is jammed, and so cannot share a nest with another jam or a tiling"
        if loop_size(function, number) * jam.factor > MAX_UNROLLED_SIZE:
            return f"loop {number} would grow past {MAX_UNROLLED_SIZE} instructions"
    changed = [*nests, *(loops[number] for number in plan.jams)]
    if shared := [number for number in plan.separated if any(outer in loops[number].nest for outer in changed)]:
        return f"loop {shared[0]} is in a nest that is tiled or jammed, and so cannot be separate"
    if plan.tiling and not nests:
        return "it has no nested loops to tile"
    if flat := [nest.number for nest in nests if not nest.children]:
        return f"loop {flat[0]} has no inner loop, so it is no nest to tile"
    return next(filter(None, (nest_refusal(function, nest.number) for nest in nests)), None)


def wrapping_loops(function: Function) -> list[int]:
    """The innermost loops that LLVM 22 may vectorise wrongly."""
    innermost = (loop.number for loop in function.flow.loops if not loop.children)
    return [number for number in innermost if _has_wrapping_subscript(function, number)]


def _rounding_refusal(function: Function, loop_plan: bool) -> str | None:
    key = "rounding under a loop plan" if loop_plan else "rounding"
    if key not in function.verdicts and _FLOAT_CALL.search(function.text):
        from ccwrap.program import reader  # llvmlite is slow to import
        from ccwrap.transform import rounding, unrolling

        try:
            instructions = reader.read(function)
            kept = unrolling.Kept() if loop_plan else unrolling.kept_by_llvm(function, instructions)
            function.verdicts[key] = rounding.refusal(function, instructions, kept)
        except Fallback:
            function.verdicts[key] = "its IR cannot be read to check its rounding"
    return function.verdicts.get(key)


def sharing_refusal(function: Function) -> str | None:
    """Why its addresses may not be rewritten for an array that another function has padded."""
    return _rewrite_refusal(function, MAX_WHOLE_FUNCTION_SIZE) or _rounding_refusal(function, loop_plan=False)


def _key_refusal(function: Function, key: str) -> str | None:
    """Why the function may not have this key, which names no loop, whatever its value."""
    if not function.group:
        return "LLVM made it, and not the source"
    if key != "passes" and (reason := _speed_refusal(function)):
        return reason
    if key in ("align_loops", "reassociate") and not function.flow.loops:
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
    return _rewrite_refusal(function, MAX_WHOLE_FUNCTION_SIZE) or _rounding_refusal(function, loop_plan=False)


def admitted(function: Function, plan: FunctionPlan) -> tuple[FunctionPlan, list[str]]:
    """The part of the plan that may be given to `apply`, and the reasons against the rest."""
    reasons = []
    if pipelining.is_asked(plan) and pipelining.switch(architecture := function.module.architecture) is None:
        plan = plan.with_hints(plan.loops, ii=None)
        reasons.append(f"ii: LLVM has no software pipeliner for {architecture}")
    if function.module.architecture != "hexagon":  # whose pipelined code is rehearsed
        asked = (number for number, hint in plan.loops.items() if hint.ii and number < len(function.flow.loops))
        for number in [number for number in asked if pipelining.has_delay_line(function, number)]:
            plan = plan.with_hints([number], ii=None)
            reasons.append(f"loop {number}: ii: it has a delay line, which LLVM's pipeliner may miscompile")
    if plan.tiling or plan.loops or plan.jams:
        reason = function_refusal(function) or plan_refusal(function, plan)
        if reason := reason or _rounding_refusal(function, loop_plan=True):
            plan = replace(plan, tiling=None, nests=(), loops={}, jams={})
            reasons.append(reason)
    for key in "pad", "reassociate", "clone", "align", "align_loops", "conditions", "passes":
        if getattr(plan, key) and (reason := _key_refusal(function, key)):
            plan = without(plan, key)
            reasons.append(f"{key}: {reason}")
    return plan, reasons


def without(plan: FunctionPlan, key: str) -> FunctionPlan:
    return replace(plan, **{key: getattr(FunctionPlan(), key)})
