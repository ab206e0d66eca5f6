"""A speed-up with its uncertainty."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A geometric mean over code layouts, with its 95% confidence interval."""

    speedup: float
    low: float
    high: float

    @classmethod
    def of(cls, ratios: Sequence[float]) -> Estimate:
        """The interval is a seeded percentile bootstrap."""
        draw = random.Random(0).choices
        means = sorted(statistics.geometric_mean(draw(ratios, k=len(ratios))) for _ in range(1000))
        return cls(statistics.geometric_mean(ratios), means[25], means[-26])

    @classmethod
    def of_few(cls, ratios: Sequence[float]) -> Estimate:
        """By Student's t, since a bootstrap of five or ten ratios is too narrow to decide on."""
        logs = [math.log(ratio) for ratio in ratios]
        free = len(logs) - 1
        quantile = 1.96 + 2.372 / free + 2.823 / free**2 + 2.556 / free**3  # Cornish and Fisher's series
        mean, reach = statistics.fmean(logs), quantile * statistics.stdev(logs) / math.sqrt(len(logs))
        return cls(math.exp(mean), math.exp(mean - reach), math.exp(mean + reach))

    def __str__(self) -> str:
        return f"{self.speedup:.2f}x (95% interval {self.low:.2f} to {self.high:.2f})"
