"""What a compile's toolchain and settings let a plan do."""

from __future__ import annotations

from dataclasses import replace

from ccwrap.core.plan import FunctionPlan
from ccwrap.predict.request import Request
from ccwrap.program.module import Function
from ccwrap.speed import legality


def permitted(request: Request, function: Function, plan: FunctionPlan) -> tuple[FunctionPlan, list[str]]:
    """The part of a plan that the toolchain, the settings and the function allow, and why not the rest."""
    reasons = []
    if plan.tiling and not request.can_tile:
        plan = replace(plan, tiling=None, nests=())
        reasons.append("this opt has no Polly")
    if plan.clone and not request.clones:
        plan = replace(plan, clone="")
        reasons.append("clones are turned off")
    # A link does not know the flags. A freestanding build has this attribute, as one with -fno-builtin does.
    if plan.clone and (request.freestanding or (request.is_link and function.has('"no-builtins"'))):
        plan = replace(plan, clone="")
        reasons.append("clone: the build is freestanding")
    if plan.reassociate and request.reassociate is False:
        plan = replace(plan, reassociate=False)
        reasons.append("reassociation is turned off")
    plan, refusals = legality.admitted(function, plan) if plan else (plan, [])
    return plan, reasons + refusals
