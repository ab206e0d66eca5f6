"""Decide on the winner by fresh runs over shuffled code layouts, beside an identical-code control."""

from __future__ import annotations

from dataclasses import dataclass, field

from ccwrap.measure.estimate import Estimate
from ccwrap.tune.bench import Bench
from ccwrap.tune.duel import MIN_LAYOUTS
from ccwrap.tune.trial import PASSED, Candidate, Order, Trial
from ccwrap.tune.trials import Trials

WORTHWHILE = 1.005


@dataclass
class Verdict:
    refusal: str = ""  # why the winner is not kept
    estimates: dict[str, Estimate] = field(default_factory=dict)  # the gain, and the comparisons beside it
    layouts: int = 0
    size: int = 0  # of the binaries, for the size objective


def fewer(layouts: int) -> int:
    """For the comparisons beside the main one."""
    return max(MIN_LAYOUTS, layouts // 3)


def _estimate(trial: Trial) -> Estimate:
    return Estimate.of_few(trial.ratios) if len(trial.ratios) > 1 else Estimate(*[trial.gain] * 3)


def confirm(trials: Trials, bench: Bench, winner: Candidate, layouts: int, has_profile: bool) -> Verdict:
    """Under a profile the bench has no build that is plain clang's."""
    for_size = bench.for_size
    others = fewer(layouts)
    orders = {"gain": Order("confirm", winner, pairs=layouts, decisive=True)}
    if not for_size:
        orders["control"] = Order("control", {}, pairs=others, decisive=True, is_control=True)
    if bench.second:
        orders["second input"] = Order("second", winner, pairs=others, decisive=True, second_input=True)
    if bench.twins:  # two runs that share a core also share its caches
        orders["each run alone"] = Order("alone", winner, pairs=others, decisive=True, alone=True)
    if not has_profile and bench.variants.make({}).identity != bench.variants.make(None).identity:
        orders["over clang"] = Order("clang", winner, None, others, decisive=True)
    verdict = Verdict(layouts=layouts)
    for name, result in zip(orders, trials.all(list(orders.values())), strict=True):
        assert result
        if result.verdict != PASSED:
            return Verdict(f"the winner was rejected at the last check ({result.verdict}): {result.detail}")
        verdict.estimates[name], verdict.size = _estimate(result), verdict.size or result.size
    gain, second = verdict.estimates["gain"], verdict.estimates.get("second input")
    if gain.low <= 1 or (gain.speedup < WORTHWHILE and not for_size):
        verdict.refusal = "the best plans found did not stand out from the build as it is"
    elif second and second.high < 1:
        verdict.refusal = "the best plans found make the second input worse"
    elif verdict.estimates.get("each run alone", gain).high < 1:
        verdict.refusal = "the best plans found lose when each run has the core to itself"
    return verdict
