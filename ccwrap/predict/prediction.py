"""What a model predicts for the loops' choices alone, with no wide copy or other plan for the function."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
# The size is unknown at compile time. Most time is spent at the larger ones.
SIZE_WEIGHTS = np.array([0.15, 0.45, 0.4], np.float32)


@dataclass(frozen=True)
class Prediction:
    gain: Array  # loop, choice, size: the logarithm of the loop's speed-up
    spread: Array  # the same shape: how far the gain's 10th percentile lies below it
    chance: Array  # loop, choice: that the choice will be carried out
    share: Array  # loop: its share of the function's time, inner loops included
