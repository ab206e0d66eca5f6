"""The choices that are tried in place. Each gives a plan to every hot function of a module."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from ccwrap.core.plan import FunctionPlan, Hint, Jam
from ccwrap.core.store import Store
from ccwrap.predict.decision import Decision
from ccwrap.predict.request import Request
from ccwrap.program.module import Function
from ccwrap.speed import choice, choices, rewrites, screen
from ccwrap.speed.forecast import Forecast
from ccwrap.speed.models import Models
from ccwrap.speed.orders import Workshop
from ccwrap.speed.permission import permitted
from ccwrap.speed.pricing import Appraisal, Pricing
from ccwrap.speed.proposal import Proposer

COPY, REWRITES, PROPOSED, EAGER = "copy", "rewrites", "proposed", "eager"


class _Eager(Pricing):
    """The loop model's best guess, with no margin for risk, and code at its lowest price."""

    def appraise(self, forecast: Forecast) -> Appraisal:
        return super().appraise(replace(forecast, rank=3))


def _rewritten(function: Function) -> FunctionPlan:
    return replace(plan, clone="avx2-alone") if (plan := rewrites.unasked(function)) else FunctionPlan(clone="avx2")


def _for_loops(wanted: choices.Choice, around: bool) -> Callable[[Function], FunctionPlan]:
    """For each innermost loop, or else for the loop around it."""

    def plan(function: Function) -> FunctionPlan:
        inner = [loop for loop in function.flow.loops if not loop.children]
        loops = [loop.parent for loop in inner if loop.parent] if around else inner
        loops = [loop for loop in loops if not any(other is not loop and loop in other.nest for other in loops)]
        fit = [
            each for each in loops if screen.is_computation(function, each) and choices.offered(function, each, wanted)
        ]
        if not fit:
            return _rewritten(function)
        chosen = choices.plan_of({loop.number: wanted for loop in fit})
        return replace(_rewritten(function), jams=chosen.jams, loops=chosen.loops, clone="avx2-alone")

    return plan


def _with_selects(function: Function) -> FunctionPlan:
    if not (function.flow.loops and screen.may_get_conditions(function, "select")):
        return _rewritten(function)
    return replace(_rewritten(function), conditions="select", clone="avx2-alone")


FIXED: dict[str, Callable[[Function], FunctionPlan]] = {
    COPY: lambda _: FunctionPlan(clone="avx2"),
    REWRITES: _rewritten,
    "outer lanes": _for_loops(Jam(8, True), around=True),
    "inner lanes": _for_loops(Jam(8, True), around=False),
    "outer copies": _for_loops(Jam(4), around=True),
    "unroll": _for_loops(Hint(unroll=4), around=False),
    "selects": _with_selects,
}


class Choices:
    def __init__(self, models: str) -> None:
        self._models = {PROPOSED: Models(models), EAGER: Models(models)}
        self._models[EAGER].loops().pricing = _Eager(0, 0.03)

    def of(self, request: Request, workshop: Workshop, names: Collection[str]) -> dict[str, dict[str, Decision]]:
        """By choice and function."""
        functions = [workshop.module.functions[name] for name in names]
        found = {
            title: {each.name: Decision(permitted(request, each, plan(each))[0]) for each in functions}
            for title, plan in FIXED.items()
        }
        for title, models in self._models.items():
            proposer = Proposer(request, models, Store("", 0), "", None)
            proposals = {each.name: proposer.propose(each) for each in functions}
            found[title] = choice.choose(proposals, {}, workshop, models.wide.gains)
        return found
