"""What a model sees of a function: features for each loop, its IR graph, and perhaps its AST, in one form."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ccwrap.core import files
from ccwrap.program import graph
from ccwrap.program.demands import DEMAND_NAMES, Demands
from ccwrap.program.features import INSTRUCTION_NAMES, LOOP_NAMES, PLACE_NAMES, Analysis, operation
from ccwrap.program.module import Function
from ccwrap.program.values import Value

if TYPE_CHECKING:
    from ccwrap.program.syntax import SyntaxGraph

_FUNCTION_NAMES = ("restrict", "siblings")
LOOP_FEATURES = (*PLACE_NAMES, *LOOP_NAMES, *DEMAND_NAMES, *_FUNCTION_NAMES)
# Raise the number when a feature's or a token's meaning changes while its name stays.
SCHEMA = files.digest("1", graph.SCHEMA, *LOOP_FEATURES)[:12]
_PREDICATE = re.compile(r"= [if]cmp (?:\w+ )*?[ou]?(eq|ne|s?[lg][te]|ord|uno) ")


@dataclass(frozen=True)
class View:
    tokens: list[str]  # per node
    features: NDArray[np.float32]  # node, feature
    edges: NDArray[np.int64]  # edge, (source, target, type)
    anchors: NDArray[np.int64]  # per loop, the node that stands for it
    members: NDArray[np.int64]  # rows of (loop, a node inside it)


@dataclass(frozen=True)
class Views:
    loops: NDArray[np.float32]  # loop, feature
    parents: list[int]  # -1 for an outermost loop
    outside: int  # instructions in no loop
    graphs: dict[str, View]  # "ir", and perhaps "ast"


def token(value: Value) -> str:
    """Its operation and type. Only LLVM's own functions keep their names."""
    name = value.callee.split(".")[1] if value.callee.startswith("llvm.") else value.opcode
    if name == "call":
        name = operation(value)
    elif predicate := _PREDICATE.search(value.text):
        name = f"{name}.{predicate[1]}"
    typed = value.operands[0] if value.opcode in ("store", "icmp", "fcmp") else value
    return f"{name}:{typed.kind}{typed.bits or ''}"


def _of_syntax(tree: SyntaxGraph) -> View:
    """One more node stands for the loops that have no statement."""
    spans = [(int(first), int(end)) if end else (len(tree.tokens), len(tree.tokens) + 1) for first, end in tree.spans]
    members = [(loop, node) for loop, span in enumerate(spans) for node in range(*span)]
    anchors = np.array([first for first, _ in spans], np.int64)
    features = np.zeros((len(tree.tokens) + 1, 0), np.float32)
    return View([*tree.tokens, "none"], features, tree.edges, anchors, np.array(members, np.int64))


def of(function: Function, instructions: list[Value], tree: SyntaxGraph | None = None) -> Views:
    flow = function.flow
    analysis = Analysis(flow, instructions)
    built = graph.build(flow, instructions, analysis)
    inside = [value for value in instructions if value.block in flow.loop_of]
    members = [
        (loop.number, node) for node, value in enumerate(inside, built.loops) for loop in flow.loop_of[value.block].nest
    ]
    ir = View(
        ["loop"] * built.loops + list(map(token, inside)),
        np.ascontiguousarray(built.nodes[:, -len(INSTRUCTION_NAMES) :]),
        built.edges,
        np.arange(built.loops, dtype=np.int64),
        np.array(members, np.int64),
    )
    restrict = float(" noalias " in function.header.partition("(")[2])
    added = [
        [*(demands.get(name, 0.0) for name in DEMAND_NAMES), restrict, bool(loop.parent and loop.parent.children[1:])]
        for loop, demands in zip(flow.loops, Demands(analysis).loops(), strict=True)
    ]
    return Views(
        np.hstack([built.nodes[: built.loops, : -len(INSTRUCTION_NAMES)], np.array(added, np.float32)]),
        flow.parents,
        len(instructions) - len(inside),
        {"ir": ir, "ast": _of_syntax(tree)} if tree else {"ir": ir},
    )
