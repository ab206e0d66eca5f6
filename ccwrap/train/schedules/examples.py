"""Labels joined with the graphs of their loops."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ccwrap.core.errors import UserError
from ccwrap.hexagon import schedules
from ccwrap.hexagon.shapes import INTERVALS, SHAPES
from ccwrap.predict.arrays import Array
from ccwrap.program import reader, views
from ccwrap.train.schedules import generator, labels
from ccwrap.train.schedules.labels import Label

_WORST = -0.1  # how much worse than this a choice is does not matter


@dataclass(frozen=True, eq=False)
class Example:
    label: Label
    views: views.Views
    target: list[float]

    @cached_property
    def gains(self) -> Array:
        """By shape and interval; NaN where it was not tried. One that the check would refuse has less than none."""
        found = np.full((len(SHAPES), len(INTERVALS)), np.nan, np.float32)
        for shape, interval, *_ in self.label.trials:
            found[shape, interval] = _WORST
        estimates = self.label.estimates()
        for choice, estimate in estimates.items():
            most = math.inf if estimate.is_no_worse(estimates[0, 0]) else -0.01
            found[choice] = max(_WORST, min(most, estimate.gain(estimates[0, 0])))
        return found


def examples(found: Sequence[Label], with_ast: bool = True) -> Iterator[Example]:
    for seed, own in itertools.groupby(sorted(found, key=lambda label: label.seed), lambda label: label.seed):
        file = labels.compiled(seed)
        for label in own:
            function = file.module.functions[generator.name_of(label.family)]
            if function.hash != label.hash:
                raise UserError(f"{label.family} {seed}: this clang or generator gives other IR than was labelled")
            seen = views.of(function, reader.read(function), file.source.graph(function.name) if with_ast else None)
            seen = seen if with_ast else schedules.without_ast(seen)
            yield Example(label, seen, schedules.described(function, file.toolchain.major))
