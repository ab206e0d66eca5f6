"""Score a way of choosing by what it would do to whole programs, from the samples of their hot functions."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence

from ccwrap.train.programs.labels import CONTROL, PLAIN, Function, Label

Policy = Callable[[Label, Function], str]  # gives a choice
LONE_COPY = "clone avx2"


def essence(plan: str) -> str:
    """Without alignment, and without what only a processor that lacks AVX2 could tell."""
    return "; ".join(part.removesuffix("-alone") for part in plan.split("; ") if not part.startswith("align"))


def samples(function: Function) -> dict[str, float]:
    """By choice. Those that came to the same plan share their mean."""
    alike = defaultdict(set)
    for trial in function.trials.values():
        alike[essence(trial.plan)].add(trial.samples)
    return {choice: statistics.fmean(alike[essence(trial.plan)]) for choice, trial in function.trials.items()}


def whole(label: Label) -> float:
    return (label.samples[PLAIN] + label.samples[CONTROL]) / 2


def speedup(label: Label, policy: Policy) -> float:
    """Estimated: each function takes the time that it took under its choice, and the rest stays."""
    saved = sum((own := samples(each))[PLAIN] - own[policy(label, each)] for each in label.functions)
    return whole(label) / (whole(label) - saved)


def score(labels: Sequence[Label], policy: Policy) -> dict[str, float]:
    """`code` is that of the hot functions, over clang's."""
    ratios = [speedup(label, policy) for label in labels]
    sizes = [(f.trials[policy(each, f)].bytes, f.trials[PLAIN].bytes) for each in labels for f in each.functions]
    ours, plain = map(sum, zip(*sizes, strict=True))
    found = {"speedup": statistics.geometric_mean(ratios), "worst": min(ratios), "code": ours / plain}
    return {name: round(value, 3) for name, value in found.items()}
