"""Run a model of format 1. It reads the plain IR graph, and knows no clones, innermost jams or whole-function keys."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ccwrap import files
from ccwrap.plan import Jam
from ccwrap.predict.choices import CHOICES, OPTIONS, SIZES, WHOLE
from ccwrap.predict.inputs import Inputs
from ccwrap.predict.policy import Array, Prediction, holds
from ccwrap.program import graph
from ccwrap.program.module import Function
from ccwrap.program.values import Value

SCHEMA = files.digest(graph.SCHEMA, *map(str, CHOICES), *SIZES, "avx2", "llvm22")[:12]


def arrays(function: Function, instructions: list[Value], major: int) -> Inputs:
    built = graph.build(function.flow, instructions)
    source, receiver, kind = built.edges.T
    slots = receiver * graph.EDGE_TYPES + kind
    context = np.array(["avx2" in function.features, major >= 22], np.float32)
    return {
        "nodes": np.hstack([built.nodes, np.tile(context, (len(built.nodes), 1))]),
        "sources": np.ascontiguousarray(source),
        "slots": slots,
        "weights": (np.bincount(slots)[slots] ** -1.0).astype(np.float32),
        "loops": np.arange(built.loops, dtype=np.int64),
    }


def combine(outputs: Sequence[Array], function: Function) -> Prediction:
    """What it does not know is predicted to lose, or never to be carried out."""
    members, their_spread, chance, heat = outputs
    loops = function.flow.loops
    parents = [loop.parent.number if loop.parent else -1 for loop in loops]
    innermost = holds(parents).sum(1) == 1
    gain, spread = np.zeros((2, len(loops), len(OPTIONS), 2, len(SIZES)), np.float32)
    gain[:, :, 1] = gain[:, 1 : len(WHOLE)] = -1
    gain[:, len(WHOLE) :, 0], spread[:, len(WHOLE) :, 0] = members.mean(0), their_spread.mean(0) + members.std(0)
    likely = np.pad((0.5 + 0.5 * np.tanh(chance / 2)).mean(0), ((0, 0), (len(WHOLE), 0)))
    is_jam = np.array([isinstance(option, Jam) for option in OPTIONS])
    likely[:, is_jam] = ~innermost[:, None]
    weight = np.exp(heat - heat.max()) * innermost
    own = (weight / weight.sum(1, keepdims=True)).mean(0)
    return Prediction(gain, spread, likely, np.zeros_like(likely), own, parents, 0)
