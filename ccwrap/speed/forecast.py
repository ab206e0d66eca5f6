"""What the loop network predicts for a function."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ccwrap.core import files
from ccwrap.predict import processor
from ccwrap.predict.arrays import Array
from ccwrap.program import views
from ccwrap.program.views import Views
from ccwrap.speed import choices
from ccwrap.speed.measured import Measured

OUTPUTS = ("gain", "spread", "chance", "code", "count", "cost")
CODE_UNIT = 1000  # bytes
# The size is unknown at compile time. Most time is spent at the larger ones.
SIZE_WEIGHTS = np.array([0.15, 0.45, 0.4], np.float32)
_TRUST = 0.8  # in a profile's sizes, since other inputs have others


@dataclass(frozen=True)
class Forecast:
    """The options are `choices.OPTIONS`. One for the whole function is predicted for each loop's own blocks."""

    gain: Array  # loop, option, with a clone or not, size: the logarithm of the loop's speed-up
    spread: Array  # the same shape: how far the gain's 10th percentile lies below it
    chance: Array  # loop, option: that it can be carried out
    code: Array  # loop, option: the bytes that it adds; for no plan, the bytes of the loop's own blocks
    own: Array  # loop: the share of the function's time that its own blocks take
    parents: list[int]
    outside: int  # instructions in no loop
    sizes: Array | None = None  # loop, size: its weight, where a profile tells
    rank: int = 0  # likewise; see `Measured`

    def knowing(self, measured: Measured) -> Forecast:
        sizes = _TRUST * np.array(measured.sizes, np.float32) + (1 - _TRUST) * SIZE_WEIGHTS
        return replace(self, own=np.array(measured.own, np.float32), sizes=sizes, rank=measured.rank)

    def over_sizes(self, values: Array) -> Array:
        """The weighted mean of an array that is shaped like `gain`."""
        return values @ SIZE_WEIGHTS if self.sizes is None else (values * self.sizes[:, None, None]).sum(-1)

    @cached_property
    def holds(self) -> Array:
        return holds(self.parents)

    @cached_property
    def share(self) -> Array:
        """Per loop, with its inner loops."""
        return self.holds @ self.own


def holds(parents: list[int]) -> Array:
    """Entry (a, b) is 1 when loop b is a or stands in a."""
    matrix = np.zeros((len(parents), len(parents)), np.float32)
    for inner in range(len(parents)):
        outer = inner
        while outer >= 0:
            matrix[outer, inner], outer = 1, parents[outer]
    return matrix


def schema(graphs: Collection[str]) -> str:
    parts = [views.SCHEMA, *map(str, choices.OPTIONS), *choices.SIZES, *processor.NAMES, *OUTPUTS]
    if "ast" in graphs:
        from ccwrap.program import syntax

        parts.append(syntax.SCHEMA)
    return files.digest(*parts)[:12]


def combine(outputs: Sequence[Array], seen: Views) -> Forecast:
    """Average the ensemble's members, which are the outputs' first axis. Their disagreement is risk."""
    gain, spread, chance, code, count, cost = outputs
    heat = (count + cost).mean(0)
    weight = np.exp(heat - heat.max())
    likely = 0.5 + 0.5 * np.tanh(chance / 2)
    risk = spread.mean(0) + gain.std(0)
    return Forecast(
        gain.mean(0), risk, likely.mean(0), CODE_UNIT * code.mean(0), weight / weight.sum(), seen.parents, seen.outside
    )
