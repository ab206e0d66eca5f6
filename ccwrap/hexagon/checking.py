"""Plans that only compiled code can decide or confirm: a software pipeline's trials, and its estimate."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ccwrap.core.plan import Plan
from ccwrap.hexagon import scheduling, shapes
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.hexagon.scheduling import Forecast
from ccwrap.predict.decision import Decision
from ccwrap.program.module import Module
from ccwrap.program.tools import Tools
from ccwrap.speed import resumed
from ccwrap.speed.resumed import Applied

if TYPE_CHECKING:
    from ccwrap.hexagon.code.estimate import Estimate

MAX_TRIAL_SIZE = 20_000  # instructions, once unrolled, in all the copies that are tried for one file


def _affordable(module: Module, forecasts: Mapping[str, Sequence[Forecast]]) -> dict[str, list[Forecast]]:
    """Each trial is a copy of its function. Every function's most promising loop goes before any one's second."""
    found: dict[str, list[Forecast]] = {name: [] for name in forecasts}
    queue = [(rank, name, each) for name, own in forecasts.items() for rank, each in enumerate(own)]
    left = MAX_TRIAL_SIZE
    for _, name, forecast in sorted(queue, key=lambda entry: entry[0]):
        size = sum(shapes.size(module.functions[name], forecast.group, shape) for shape in forecast.shapes)
        if size <= left:
            found[name].append(forecast)
            left -= size
    return found


def _scheduled(tools: Tools, module: Module, decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    asked = {name: each.forecasts for name, each in decisions.items() if isinstance(each, OnTrial) and each.forecasts}
    forecasts = _affordable(module, asked)
    if not forecasts:
        return {}
    from ccwrap.hexagon import trials

    tables, found = scheduling.tried(partial(trials.try_out, tools, module), forecasts), dict[str, Decision]()
    for name, own in forecasts.items():
        plan, gain = scheduling.best(tables, name)
        if plan:
            found[name] = OnTrial(plan, decisions[name].origin, math.exp(gain))
        elif own:
            found[name] = Decision(origin=decisions[name].origin, reason=scheduling.NO_GAIN)
        else:
            found[name] = Decision(reason="the file has more loops than a compile has time to try")
    return found


def _estimates(tools: Tools, module: Module, names: Sequence[str], content: bytes) -> dict[str, Estimate]:
    if not names:
        return {}
    from ccwrap.hexagon import trials

    return trials.of_object(tools, [module.functions[name] for name in names], content)


def _objection(ours: Estimate, plain: Estimate) -> str:
    if ours.is_no_worse(plain):
        return ""
    if failure := ours.failure or plain.failure:
        return f"its cycles cannot be estimated: {failure}"
    return "the plan's schedule is estimated to be slower than clang's"


def _vetted(tools: Tools, module: Module, plan: Plan) -> tuple[Applied, dict[str, str]]:
    """Also returns why the results of some functions could not be compared."""
    if not (applied := resumed.pipelined(tools, module, plan)).plan:
        return applied, {}
    from ccwrap.hexagon import vetting

    wrong, unknown = vetting.vet(tools, module, applied)
    if not wrong:
        return applied, unknown
    applied, unknown = _vetted(tools, module, Plan({n: each for n, each in plan.functions.items() if n not in wrong}))
    return replace(applied, declined=applied.declined | {name: [why] for name, why in wrong.items()}), unknown


def vetted(tools: Tools, module: Module, plan: Plan) -> Applied:
    """Without the plans that a fault of LLVM's would make wrong."""
    return _vetted(tools, module, plan)[0]


def carry_out(
    tools: Tools, module: Module, hoped: Mapping[str, Decision], plain: bytes
) -> tuple[dict[str, Decision], Applied]:
    """Make any trials, apply the decisions, and take back those that fail their check. `plain` is clang's object."""
    checked = [name for name, each in hoped.items() if isinstance(each, OnTrial) and (each.plan or each.forecasts)]
    before = _estimates(tools, module, checked, plain)
    hopeless = {name: why for name, each in before.items() if (why := _objection(each, each))}
    hoped = {**hoped, **{name: Decision(origin=hoped[name].origin, reason=why) for name, why in hopeless.items()}}
    decisions = hoped | _scheduled(tools, module, hoped)
    while True:
        plan = Plan({name: each.plan for name, each in decisions.items() if each.plan})
        applied, unrehearsed = _vetted(tools, module, plan)
        after = _estimates(tools, module, [name for name in applied.plan.functions if name in before], applied.object)
        unsure = {name: f"its results cannot be checked: {why}" for name, why in unrehearsed.items()}
        objections = {name: _objection(each, before[name]) or unsure.get(name) for name, each in after.items()}
        if not (slower := {name: why for name, why in objections.items() if why}):
            return decisions, applied
        for name, why in slower.items():
            reasons = filter(None, [decisions[name].reason, *applied.declined.get(name, []), why])
            decisions[name] = Decision(origin=decisions[name].origin, reason="; ".join(reasons))
