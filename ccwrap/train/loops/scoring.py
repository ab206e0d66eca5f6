"""Score a way of choosing by the recorded speed-up of the build that it would pick for each function."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ccwrap.speed.forecast import SIZE_WEIGHTS, Forecast
from ccwrap.speed.menu import LEAST
from ccwrap.speed.pricing import Pricing
from ccwrap.train.loops.dataset import Build, Example

SLOW = 0.9
MAX_SLOW_SHARE = 0.03  # by noise and layout alone, 4% of the labels of unchanged code are below SLOW
# A plan costs a second back end, so a smaller predicted gain is never worth one.
MIN_THRESHOLD = 0.08
POLICIES = tuple(itertools.starmap(Pricing, itertools.product((0, 0.3, 0.6, 1, 1.5), (MIN_THRESHOLD, 0.14, 0.2, 0.3))))
_MOSTLY = 0.6
Picks = Sequence[Build | None]
Setting = TypeVar("Setting")


@dataclass(frozen=True)
class Score:
    speedup: float  # geometric mean over the functions, at the moderate and large sizes
    small_speedup: float
    planned: float  # share of the functions
    slow: float  # share of the functions that fell below SLOW
    worst: float


def speedup(build: Build | None) -> float:
    return math.sqrt(build.speedups[1] * build.speedups[2]) if build else 1.0


def gain(build: Build) -> float:
    """The logarithm of its speed-up, with the sizes weighed as the policy does."""
    return float(np.log(build.speedups) @ SIZE_WEIGHTS)


def score(picks: Picks) -> Score:
    ratios = list(map(speedup, picks))
    figures = (
        statistics.geometric_mean(ratios),
        statistics.geometric_mean(build.speedups[0] if build else 1.0 for build in picks),
        statistics.fmean(build is not None for build in picks),
        statistics.fmean(ratio < SLOW for ratio in ratios),
        min(ratios),
    )
    return Score(*(round(figure, 3) for figure in figures))


def apart(examples: Sequence[Example], picks: Picks) -> dict[str, Score]:
    """For the generated functions and for the real ones."""
    kinds = {"generated": False, "real": True}
    pairs = list(zip(examples, picks, strict=True))
    groups = {name: [build for example, build in pairs if example.is_real == real] for name, real in kinds.items()}
    return {name: score(group) for name, group in groups.items() if group}


def best(example: Example, values: Sequence[float], least: float = 0) -> Build | None:
    """The build of the highest value, if that is above `least`."""
    value, build = max(zip(values, example.builds, strict=True), key=lambda pair: pair[0], default=(least, None))
    return build if value > least else None


def pick(policy: Pricing, example: Example, forecast: Forecast) -> Build | None:
    """A build gives one option to several loops. It counts if the policy would, for most of their time."""
    prices, share = policy.appraise(forecast), forecast.share

    def worth(build: Build) -> float:
        at = build.option, int(build.cloned)
        if not build.loops:
            return float(prices.whole[at]) if prices.whole_passes[at] else 0
        offered = [loop for loop in build.loops if prices.loops_pass[(loop, *at)]]
        if not offered or sum(share[loop] for loop in offered) < _MOSTLY * sum(share[loop] for loop in build.loops):
            return 0
        return float(sum(prices.loops[(loop, *at)] for loop in offered) + prices.whole[0, at[1]])

    return best(example, list(map(worth, example.builds)), LEAST)


def by_policy(held_out: Sequence[tuple[Example, Forecast]]) -> dict[Pricing, Picks]:
    return {policy: [pick(policy, *pair) for pair in held_out] for policy in POLICIES}


def hindsight(example: Example) -> Build | None:
    """Noise inflates its score."""
    return best(example, list(map(gain, example.builds)))


def calibrate(picks: Mapping[Setting, Picks]) -> Setting:
    """The fastest setting among those that slow few functions, or else the one that slows the fewest."""
    scores = {setting: score(picked) for setting, picked in picks.items()}
    return min(scores, key=lambda setting: (max(scores[setting].slow, MAX_SLOW_SHARE), -scores[setting].speedup))
