"""The one place where a function's plan is chosen: the best of its proposal that the plugin can carry out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ccwrap.core.plan import FunctionPlan
from ccwrap.predict.decision import NO_GAIN, Decision
from ccwrap.speed import padding, rewrites, widening
from ccwrap.speed.orders import Attempt, Kind, Survey, Workshop
from ccwrap.speed.proposal import Proposal

MAX_TILED_NESTS = 12  # per file and by the model, since each takes Polly up to a second or two


class _Chooser:
    """One function's proposal, from which the plugin's refusals are struck out until the best plan left is legal."""

    def __init__(self, proposal: Proposal) -> None:
        self.proposal, self.menu = proposal, proposal.menu
        self.answers: dict[Kind, str] = {}
        self.is_surveyed = False
        self.rewritten = FunctionPlan()  # the rewrites that a trial has kept
        self.wide: float | str = ""  # a wide copy's predicted speed-up, or why there is none
        is_hopeful = bool(self.best()[0])
        # A sequence never goes with a loop plan, since the two were not measured together.
        self.sequence = proposal.sequence() if proposal.sequence and not is_hopeful else (FunctionPlan(), 1.0)
        if self.sequence[0] or not (is_hopeful or (self.menu and self.menu.has_cloned)):
            self.menu = None
        self.reasons = [] if is_hopeful or self.sequence[0] else [proposal.reason]

    @property
    def is_open(self) -> bool:
        return bool(self.menu or self.sequence[0] or self.proposal.may_widen or self.proposal.reassociate)

    def best(self, can_tile: bool = True) -> tuple[FunctionPlan, float]:
        """Of the menu."""
        refused = {kind for kind, why in self.answers.items() if why}
        return self.menu.choose(refused, can_tile) if self.menu else (FunctionPlan(), 1.0)

    @property
    def questions(self) -> list[Kind] | None:
        """None once its best plan is known to be legal."""
        plan, _ = self.best()
        open_ones = [kind for n, jam in plan.jams.items() if (kind := (n, jam.vector)) not in self.answers]
        return open_ones if open_ones or (plan and not self.is_surveyed) else None

    def hear(self, survey: Survey) -> None:
        if not self.is_surveyed:
            hoped, _ = self.best()
            refused = {**survey.kept, **{number: why for (number, _), why in survey.jams.items() if why}}
            parts = {**dict.fromkeys(hoped.nests, hoped.tiling), **hoped.jams, **hoped.loops}
            self.reasons += [f"loop {n}: {part}: {refused[n]}" for n, part in parts.items() if n in refused]
            self.reasons += [f"clone: {survey.clone}"] * bool(hoped.clone and survey.clone)
        self.answers |= survey.jams
        self.menu = self.menu and self.menu.without(survey.kept, clones=bool(survey.clone))
        self.is_surveyed = True

    def hear_of_rewrites(self, attempt: Attempt) -> None:
        """A search gains nearly as much without AVX2, and so is no reason for a copy."""
        wants_copy = attempt.rewrites.keys() - {"search"} and not isinstance(attempt.wide, str)
        self.rewritten = FunctionPlan(**attempt.rewrites, clone="avx2-alone" if wants_copy else "")
        if self.rewritten:
            self.sequence = FunctionPlan(), 1.0
        if self.menu and wants_copy:
            self.menu = self.menu.with_clone_paid_for()

    def hear_of_copy(self, wide: float | str) -> None:
        self.wide = wide
        if self.menu and not isinstance(wide, str):
            self.menu = self.menu.with_clone_paid_for()

    def decision(self, can_tile: bool) -> Decision:
        (plan, gain), origin = self.best(can_tile) if self.menu else self.sequence, self.proposal.origin
        if not (isinstance(self.wide, str) or plan.clone):
            plan = FunctionPlan(passes=plan.passes, clone="avx2-alone" if plan.passes else "avx2")
            gain, origin = self.wide, origin or "model"
        if self.rewritten:
            clone = "avx2-alone" if plan.clone or self.rewritten.clone else ""
            plan = replace(replace(plan, **self.rewritten.whole_function()), clone=clone)
            origin = origin or "model"
        whole = replace(plan, reassociate=self.proposal.reassociate)
        reasons = [*self.reasons, f"clone: {self.wide}" if self.wide and not whole else ""]
        reason = "; ".join(filter(None, reasons)) or ("" if whole else NO_GAIN)
        return Decision(
            whole, "settings" if whole and not plan else origin, gain if plan and gain != 1 else None, reason
        )


def _survey(workshop: Workshop, choosers: Mapping[str, _Chooser]) -> None:
    while asked := {name: kinds for name, each in choosers.items() if (kinds := each.questions) is not None}:
        for name, survey in workshop.survey(asked).items():
            choosers[name].hear(survey)


def _hold(workshop: Workshop, choosers: Mapping[str, _Chooser], fixed: Mapping[str, FunctionPlan]) -> None:
    functions = workshop.module.functions
    padded = [name for name, plan in fixed.items() if plan.pad]
    padded += [name for name, each in choosers.items() if each.menu and padding.may_apply(functions[name])]
    if names := [*(name for name, plan in fixed.items() if plan), *choosers]:
        workshop.hold([*names, *padding.with_sharers(functions[name] for name in padded)])


def choose(
    proposals: Mapping[str, Proposal],
    fixed: Mapping[str, FunctionPlan],
    workshop: Workshop | None,
    gains: widening.Gains,
) -> dict[str, Decision]:
    """`fixed` are the plans of the module's other functions. Without a workshop, refusals come only when applying."""
    choosers = {name: _Chooser(proposal) for name, proposal in proposals.items()}
    if workshop:
        tried = {
            name: replace(plan, clone="avx2" * each.proposal.may_widen)
            for name, each in choosers.items()
            if (plan := rewrites.unasked(workshop.module.functions[name]))
        }
        _hold(workshop, asking := {n: each for n, each in choosers.items() if each.is_open or n in tried}, fixed)
        for name, attempt in (attempts := workshop.attempt(tried)).items():
            asking[name].hear_of_rewrites(attempt)
        _survey(workshop, asking)
        copied = [name for name, each in asking.items() if each.best()[0].clone or each.rewritten.clone]
        costs = {name: each.wide for name, each in attempts.items() if tuple(each.rewrites) != ("search",)}
        others = [name for name, each in asking.items() if each.proposal.may_widen and name not in copied]
        for name, wide in widening.choose(workshop, others, copied, costs, gains).items():
            asking[name].hear_of_copy(wide)
        _survey(workshop, asking)
    decisions, tiled = {}, 0
    for name, chooser in choosers.items():
        decisions[name] = chooser.decision(tiled < MAX_TILED_NESTS)
        tiled += len(decisions[name].plan.nests)
    return decisions
