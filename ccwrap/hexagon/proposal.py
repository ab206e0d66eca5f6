"""Which shapes and IIs are worth a trial on a function's loops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ccwrap.core import installation
from ccwrap.core.plan import FunctionPlan
from ccwrap.hexagon import shapes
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
    """Its plan stands only if its code is estimated to be no slower than clang's. With forecasts, trials find it."""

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
        if reason := screen.dismissal(function):
            return Decision(reason=reason)
        groups = shapes.groups(function)
        offered = {group: own for group in groups if (own := shapes.offered(function, group))}
        if not (offered and request.candidates):
            refusals = permitted(request, function, shapes.plan(sum(groups, ()), 1) or FunctionPlan())[1]
            otherwise = shapes.refusal(function) or ("`candidates` is 0" if groups else "no inner loop computes")
            return Decision(reason=next(iter(refusals), otherwise))
        tree = trees(function) if trees else None
        found = self.model.forecasts(function, request.major, tree, offered, 2 * request.candidates)
        return OnTrial(origin="model", reason="" if found else NO_GAIN, forecasts=found)
