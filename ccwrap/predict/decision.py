"""What is decided for a function, and how the model's menus become plans once the plugin has been asked."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ccwrap.plan import FunctionPlan, Plan
from ccwrap.predict import scheduling, shapes
from ccwrap.predict.menu import Menu
from ccwrap.predict.scheduling import Forecast
from ccwrap.program.module import Module
from ccwrap.transform import clone, jam
from ccwrap.transform.apply import Applied, apply
from ccwrap.transform.tools import Tools

if TYPE_CHECKING:
    from ccwrap.program.hexagon.estimate import Estimate

MAX_TILED_NESTS = 12  # per file and by the model, since each takes Polly up to a second or two
MAX_TRIAL_SIZE = 20_000  # instructions, once unrolled, in all the copies that are tried for one file
NO_GAIN = "the model predicts no safe gain"


@dataclass(frozen=True)
class Decision:
    plan: FunctionPlan = field(default_factory=FunctionPlan)
    origin: str = ""  # lock, cache, model or settings
    gain: float | None = None  # the speed-up that the model predicts
    reason: str = ""  # why there is no plan, or only a part of one
    menu: Menu | None = None  # while it has one, the plan is only the best that may be possible
    forecasts: Sequence[Forecast] = ()  # for Hexagon, whose plan is found by trials
    is_checked: bool = False  # the plan stands only if its code is estimated to be no slower than clang's

    def to_data(self) -> dict[str, Any]:
        rest = {"menu": self.menu and self.menu.to_data(), "forecasts": self.forecasts, "checked": self.is_checked}
        return self.plan.to_data() | {key: value for key, value in rest.items() if value}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Decision:
        menu, is_checked = data.pop("menu", None), data.pop("checked", False)
        forecasts = [Forecast(tuple(group), *rest) for group, *rest in data.pop("forecasts", ())]
        plan = FunctionPlan.from_data(data)
        return cls(plan, menu=menu and Menu.from_data(menu), forecasts=forecasts, is_checked=is_checked)


def _affordable(module: Module, decisions: Mapping[str, Decision]) -> dict[str, list[Forecast]]:
    """Each trial is a copy of its function. Every function's most promising loop goes before any one's second."""
    found: dict[str, list[Forecast]] = {name: [] for name, decision in decisions.items() if decision.forecasts}
    queue = [(rank, name, each) for name in found for rank, each in enumerate(decisions[name].forecasts)]
    left = MAX_TRIAL_SIZE
    for _, name, forecast in sorted(queue, key=lambda entry: entry[0]):
        size = sum(shapes.size(module.functions[name], forecast.group, shape) for shape in forecast.shapes)
        if size <= left:
            found[name].append(forecast)
            left -= size
    return found


def _scheduled(tools: Tools, module: Module, decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    forecasts = _affordable(module, decisions)
    if not forecasts or tools.job.lto:
        return dict.fromkeys(forecasts, Decision(reason="under -flto the linker makes the code, so none can be tried"))
    from ccwrap.transform import trials

    tables, found = scheduling.tried(partial(trials.try_out, tools, module), forecasts), {}
    for name, own in forecasts.items():
        plan, gain = scheduling.best(tables, name)
        if plan:
            found[name] = Decision(plan, decisions[name].origin, math.exp(gain), is_checked=True)
        elif own:
            found[name] = Decision(origin=decisions[name].origin, reason=scheduling.NO_GAIN)
        else:
            found[name] = Decision(reason="the file has more loops than a compile has time to try")
    return found


def settle(tools: Tools, module: Module, decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    """Ask the plugin which jams are legal, and take the best of each menu that can be carried out."""
    menus = {name: decision.menu for name, decision in decisions.items() if decision.menu}
    answers = jam.survey(tools, module, {(name, *kind) for name, menu in menus.items() for kind in menu.jams})
    settled, tiled = dict(decisions) | _scheduled(tools, module, decisions), 0
    for name, menu in menus.items():
        hoped = decisions[name].plan
        if hoped.reassociate:  # two copies would add in two orders, and the result depend on the processor
            menu = menu.without_clones()
        refused = {kind for kind in menu.jams if answers[(name, *kind)] != jam.DONE}
        reasons = [
            f"loop {n}: {asked}: {answers[name, n, asked.vector]}"
            for n, asked in hoped.jams.items()
            if (n, asked.vector) in refused
        ]
        plan, gain = menu.choose(refused, tiled < MAX_TILED_NESTS)
        if plan.clone and (reason := clone.build_refusal(tools, module.functions[name])):
            plan, gain = menu.without_clones().choose(refused, tiled < MAX_TILED_NESTS)
            reasons.append(f"clone: {reason}")
        tiled += len(plan.nests)
        reason = "; ".join(filter(None, [decisions[name].reason, *reasons])) or ("" if plan else NO_GAIN)
        final = replace(plan, reassociate=hoped.reassociate)
        settled[name] = Decision(final, decisions[name].origin, gain if plan else None, reason)
    return settled


def _estimates(tools: Tools, module: Module, names: Sequence[str], content: bytes) -> dict[str, Estimate]:
    if tools.job.lto or not names:
        return {}
    from ccwrap.transform import trials

    return trials.of_object(tools, [module.functions[name] for name in names], content)


def _objection(ours: Estimate, plain: Estimate) -> str:
    if ours.is_no_worse(plain):
        return ""
    if failure := ours.failure or plain.failure:
        return f"its cycles cannot be estimated: {failure}"
    return "the plan's schedule is estimated to be slower than clang's"


def carry_out(
    tools: Tools, module: Module, hoped: Mapping[str, Decision], plain: bytes
) -> tuple[dict[str, Decision], Applied]:
    """Settle the decisions, apply them, and take back those that fail their check. `plain` is clang's object."""
    checked = [name for name, each in hoped.items() if each.is_checked and (each.plan or each.forecasts)]
    before = _estimates(tools, module, checked, plain)
    hopeless = {name: why for name, each in before.items() if (why := _objection(each, each))}
    hoped = {**hoped, **{name: Decision(origin=hoped[name].origin, reason=why) for name, why in hopeless.items()}}
    decisions = settle(tools, module, hoped)
    while True:
        applied = apply(tools, module, Plan({name: each.plan for name, each in decisions.items() if each.plan}))
        after = _estimates(tools, module, [name for name in applied.plan.functions if name in before], applied.object)
        unsure = {name: f"its results cannot be checked: {why}" for name, why in applied.unrehearsed.items()}
        objections = {name: _objection(each, before[name]) or unsure.get(name) for name, each in after.items()}
        if not (slower := {name: why for name, why in objections.items() if why}):
            return decisions, applied
        for name, why in slower.items():
            reasons = filter(None, [decisions[name].reason, *applied.declined.get(name, []), why])
            decisions[name] = Decision(origin=decisions[name].origin, reason="; ".join(reasons))
