"""What is decided for a function, and how the model's menus become plans once the plugin has been asked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ccwrap.plan import FunctionPlan
from ccwrap.predict import widening
from ccwrap.predict.menu import Menu
from ccwrap.predict.scheduling import Forecast
from ccwrap.transform.orders import Kind, Workshop

MAX_TILED_NESTS = 12  # per file and by the model, since each takes Polly up to a second or two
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
    may_widen: bool = False  # LLVM is still to be asked what a wide copy would change

    def to_data(self) -> dict[str, Any]:
        """Of one that is settled."""
        rest = {"forecasts": self.forecasts, "checked": self.is_checked}
        return self.plan.to_data() | {key: value for key, value in rest.items() if value}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Decision:
        is_checked = data.pop("checked", False)
        forecasts = [Forecast(tuple(group), *rest) for group, *rest in data.pop("forecasts", ())]
        return cls(FunctionPlan.from_data(data), forecasts=forecasts, is_checked=is_checked)


class _Chooser:
    """One function's menu, from which the plugin's refusals are struck out until the best plan left is legal."""

    def __init__(self, menu: Menu) -> None:
        self.menu = menu
        self.answers: dict[Kind, str] = {}
        self.reasons: list[str] = []
        self.is_surveyed = False

    def best(self, can_tile: bool = True) -> tuple[FunctionPlan, float]:
        return self.menu.choose({kind for kind, why in self.answers.items() if why}, can_tile)

    @property
    def questions(self) -> list[Kind] | None:
        """None once its best plan is known to be legal."""
        plan, _ = self.best()
        open_ones = [kind for n, jam in plan.jams.items() if (kind := (n, jam.vector)) not in self.answers]
        return open_ones if open_ones or (plan and not self.is_surveyed) else None


def _survey(workshop: Workshop, choosers: Mapping[str, _Chooser]) -> None:
    while asked := {name: kinds for name, each in choosers.items() if (kinds := each.questions) is not None}:
        for name, survey in workshop.survey(asked).items():
            chooser = choosers[name]
            hoped, _ = chooser.best()
            if not (chooser.reasons or chooser.is_surveyed):
                refused = {**survey.kept, **{number: why for (number, _), why in survey.jams.items() if why}}
                parts = {**dict.fromkeys(hoped.nests, hoped.tiling), **hoped.jams, **hoped.loops}
                chooser.reasons = [f"loop {n}: {part}: {refused[n]}" for n, part in parts.items() if n in refused]
                chooser.reasons += [f"clone: {survey.clone}"] * bool(hoped.clone and survey.clone)
            chooser.answers |= survey.jams
            chooser.menu = chooser.menu.without(survey.kept, clones=bool(survey.clone))
            chooser.is_surveyed = True


def settle(workshop: Workshop, decisions: Mapping[str, Decision], gains: widening.Gains) -> dict[str, Decision]:
    """Take the best of each menu that the plugin can carry out, and add the wide copies that pay."""
    choosers = {name: _Chooser(decision.menu) for name, decision in decisions.items() if decision.menu}
    _survey(workshop, choosers)
    copied = [name for name, each in choosers.items() if each.best()[0].clone]
    wide = widening.choose(
        workshop, [n for n, d in decisions.items() if d.may_widen and n not in copied], copied, gains
    )
    for name in choosers.keys() & wide.keys():
        if not isinstance(wide[name], str):
            choosers[name].menu = choosers[name].menu.with_clone_paid_for()
    _survey(workshop, choosers)
    settled, tiled = dict(decisions), 0
    for name, hoped in decisions.items():
        if name not in choosers and name not in wide:
            continue
        plan, gain, reasons = hoped.plan, hoped.gain, [hoped.reason]
        if chooser := choosers.get(name):
            chosen, gain = chooser.best(tiled < MAX_TILED_NESTS)
            plan, reasons = replace(chosen, reassociate=plan.reassociate), reasons + chooser.reasons
            tiled += len(plan.nests)
        origin, verdict = hoped.origin, wide.get(name, "")
        if not (isinstance(verdict, str) or plan.clone):
            plan = FunctionPlan(
                passes=plan.passes, reassociate=plan.reassociate, clone="avx2-alone" if plan.passes else "avx2"
            )
            gain, origin = verdict, origin or "model"
        elif not plan and verdict:
            reasons.append(f"clone: {verdict}")
        reason = "; ".join(filter(None, reasons)) or ("" if plan else NO_GAIN)
        settled[name] = Decision(plan, origin, gain if plan else None, reason)
    return settled
