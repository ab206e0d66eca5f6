"""Score a policy by the recorded speed-up of the trial that it would pick for each program."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ccwrap.predict.policy import SIZE_WEIGHTS, Policy, Prediction
from ccwrap.train.dataset import CHOICE_INDEX, Example
from ccwrap.train.labels import Trial

SLOW = 0.9
MAX_SLOW_SHARE = 0.01
# A plan costs a second back end, so a smaller predicted gain is never worth one.
MIN_THRESHOLD = 0.08


@dataclass(frozen=True)
class Score:
    speedup: float  # geometric mean over the programs, at the moderate and large sizes
    small_speedup: float
    planned: float  # share of the programs
    slow: float  # share of the programs that fell below SLOW
    worst: float


def _speedup(trial: Trial) -> float:
    return math.sqrt(trial.speedups[1] * trial.speedups[2])


def score(picks: list[Trial | None]) -> Score:
    ratios = [_speedup(trial) if trial else 1.0 for trial in picks]
    figures = (
        statistics.geometric_mean(ratios),
        statistics.geometric_mean(trial.speedups[0] if trial else 1.0 for trial in picks),
        statistics.mean(trial is not None for trial in picks),
        statistics.mean(ratio < SLOW for ratio in ratios),
        min(ratios),
    )
    return Score(*(round(figure, 3) for figure in figures))


def _best(example: Example, value: Callable[[Trial], float]) -> Trial | None:
    """The trial of the highest value, if that is positive."""
    best = max((trial for trial in example.label.trials if trial.applied), key=value, default=None)
    return best if best and value(best) > 0 else None


def _pick(policy: Policy, example: Example, prediction: Prediction) -> Trial | None:
    careful = policy.margins(prediction) + policy.threshold

    def value(trial: Trial) -> float:
        shares = prediction.share[trial.applied]
        gains = careful[trial.applied, CHOICE_INDEX[trial.choice]]
        return float(shares @ -np.expm1(-gains)) if shares @ gains > policy.threshold * shares.sum() else 0

    return _best(example, value)


def of_policy(policy: Policy, held_out: list[tuple[Example, Prediction]]) -> Score:
    return score([_pick(policy, *pair) for pair in held_out])


def of_hindsight(examples: list[Example]) -> Score:
    """The best trial of each program. Noise inflates it."""
    return score([_best(example, lambda trial: float(np.log(trial.speedups) @ SIZE_WEIGHTS)) for example in examples])


def calibrate(held_out: list[tuple[Example, Prediction]]) -> Policy:
    """The fastest policy among those that slow few programs, or else the one that slows the fewest."""
    grid = itertools.product((0.0, 0.25, 0.5, 0.75, 1.0, 1.5), (MIN_THRESHOLD, 0.12, 0.16, 0.24))
    scores = {policy: of_policy(policy, held_out) for policy in itertools.starmap(Policy, grid)}
    return min(scores, key=lambda policy: (max(scores[policy].slow, MAX_SLOW_SHARE), -scores[policy].speedup))
