"""The schedule model: for a Hexagon loop, the gain of each shape, and what each II adds to that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ccwrap.core import files
from ccwrap.hexagon.scheduling import Forecast
from ccwrap.hexagon.shapes import INTERVALS, SHAPES, Group
from ccwrap.predict import arrays, card, processor
from ccwrap.predict.arrays import Array
from ccwrap.predict.session import load
from ccwrap.program import reader, views
from ccwrap.program.module import Function
from ccwrap.program.syntax import SyntaxGraph
from ccwrap.speed.forecast import schema

GRAPHS = ("ir", "ast")
OUTPUTS = ("shapes", "intervals")
SCHEMA = files.digest(schema(GRAPHS), *map(str, (*SHAPES, *INTERVALS)))[:12]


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


def forecast(group: Group, offered: Sequence[int], outputs: Sequence[Array], count: int) -> Forecast:
    """`outputs` are by loop. Clang's own shape is always compiled, so it comes on top of the `count` others."""
    gains, added = (output[group[0]] for output in outputs)
    chosen = [*likeliest(gains, offered, count), 0]
    return Forecast(group, chosen, added[chosen].tolist())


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
        """For the loops that may gain, the most promising first."""
        outputs = self.outputs(function, major, tree)
        hopes = {group: outputs[0][group[0], list(own)].max() for group, own in offered.items()}
        worthy = sorted((group for group in hopes if hopes[group] > self.card.threshold), key=lambda g: -hopes[g])
        return [forecast(group, offered[group], outputs, count) for group in worthy]
