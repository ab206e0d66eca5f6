"""Carry out a Plan on the IR after inlining, and finish the compile from there."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from ccwrap.plan import FunctionPlan, Plan, Tiling
from ccwrap.program.module import Module, encode
from ccwrap.transform import hints, jam, mask, polly
from ccwrap.transform.tools import Tools


@dataclass(frozen=True)
class Applied:
    plan: Plan  # without what Polly and the plugin declined
    declined: dict[str, list[str]]  # by function, what was left out and why
    object: bytes  # empty when nothing is left of the plan, so that clang's own object stands


def apply(tools: Tools, module: Module, plan: Plan) -> Applied:
    """The plan must have passed the checks in `legality` and `rounding`."""
    functions = dict(plan.functions)
    declined: dict[str, list[str]] = defaultdict(list)
    module = hints.attach(module, plan)

    by_tiling: dict[Tiling, dict[str, FunctionPlan]] = defaultdict(dict)
    for name, function_plan in sorted(functions.items()):
        if function_plan.tiling:
            by_tiling[function_plan.tiling][name] = function_plan
    for tiling, plans in by_tiling.items():
        module, tiled = polly.tile(tools, module, tiling, plans)
        for name in plans.keys() - tiled:
            functions[name] = replace(plans[name], tiling=None, nests=())
            declined[name].append(f"{tiling}: Polly cannot model the nest, or sees no gain")

    if names := sorted(name for name in functions if functions[name].jams):
        module, answers = jam.jam(tools, module, names)
        for name in names:
            asked = functions[name].jams
            why = {loop: answers[name].get(loop, "the loop is gone") for loop in asked}
            functions[name] = replace(functions[name], jams={n: asked[n] for n in asked if why[n] == jam.DONE})
            declined[name] += [f"loop {n}: {asked[n]}: {why[n]}" for n in asked if why[n] != jam.DONE]

    done = Plan({name: function_plan for name, function_plan in functions.items() if function_plan})
    return Applied(done, dict(declined), finish(tools, module, done) if done else b"")


def finish(tools: Tools, module: Module, plan: Plan) -> bytes:
    """Run the rest of clang's pipeline, and generate the object."""
    pipeline = tools.pipeline
    others = [name for name in module.functions if name not in plan.functions]
    by_passes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, function_plan in sorted(plan.functions.items()):
        by_passes[function_plan.passes].append(name)
    if not (tools.job.lto or any(by_passes) or any(module.functions[name].has_loop_pragma for name in others)):
        return tools.generate(tools.opt_to_bitcode(module, pipeline.rest, [hints.KEEP_ORDER]))
    # The user's pragmas, and the linker's optimiser, must run without KEEP_ORDER. So the planned
    # functions are finished first, and the hints that they did not use up are withdrawn.
    for sequence, names in by_passes.items():
        passes = pipeline.sequence(sequence) if sequence else pipeline.late
        module = mask.restore(tools.opt(mask.only(module, names), passes, [hints.KEEP_ORDER]))
    module = hints.withdraw(module, plan)
    module = mask.restore(tools.opt(mask.only(module, others), pipeline.rest))
    return tools.generate(encode(module.text))
