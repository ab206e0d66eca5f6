"""A function's views as the network's input arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccwrap.program import graph
from ccwrap.program.views import View, Views

Array = NDArray[np.float32]
Inputs = dict[str, NDArray[Any]]
Vocabulary = Mapping[str, int]  # 0 stands for every other token
EDGE_TYPES = {"ir": graph.EDGE_TYPES, "ast": 12}  # the AST's package is imported only when it is read


def vocabulary(tokens: Sequence[str]) -> Vocabulary:
    return {token: number for number, token in enumerate(tokens, 1)}


def _of_view(view: View, known: Vocabulary, edge_types: int) -> Inputs:
    """A slot is a node's inbox for one type of edge."""
    source, receiver, kind = view.edges.T
    slots = receiver * edge_types + kind
    holders, members = view.members.T
    return {
        "tokens": np.array([known.get(token, 0) for token in view.tokens], np.int64),
        **({"features": view.features} if view.features.size else {}),
        "sources": np.ascontiguousarray(source),
        "slots": slots,
        "weights": (np.bincount(slots)[slots] ** -1.0).astype(np.float32),
        "anchors": view.anchors,
        "members": np.ascontiguousarray(members),
        "holders": np.ascontiguousarray(holders),
        "portions": (np.bincount(holders)[holders] ** -0.75).astype(np.float32),
    }


def inputs(seen: Views, described: Sequence[float], vocabularies: Mapping[str, Vocabulary]) -> Inputs:
    """`described` is the target. Only the graphs that have a vocabulary are read."""
    found: Inputs = {"loops": seen.loops, "target": np.tile(np.array(described, np.float32), (len(seen.loops), 1))}
    for name, known in vocabularies.items():
        view = _of_view(seen.graphs[name], known, EDGE_TYPES[name])
        found |= {f"{name}_{key}": array for key, array in view.items()}
    return found
