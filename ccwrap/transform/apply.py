"""Carry out a Plan on the IR after inlining, and finish the compile from there."""

from __future__ import annotations

from dataclasses import dataclass

from ccwrap.plan import FunctionPlan, Plan, Tiling
from ccwrap.program.module import Module, encode
from ccwrap.transform import hints, mask, polly
from ccwrap.transform.tools import Tools


@dataclass(frozen=True)
class Applied:
    plan: Plan  # without the tilings that Polly declined
    object: bytes  # empty when nothing is left of the plan, so that clang's own object stands


def apply(tools: Tools, module: Module, plan: Plan) -> Applied:
    """The plan must have passed `legality.refusal`."""
    functions = dict(plan.functions)
    module = hints.attach(module, plan)
    by_tiling: dict[Tiling, dict[str, FunctionPlan]] = {}
    for name, function_plan in sorted(functions.items()):
        if function_plan.tiling:
            by_tiling.setdefault(function_plan.tiling, {})[name] = function_plan
    for tiling, plans in by_tiling.items():
        module, tiled = polly.tile(tools, module, tiling, plans)
        functions.update({name: FunctionPlan(loops=plans[name].loops) for name in plans if name not in tiled})
    done = Plan({name: function_plan for name, function_plan in functions.items() if function_plan})
    return Applied(done, finish(tools, module, done) if done else b"")


def finish(tools: Tools, module: Module, plan: Plan) -> bytes:
    """Run the rest of clang's pipeline, and generate the object."""
    pipeline = tools.pipeline
    others = [name for name in module.functions if name not in plan.functions]
    if not tools.job.lto and not any(module.functions[name].has_loop_pragma for name in others):
        return tools.generate(tools.opt_to_bitcode(module, pipeline.rest, [hints.KEEP_ORDER]))
    # The user's pragmas, and the linker's optimiser, must run without KEEP_ORDER. So the planned
    # functions are finished first, and the hints that they did not use up are withdrawn.
    module = mask.restore(tools.opt(mask.only(module, plan.functions), pipeline.late, [hints.KEEP_ORDER]))
    module = hints.withdraw(module, plan)
    module = mask.restore(tools.opt(mask.only(module, others), pipeline.rest))
    return tools.generate(encode(module.text))
