"""The schedule model: for a Hexagon loop, the gain of each shape, and what each II adds to that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ccwrap.core import files
from ccwrap.hexagon.scheduling import LEAST_GAIN, Forecast
from ccwrap.hexagon.shapes import INTERVALS, SHAPES, Group
from ccwrap.predict import arrays, card, processor
from ccwrap.predict.arrays import Array
from ccwrap.predict.session import load
from ccwrap.program import reader, views
from ccwrap.program.module import Function
from ccwrap.program.syntax import SyntaxGraph
from ccwrap.speed import screen
from ccwrap.speed.forecast import schema

GRAPHS = ("ir", "ast")
OUTPUTS = ("shapes", "intervals")
SCHEMA = files.digest(schema(GRAPHS), *map(str, (*SHAPES, *INTERVALS)))[:12]
_PRICE, _DEAREST = 1 / 4000, 0.07  # the hope that a trial must have for each instruction of its copy, and at most
_HEAT_DOUBT = 2  # a loop's share of its function's time may be this many times the guess


def without_ast(seen: views.Views) -> views.Views:
    """The model is also trained with this in place of the AST, which costs a compile much to read."""
    loops = np.arange(len(seen.parents))
    members = np.stack([loops, 0 * loops], 1)
    blank = views.View(["none"], np.zeros((1, 0), np.float32), np.zeros((1, 3), np.int64), 0 * loops, members)
    return views.Views(seen.loops, seen.parents, seen.outside, {**seen.graphs, "ast": blank})


def described(function: Function, major: int) -> list[float]:
    return processor.describe(function, major, processor.USUAL_CACHES)


def likeliest(gains: Array, offered: Sequence[int], count: int) -> list[int]:
    """Only a trial shows whether arrays can be separated, so the last place goes to the kind that has none yet."""
    ranked = sorted((shape for shape in offered if shape), key=lambda shape: -gains[shape])
    kinds = {SHAPES[shape].separate for shape in ranked[: count - 1]}
    rest = sorted(ranked[count - 1 :], key=lambda shape: SHAPES[shape].separate in kinds and len(kinds) == 1)
    return ranked[: count - 1] + rest[:1]


def forecasts(
    function: Function, offered: Mapping[Group, Sequence[int]], outputs: Sequence[Array], count: int, least: float
) -> list[Forecast]:
    """For the loops that may gain `least` and the price of their trials. `outputs` are by loop.

    Each gets `count` shapes, and clang's own too if another II is predicted to improve that.
    """
    least += min(_DEAREST, function.size * _PRICE)
    found, whole = [], screen.heat(function, range(len(function.flow.loops)))
    for group, own in offered.items():
        gains, added = (output[group[0]] for output in outputs)
        chosen = likeliest(gains, own, count) + [0] * bool(added[0].max() > LEAST_GAIN)
        hope = float(gains[list(own)].max()) * min(1, _HEAT_DOUBT * screen.heat(function, group) / whole)
        found += [Forecast(group, chosen, added[chosen].tolist(), hope)] if chosen and hope > least else []
    return found


class ScheduleModel:
    def __init__(self, folder: str) -> None:
        self.card, self._session = load(folder, card.NAME_OF_SCHEDULES, SCHEMA)
        self._vocabularies = {view: arrays.vocabulary(tokens) for view, tokens in self.card.vocabularies.items()}

    def outputs(self, function: Function, major: int, tree: SyntaxGraph | None) -> list[Array]:
        """The members' mean, rounded so that the last bits of this CPU's kernels are unlikely to tip a decision."""
        seen = views.of(function, reader.read(function), tree)
        given = arrays.inputs(seen if tree else without_ast(seen), described(function, major), self._vocabularies)
        return [output.mean(0).astype(float).round(4) for output in self._session.run(None, given)]

    def forecasts(
        self,
        function: Function,
        major: int,
        tree: SyntaxGraph | None,
        offered: Mapping[Group, Sequence[int]],
        count: int,
    ) -> list[Forecast]:
        return forecasts(function, offered, self.outputs(function, major, tree), count, self.card.threshold)
