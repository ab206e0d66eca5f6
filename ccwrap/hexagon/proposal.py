"""Whether a function gets the rewrite, and which shapes and IIs are worth a trial on its loops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ccwrap.core import installation
from ccwrap.core.plan import FunctionPlan
from ccwrap.hexagon import fixed_point, shapes
from ccwrap.hexagon.scheduling import Forecast
from ccwrap.predict.decision import NO_GAIN, Decision
from ccwrap.predict.request import Request
from ccwrap.program.module import Function
from ccwrap.speed import screen
from ccwrap.speed.permission import permitted

if TYPE_CHECKING:
    from ccwrap.hexagon.schedules import ScheduleModel
    from ccwrap.program.trees import Trees


@dataclass(frozen=True)
class OnTrial(Decision):
    """Its plan stands only if it is rehearsed, and its hints are estimated to pay. With forecasts, trials add hints."""

    forecasts: Sequence[Forecast] = ()


class Scheduler:
    def __init__(self, models: str) -> None:
        self._models = models

    @cached_property
    def model(self) -> ScheduleModel:
        installation.limit_threads()
        from ccwrap.hexagon.schedules import ScheduleModel

        return ScheduleModel(self._models)

    def propose(self, request: Request, function: Function, trees: Trees | None) -> Decision:
        rewrite = permitted(request, function, fixed_point.fitting(function))[0]
        forecasts, reason = self._forecasts(request, function, trees)
        if not (rewrite or forecasts):
            return Decision(origin="model" * (reason == NO_GAIN), reason=reason)
        return OnTrial(rewrite, "model", reason=reason, forecasts=forecasts)

    def _forecasts(self, request: Request, function: Function, trees: Trees | None) -> tuple[list[Forecast], str]:
        """Or why there are none."""
        if reason := screen.dismissal(function):
            return [], reason
        groups = shapes.groups(function)
        offered = {group: own for group in groups if (own := shapes.offered(function, group))}
        if not (offered and request.candidates):
            refusals = permitted(request, function, shapes.plan(sum(groups, ()), 1) or FunctionPlan())[1]
            otherwise = shapes.refusal(function) or ("`candidates` is 0" if groups else "no inner loop computes")
            return [], next(iter(refusals), otherwise)
        tree = trees(function) if trees else None
        found = self.model.forecasts(function, request.major, tree, offered, 2 * request.candidates)
        return found, "" if found else NO_GAIN
