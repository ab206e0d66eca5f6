"""A function as a graph: a node per loop, then a node per instruction that stands in a loop."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ccwrap.core import files
from ccwrap.program.features import INSTRUCTION_NAMES, LOOP_NAMES, PLACE_NAMES, Analysis
from ccwrap.program.flow import ControlFlow
from ccwrap.program.values import Value

FEATURES = (*PLACE_NAMES, *LOOP_NAMES, *INSTRUCTION_NAMES)
_COLUMN = {name: column for column, name in enumerate(FEATURES)}
RELATIONS = ("next", "data", "control", "member", "nested")
EDGE_TYPES = 2 * len(RELATIONS)  # each with its reverse
# Raise the number when a feature's meaning changes while its name stays.
SCHEMA = files.digest("1", *FEATURES, *RELATIONS)[:12]


@dataclass(frozen=True)
class Graph:
    nodes: NDArray[np.float32]  # node, feature
    edges: NDArray[np.int64]  # edge, (source, target, type)
    loops: int  # node n is loop n, for n below this


def build(flow: ControlFlow, instructions: list[Value], analysis: Analysis | None = None) -> Graph:
    analysis = analysis or Analysis(flow, instructions)
    members = [value for value in instructions if value.block in flow.loop_of]
    node = {value: len(flow.loops) + position for position, value in enumerate(members)}
    described = [*analysis.loops(), *map(analysis.instruction, members)]
    nodes = np.zeros((len(described), len(FEATURES)), np.float32)
    for row, features in enumerate(described):
        for name in features.keys() & _COLUMN.keys():
            nodes[row, _COLUMN[name]] = features[name]

    blocks = analysis.by_block
    pairs = {
        "next": [(node[a], node[b]) for a, b in pairwise(members) if a.block == b.block],
        "data": [(node[o], node[value]) for value in members for o in value.operands if o in node],
        "control": [
            (node[blocks[block][-1]], node[blocks[successor][0]])
            for block in sorted(flow.loop_of)
            for successor in flow.successors[block]
            if successor in flow.loop_of
        ],
        "member": [(node[value], flow.loop_of[value.block].number) for value in members],
        "nested": [(loop.number, loop.parent.number) for loop in flow.loops if loop.parent],
    }
    return Graph(nodes, edges(pairs), len(flow.loops))


def edges(pairs: dict[str, list[tuple[int, int]]], relations: tuple[str, ...] = RELATIONS) -> NDArray[np.int64]:
    """From the pairs of each relation, followed by their reverses."""
    found = [(a, b, kind) for kind, name in enumerate(relations) for a, b in pairs[name]]
    found += [(b, a, kind + len(relations)) for a, b, kind in found]
    return np.array(found, np.int64).reshape(-1, 3)
