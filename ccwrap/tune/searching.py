"""Share the search's time among the functions, in proportion to what each could still give."""

from __future__ import annotations

from collections.abc import Callable

from ccwrap.core.plan import FunctionPlan
from ccwrap.search.problem import advance
from ccwrap.tune.strategy import Strategy
from ccwrap.tune.trial import Order, Trial
from ccwrap.tune.trials import Trials


def saving(gain: float) -> float:
    return 1 - 1 / gain


class _Lane:
    """One function's strategy, and the generation that it is waiting on."""

    def __init__(self, strategy: Strategy, share: float, seed: int) -> None:
        self.strategy, self.share = strategy, share
        self.seconds = 0.0
        self._steps = strategy.steps(seed)
        self._begin(next(self._steps, []))

    def _begin(self, plans: list[FunctionPlan]) -> None:
        self.plans, self.waiting = plans, list(range(len(plans)))
        self._results: dict[int, Trial] = {}

    @property
    def priority(self) -> tuple[float, float]:
        """Least first. The power favours large shares, in which a change stands out of the noise."""
        left = max(self.share - saving(self.strategy.bar), self.share / 3)
        return (self.seconds + 0.3) / left**1.5, -self.share

    def take(self, index: int, trial: Trial) -> None:
        self.seconds += trial.seconds
        self._results[index] = trial
        self.strategy.note(self.plans[index], trial)
        if len(self._results) == len(self.plans):
            self._begin(advance(self._steps, [self._results[i] for i in range(len(self.plans))]))


def search(strategies: list[Strategy], trials: Trials, pairs: int, seed: int, may_start: Callable[[], bool]) -> None:
    """Trials that the history holds cost nothing, so a search retraces them all even with no time left."""
    lanes = [_Lane(each, each.variants.targets[each.number].share, seed) for each in strategies]

    def order(lane: _Lane, index: int) -> Order:
        own = lane.strategy
        return Order("search", {**own.start, own.number: lane.plans[index]}, own.start, pairs, own.bar)

    def retrace(lane: _Lane) -> None:
        while known := next(((i, t) for i in lane.waiting if (t := trials.recall(order(lane, i)))), None):
            lane.waiting.remove(known[0])
            lane.take(*known)

    for lane in lanes:
        retrace(lane)
    while True:
        ready = [lane for lane in lanes if lane.waiting]
        if ready and may_start() and trials.pool.has_room:
            lane = min(ready, key=lambda lane: lane.priority)
            index = lane.waiting.pop(0)
            trials.submit((lane, index), order(lane, index))
        elif trials.pool.busy:
            (lane, index), result = trials.finished()
            lane.take(index, result)
            retrace(lane)
        else:
            return
