"""Both kinds of label as one list: functions that were timed alone, and those that were sampled in their programs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ccwrap.speed.forecast import SIZE_WEIGHTS
from ccwrap.speed.orders import Costs
from ccwrap.train.programs import labels as program_labels
from ccwrap.train.programs import scoring
from ccwrap.train.programs.choices import COPY
from ccwrap.train.programs.labels import PLAIN
from ccwrap.train.wide import labels

GENERATED, REAL, IN_PLACE = "generated", "real", "in place"
_WEIGHTS = {GENERATED: 1, REAL: 3}
_MOST_SHARE = 0.2


class Example(NamedTuple):
    kind: str
    family: str
    name: str
    plain: Costs
    wide: Costs
    gain: float  # the logarithm of the speed-up
    weight: float


def alone(found: Iterable[labels.Label]) -> Iterator[Example]:
    for label in found:
        kind, gain = REAL if label.is_real else GENERATED, float(np.log(label.speedups) @ SIZE_WEIGHTS)
        yield Example(kind, label.family, label.subject, label.plain, label.wide, gain, _WEIGHTS[kind])


def in_place(found: Iterable[program_labels.Label], of_program: float) -> Iterator[Example]:
    """Each function gets a part of its program's weight, since a hotter one has more samples and matters more."""
    for label in found:
        for function in (each for each in label.functions if each.trials[COPY].costs):
            samples, costs = scoring.samples(function), [function.trials[each].costs for each in (PLAIN, COPY)]
            weight = of_program * min(samples[PLAIN] / scoring.whole(label), _MOST_SHARE)
            gain = math.log(samples[PLAIN] / max(samples[COPY], 1))
            yield Example(IN_PLACE, f"debian/{label.package}", function.name, costs[0], costs[1], gain, weight)
