"""Plans that are carried out by further compiles, once clang has made its own object."""

from __future__ import annotations

import json
from collections.abc import Mapping

from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver import account
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.hexagon.scheduling import Forecast
from ccwrap.predict.decision import Decision
from ccwrap.program.module import Module, decode
from ccwrap.program.tools import Tools
from ccwrap.speed import resumed
from ccwrap.speed.resumed import Applied


def apply(tools: Tools, module: Module, plan: Plan) -> Applied:
    """With all the checks of the module's target. Each function's plan must be one that `legality.admitted` passes."""
    if not module.target.is_scheduled:
        return resumed.pipelined(tools, module, plan)
    from ccwrap.hexagon import checking

    return checking.vetted(tools, module, plan)


def carry_out(
    tools: Tools, module: Module, hoped: Mapping[str, Decision], plain: bytes
) -> tuple[dict[str, Decision], Applied]:
    """Also returns the decisions that stand. `plain` is clang's object."""
    if module.target.is_scheduled:
        from ccwrap.hexagon import checking

        return checking.carry_out(tools, module, hoped, plain)
    return dict(hoped), apply(tools, module, Plan({name: each.plan for name, each in hoped.items() if each.plan}))


def encode(decisions: Mapping[str, Decision]) -> bytes:
    """For `build`. Empty when there is nothing to do."""
    rows = (
        (name, each.plan.to_data(), each.forecasts if isinstance(each, OnTrial) else None)
        for name, each in decisions.items()
    )
    waiting = {name: [plan, forecasts] for name, plan, forecasts in rows if plan or forecasts}
    return json.dumps(waiting).encode() if waiting else b""


def build(
    tools: Tools, text: bytes, bitcode: bytes, decisions: bytes, plain: bytes, told: str
) -> tuple[bytes, dict[str, str], str]:
    """The object, in words the plan that each function really got, and the account `told` as it now stands."""
    hoped: dict[str, Decision] = {}
    for name, (data, forecasts) in json.loads(decisions).items():
        plan, own = FunctionPlan.from_data(data), [Forecast(tuple(group), *rest) for group, *rest in forecasts or ()]
        hoped[name] = Decision(plan) if forecasts is None else OnTrial(plan, forecasts=own)
    settled, applied = carry_out(tools, module := Module(decode(text), bitcode), hoped, plain)
    told = account.after_trials(told, account.rows(module, settled, applied.plan, applied.declined))
    return applied.object, {name: str(done) for name, done in applied.plan.functions.items()}, told
