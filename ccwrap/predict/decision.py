"""What is decided for a function, and how the model's menus become plans once the plugin has been asked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ccwrap.plan import FunctionPlan
from ccwrap.predict.menu import Menu
from ccwrap.program.module import Module
from ccwrap.transform import clone, jam
from ccwrap.transform.tools import Tools

MAX_TILED_NESTS = 12  # per file and by the model, since each takes Polly up to a second or two
NO_GAIN = "the model predicts no safe gain"


@dataclass(frozen=True)
class Decision:
    plan: FunctionPlan = field(default_factory=FunctionPlan)
    origin: str = ""  # lock, cache, model or settings
    gain: float | None = None  # the speed-up that the model predicts
    reason: str = ""  # why there is no plan, or only a part of one
    menu: Menu | None = None  # while it has one, the plan is only the best that may be possible

    def to_data(self) -> dict[str, Any]:
        return self.plan.to_data() | ({"menu": self.menu.to_data()} if self.menu else {})

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Decision:
        menu = data.pop("menu", None)
        return cls(FunctionPlan.from_data(data), menu=menu and Menu.from_data(menu))


def settle(tools: Tools, module: Module, decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    """Ask the plugin which jams are legal, and take the best of each menu that can be carried out."""
    menus = {name: decision.menu for name, decision in decisions.items() if decision.menu}
    answers = jam.survey(tools, module, {(name, *kind) for name, menu in menus.items() for kind in menu.jams})
    settled, tiled = dict(decisions), 0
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
