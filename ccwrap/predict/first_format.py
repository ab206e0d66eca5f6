"""The inputs and outputs of a model of format 1, which reads the plain IR graph."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccwrap.predict.prediction import Prediction
from ccwrap.program import graph
from ccwrap.program.flow import ControlFlow


def inputs(built: graph.Graph, context: list[float]) -> dict[str, NDArray[Any]]:
    """The network's inputs. A slot is a node's inbox for one type of edge."""
    source, target, kind = built.edges.T
    slots = target * graph.EDGE_TYPES + kind
    return {
        "nodes": np.hstack([built.nodes, np.tile(np.array(context, np.float32), (len(built.nodes), 1))]),
        "sources": np.ascontiguousarray(source),
        "slots": slots,
        "weights": (np.bincount(slots)[slots] ** -1.0).astype(np.float32),
        "loops": np.arange(built.loops, dtype=np.int64),
    }


def holds(flow: ControlFlow) -> NDArray[np.float32]:
    """Entry (a, b) is 1 when b is an innermost loop that is a or stands in a."""
    return np.array([[a in b.nest and not b.children for b in flow.loops] for a in flow.loops], np.float32)


def combine(outputs: list[NDArray[np.float32]], flow: ControlFlow) -> Prediction:
    """Average the ensemble's members, which are the outputs' first axis. Their disagreement is risk."""
    gain, spread, chance, heat = outputs
    weight = np.exp(heat - heat.max()) @ holds(flow).T
    total = weight[:, [loop.number for loop in flow.loops if not loop.parent]].sum(1, keepdims=True)
    likely = 0.5 + 0.5 * np.tanh(chance / 2)
    return Prediction(gain.mean(0), spread.mean(0) + gain.std(0), likely.mean(0), (weight / total).mean(0))
