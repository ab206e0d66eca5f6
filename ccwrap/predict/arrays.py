"""A function's views as the network's input arrays, and the network's outputs as a forecast."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccwrap import files
from ccwrap.predict import choices, target
from ccwrap.predict.prediction import Array
from ccwrap.predict.pricing import Forecast
from ccwrap.program import graph, views
from ccwrap.program.views import View, Views

Inputs = dict[str, NDArray[Any]]
Vocabulary = Mapping[str, int]  # 0 stands for every other token
OUTPUTS = ("gain", "spread", "chance", "code", "count", "cost")
EDGE_TYPES = {"ir": graph.EDGE_TYPES, "ast": 12}  # the AST's package is imported only when it is read
CODE_UNIT = 1000  # bytes


def schema(graphs: Collection[str]) -> str:
    parts = [views.SCHEMA, *map(str, choices.OPTIONS), *choices.SIZES, *target.NAMES, *OUTPUTS]
    if "ast" in graphs:
        from ccwrap.program import syntax

        parts.append(syntax.SCHEMA)
    return files.digest(*parts)[:12]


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
