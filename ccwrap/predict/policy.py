"""Predictions for the loops' choices alone, and the plan that they give. Builds go by `pricing` instead."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccwrap.plan import Tiling
from ccwrap.predict.choices import CHOICES, TILINGS, Choice
from ccwrap.program.flow import Loop

Array = NDArray[np.float32]
# The size is unknown at compile time. Most time is spent at the larger ones.
SIZE_WEIGHTS = np.array([0.15, 0.45, 0.4], np.float32)
# Below this chance, trying is not worth a run of Polly. The plugin refuses quickly, so it is always asked.
_MIN_CHANCE = np.array([0.25 * (choice in TILINGS) for choice in CHOICES], np.float32)


@dataclass(frozen=True)
class Prediction:
    gain: Array  # loop, choice, size: the logarithm of the loop's speed-up
    spread: Array  # the same shape: how far the gain's 10th percentile lies below it
    chance: Array  # loop, choice: that the choice will be carried out
    share: Array  # loop: its share of the function's time, inner loops included


@dataclass(frozen=True)
class Policy:
    caution: float  # how much of the spread is taken off a gain
    threshold: float  # what must be left of it

    def margins(self, prediction: Prediction) -> Array:
        """By loop and choice; the choice is acceptable when this is positive."""
        careful: Array = (prediction.gain - self.caution * prediction.spread) @ SIZE_WEIGHTS
        return np.where(prediction.chance < _MIN_CHANCE, -1, careful - self.threshold)

    def choose(
        self, loops: list[Loop], prediction: Prediction, allowed: Callable[[Loop, Choice], bool]
    ) -> tuple[dict[int, Choice], float]:
        """A choice for some of the loops, no two in one nest, and the function's predicted speed-up."""
        margins = self.margins(prediction)
        saving = prediction.chance * prediction.share[:, None] * -np.expm1(-(margins + self.threshold))
        options = {
            loop: [i for i, choice in enumerate(CHOICES) if margins[loop.number, i] > 0 and allowed(loop, choice)]
            for loop in loops
        }

        def best(among: list[Loop], tiling: Tiling) -> dict[int, int]:
            picked: dict[int, int] = {}
            for loop in among:
                own = [{loop.number: i} for i in options[loop] if CHOICES[i] == tiling or CHOICES[i] not in TILINGS]
                picked |= max([best(loop.children, tiling), *own], key=saved)
            return picked

        def saved(picked: dict[int, int]) -> float:
            return float(sum(saving[pair] for pair in picked.items()))

        # A function has one tiling, so each is tried in turn.
        picked = max((best([loop for loop in loops if not loop.parent], tiling) for tiling in TILINGS), key=saved)
        expected = prediction.gain @ SIZE_WEIGHTS
        time = 1 + sum(prediction.share[n] * math.expm1(-expected[n, i]) for n, i in picked.items())
        return {number: CHOICES[i] for number, i in picked.items()}, round(1 / float(time), 2)
