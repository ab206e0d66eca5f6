"""Rivals of the schedule model: networks of one task, and a GCN. Each is one network, trained on all the labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ccwrap.hexagon import schedules
from ccwrap.hexagon.shapes import SHAPES
from ccwrap.predict import arrays
from ccwrap.predict.arrays import Array
from ccwrap.program import reader, views
from ccwrap.program.module import Function
from ccwrap.train import embeddings
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.loops.network import Design
from ccwrap.train.schedules import labels, network
from ccwrap.train.schedules.examples import examples

MAJOR = 19
_EPOCHS = 3
Model = Callable[[Function], Sequence[Array]]  # the two heads' outputs


def _without_intervals(model: Model) -> Model:
    def outputs(function: Function) -> list[Array]:
        gains, added = model(function)
        return [gains, np.full_like(added, -np.inf)]

    return outputs


def rivals() -> dict[str, Model]:
    """None sees the AST, as a build does not."""
    found = list(examples(labels.read(labels.PATH), with_ast=False))
    known = embeddings.numbered(embeddings.tokens_of([each.views for each in found], schedules.GRAPHS))

    def trained(design: Design, *tasks: str) -> Model:
        model = Ensemble([network.fit(found, known, _EPOCHS, 0, design, tasks, with_ast=False)])

        def outputs(function: Function) -> list[Array]:
            seen = schedules.without_ast(views.of(function, reader.read(function), None))
            return [each[0] for each in model.outputs(arrays.inputs(seen, schedules.described(function, MAJOR), known))]

        return outputs

    shape, interval = (trained(network.GATED, task) for task in network.TASKS)

    def of_own_shape(function: Function) -> Array:
        return interval(function)[1][:, :1].repeat(len(SHAPES), 1)

    return {
        "One network for both": trained(network.GATED, *network.TASKS),
        "For shapes alone": _without_intervals(shape),
        "For the II alone": lambda function: [(added := of_own_shape(function)).max(2), added],
        "The two combined": lambda function: [shape(function)[0], of_own_shape(function)],
        "A GCN for both": trained(Design(schedules.GRAPHS, ("convolution",) * 4), *network.TASKS),
    }
