"""Convergence over seeds, and the statistics that compare two searches."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from scipy.stats import mannwhitneyu

from benchmarks.searches.case import Case
from ccwrap.search.problem import Search, run

Method = Callable[..., Search]  # of a space, starts and a seed


@dataclass(frozen=True)
class Curves:
    by_seed: list[list[float]]  # the best objective so far, after each trial

    @classmethod
    def of(cls, method: Method, case: Case, seeds: Iterable[int], trials: int) -> Curves:
        """A search that ends early keeps its last result."""
        by_seed = []
        for seed in seeds:
            tried = run(method(case.space, case.starts, seed), case.evaluate, trials)
            best = list(itertools.accumulate((costs[0] for costs in tried.values()), min))
            by_seed.append(best + best[-1:] * (trials - len(best)))
        return cls(by_seed)

    @property
    def median(self) -> list[float]:
        return [statistics.median(column) for column in zip(*self.by_seed, strict=True)]

    def at(self, trials: int) -> list[float]:
        return [curve[trials - 1] for curve in self.by_seed]

    def trials_to(self, result: float) -> float:
        return next((trial for trial, best in enumerate(self.median, 1) if best <= result), math.inf)


def race(ours: Curves, baseline: Curves) -> tuple[float, float]:
    """The trials that each needs to reach the baseline's final result.

    The baseline's are counted to its last improvement, which is stricter than its whole budget.
    """
    final = baseline.median[-1]
    return ours.trials_to(final), baseline.trials_to(final)


def rank_sum(ours: list[float], baseline: list[float]) -> tuple[float, float]:
    """The two-sided p, and Vargha and Delaney's A12: the chance that ours is lower, a tie counting half."""
    if len({*ours, *baseline}) == 1:
        return 1.0, 0.5
    test = mannwhitneyu(baseline, ours)
    return float(test.pvalue), float(test.statistic) / (len(ours) * len(baseline))
