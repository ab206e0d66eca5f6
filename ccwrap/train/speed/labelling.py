"""Time every sequence of the portfolio on one function after another."""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ccwrap.core.plan import FunctionPlan
from ccwrap.speed import legality
from ccwrap.train.loops.measuring import FAILURES, SAMPLE_SECONDS, SMALL_SIZES
from ccwrap.train.speed import labels, subjects
from ccwrap.train.speed.contest import Contest, Timing
from ccwrap.train.speed.labels import Label, Passes, Reading

WIN = 1.05
_ROUNDS = (3, 3, 2)
METHOD = (
    "A reading is the speed-up over plain clang in thread CPU time at a small, a moderate and a large size. Each "
    f"distinct object runs at four offsets in a cache line, for {_ROUNDS} rounds, paired with plain clang's at the "
    "same four, in one process; a speed-up is the geometric mean of the offsets' medians. Results are compared bit "
    f"for bit at every size. Code 0 is the control. Codes above {WIN} at the two larger sizes are linked and "
    "read again."
)


def _timings(label: Label, contest: Contest) -> list[Timing]:
    small = random.Random(f"speed {label.key}").randint(*SMALL_SIZES)
    return list(zip((small, *contest.subject.sizes), _ROUNDS, SAMPLE_SECONDS, strict=True))


def _by_code(timed: dict[int, Reading], count: int) -> list[Reading]:
    return [[float(f"{ratio:.4g}") for ratio in timed.get(code, [])] for code in range(count)] if timed else []


def measure(label: Label, sequences: Sequence[Passes]) -> Label:
    """Raises one of FAILURES if the function cannot be built or timed under plain clang."""
    compiled = label.compiled()
    label = replace(label, hash=compiled.function.hash)
    if not legality.admitted(compiled.function, FunctionPlan(passes=sequences[0]))[0]:
        return replace(label, codes=[None] * len(sequences))
    contest = Contest(compiled)
    codes, timings = [contest.code(sequence) for sequence in sequences], _timings(label, contest)
    if not any(codes):
        return replace(label, codes=codes)
    count = 1 + max(filter(None, codes))
    first = contest.time_sound(range(count), timings)
    wins = [code for code in first if code and labels.speedup([first[code]]) > WIN]
    second = contest.time([0, *wins], timings) if wins else {}
    return replace(
        label,
        codes=[code if code in first else None for code in codes],
        first=_by_code(first, count),
        second=_by_code(second, count),
        sizes=[contest.sizes.get(code, 0) for code in range(count)],
        changed=[index for index, code in enumerate(codes) if code and code not in first],
    )


def retime(label: Label, index: int, count: int) -> list[tuple[float, float]]:
    """Fresh readings of `label.ratios[index]`, each with its control. Raises OutputDiffers if the result changes."""
    contest = Contest(label.compiled())
    code = contest.code(labels.portfolio()[index]) or 0
    timings = [(size, 2 * rounds + 1, seconds) for size, rounds, seconds in _timings(label, contest)]
    readings = (contest.time(sorted({0, code}), timings) for _ in range(count))
    return [(labels.speedup([each[code]]), labels.speedup([each[0]])) for each in readings]


def label_more(path: Path, seconds: float) -> None:
    """Goes on where the last run stopped."""
    deadline = time.monotonic() + seconds
    sequences, done = labels.portfolio(path), {label.key for label in labels.attempted(path)}
    for label in (label for label in subjects.unmeasured(seed=0) if label.key not in done):
        if time.monotonic() > deadline:
            return
        try:
            label = measure(label, sequences)
        except FAILURES as error:
            print(f"{label.group} {label.name or label.seed}: {error!r:.600}", file=sys.stderr, flush=True)
            label = replace(label, failure=type(error).__name__)
        if label.changed:
            print(f"RESULT CHANGED by {label.changed}: {label.key}", file=sys.stderr, flush=True)
        labels.append(path, label)
