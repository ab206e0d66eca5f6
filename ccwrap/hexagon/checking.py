"""Plans that only compiled code can decide or confirm: a software pipeline's trials, and its estimate."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.hexagon import budget, scheduling, trials, vetting
from ccwrap.hexagon.code.estimate import Brief, Estimate, loses
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.predict.decision import Decision
from ccwrap.program.module import Module
from ccwrap.program.tools import Tools
from ccwrap.speed import resumed
from ccwrap.speed.resumed import Applied

_SLOWER = "the plan's schedule is estimated to be slower than clang's"
_FOLLOWED = 400  # instructions; a made-up call says little about the rewrite of a larger function
Listings = Callable[[bytes], Mapping[str, str]]  # from an object, each function's part of its disassembly


def _listings(tools: Tools) -> Listings:
    return cache(lambda content: trials.listings(tools, content))


def _without_loops(decision: Decision, *reasons: str) -> Decision:
    """What is left to fall back on: the rewrite, unless that was all."""
    had_more = bool(decision.plan.loops or (isinstance(decision, OnTrial) and decision.forecasts))
    plan = FunctionPlan(fixed_point=decision.plan.fixed_point and had_more)
    reason = "; ".join(filter(None, [decision.reason, *reasons]))
    return (OnTrial if plan else Decision)(plan, decision.origin, reason=reason)


def _scheduled(tools: Tools, module: Module, asked: Mapping[str, OnTrial], brief: Brief) -> dict[str, Decision]:
    bases, found = {name: each.plan for name, each in asked.items()}, dict[str, Decision]()
    forecasts, left = budget.affordable(module, {name: each.forecasts for name, each in asked.items()}, bases)

    def try_out(wanted: Mapping[str, list[FunctionPlan]]) -> dict[str, list[trials.Outcome]]:
        whole = {name: [replace(bases[name], loops=each.loops) for each in own] for name, own in wanted.items()}
        return trials.try_out(tools, module, whole, brief)

    known = {name: trials.Outcome(each, [], True) for name, each in brief.references.items()}
    tables = scheduling.tried(try_out, forecasts, known, budget.Purse(module, left).buys)
    for name, own in forecasts.items():
        plan, gain = scheduling.best(tables, name)
        if plan:
            speedup = None if bases[name] else math.exp(gain)  # the rewrite's own gain is not estimated
            found[name] = OnTrial(replace(bases[name], loops=plan.loops), asked[name].origin, speedup)
        else:
            found[name] = _without_loops(asked[name], scheduling.NO_GAIN if own else budget.NO_TIME)
    return found


def _objection(ours: Estimate, reference: Estimate) -> str:
    if ours.is_worth_keeping(reference):
        return ""
    if failure := ours.failure or reference.failure:
        return f"its cycles cannot be estimated: {failure}"
    return _SLOWER


def vetted(tools: Tools, module: Module, plan: Plan) -> Applied:
    """Without the plans that a fault of LLVM's would make wrong."""
    applied = resumed.pipelined(tools, module, plan)
    if not (wrong := applied.plan and vetting.vet(tools, module, applied)[0]):
        return applied
    applied = vetted(tools, module, Plan({name: each for name, each in plan.functions.items() if name not in wrong}))
    return replace(applied, declined=applied.declined | {name: [why] for name, why in wrong.items()})


def carry_out(
    tools: Tools, module: Module, hoped: Mapping[str, Decision], plain: bytes
) -> tuple[dict[str, Decision], Applied]:
    """Make any trials, apply the decisions, and take back those that fail their check. `plain` is clang's object.

    Hints are judged against the function without them, which may have the rewrite.
    """
    decisions, brief, listings = dict(hoped), Brief(), _listings(tools)

    def estimated(name: str, content: bytes) -> Estimate:
        return brief(module.functions[name], listings(content).get(name))

    for name, each in hoped.items():
        if isinstance(each, OnTrial) and (each.plan.loops or (each.forecasts and not each.plan)):
            if why := _objection(own := estimated(name, plain), own):
                decisions[name] = _without_loops(each, why)
    asked = {name: each for name, each in decisions.items() if isinstance(each, OnTrial) and each.forecasts}
    decisions |= _scheduled(tools, module, asked, brief) if asked else {}
    while True:
        applied = resumed.pipelined(tools, module, Plan({n: each.plan for n, each in decisions.items() if each.plan}))
        on_trial = [name for name in applied.plan.functions if isinstance(decisions[name], OnTrial)]
        judged = (name for name in on_trial if decisions[name].plan.loops)
        objections = {name: _objection(estimated(name, applied.object), brief.references[name]) for name in judged}
        for name in on_trial:
            function, is_rewritten = module.functions[name], applied.plan.functions[name].fixed_point
            if is_rewritten and function.flow.loops and function.size <= _FOLLOWED:
                if loses(function, listings(applied.object).get(name), listings(plain).get(name)):
                    objections[name] = _SLOWER
        if applied.plan:
            wrong, unknown = vetting.vet(tools, module, applied, plain, listings)
            objections |= {
                name: f"its results cannot be checked: {unknown[name]}" for name in unknown.keys() & on_trial
            }
            objections |= wrong
        if not any(objections.values()):
            return decisions, applied
        for name in filter(objections.get, objections):
            decisions[name] = _without_loops(decisions[name], *applied.declined.get(name, []), objections[name])
