"""One comparison of two builds: what is asked, and what came of it."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ccwrap.core.plan import FunctionPlan

# Plans by target number. Every other function gets what the user's build gives it today.
Candidate = Mapping[int, FunctionPlan]
PASSED = "passed"
UNBUILT = "failed compile"
LOST = "lost"  # with its workers
REPEAT = "repeat"  # the same binary as in an earlier trial, and not run


def to_data(candidate: Candidate) -> dict[str, dict[str, Any]]:
    return {str(number): plan.to_data() for number, plan in sorted(candidate.items())}


def standard_error(ratios: Sequence[float], noise: float) -> float:
    """Of the mean log ratio. Their own scatter, which shows what layout does, is pooled with identical code's."""
    if len(ratios) < 2:
        return 2 * noise
    squares = len(ratios) * statistics.pvariance(list(map(math.log, ratios)))
    return math.sqrt((2 * noise**2 + squares) / (len(ratios) + 1) / len(ratios))


@dataclass(frozen=True)
class Order:
    purpose: str  # trials of different purposes never share timings, since a winner's first ones flatter it
    candidate: Candidate
    baseline: Candidate | None = field(default_factory=dict)  # None is plain clang
    pairs: int = 1
    bar: float = 0  # the runs stop once the candidate is clearly below this ratio
    decisive: bool = False  # each pair has two fresh layouts, and in a row it runs in both orders
    alone: bool = False  # the two sides run in a row, even where they could share a core
    second_input: bool = False
    is_control: bool = False  # timed although both sides are the same
    known: frozenset[str] = frozenset()  # binaries that need no run


@dataclass(frozen=True)
class Trial:
    verdict: str  # one of the above, or crash, hang or wrong output
    binary: str = ""  # a hash of the candidate's objects
    applied: dict[str, dict[str, Any]] = field(default_factory=dict)  # what was carried out of the candidate
    ratios: list[float] = field(default_factory=list)  # per pair, the baseline's cost over the candidate's
    size: int = 0  # bytes: of the tuned objects, or for the size objective of the binaries
    identical: bool = False  # to its baseline, and so not timed
    seconds: float = 0  # that the trial took
    detail: str = ""
    evidence: dict[str, bytes] = field(default_factory=dict)  # files for a reproducer

    @property
    def plans(self) -> dict[int, FunctionPlan]:
        return {int(number): FunctionPlan.from_data(data) for number, data in self.applied.items()}

    @property
    def gain(self) -> float:
        """The ratios' geometric mean without the wildest fifth at each end; 0 for a rejected trial."""
        if self.verdict != PASSED:
            return 0
        logs, cut = sorted(map(math.log, self.ratios)), len(self.ratios) // 5
        return math.exp(statistics.fmean(logs[cut : len(logs) - cut])) if logs else 1

    def careful_gain(self, noise: float) -> float:
        """Less one standard error."""
        return self.gain * math.exp(-standard_error(self.ratios, noise))
