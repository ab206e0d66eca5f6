"""Trees as a graph: their nodes in pre-order, then a node per variable that is declared outside them.

The relations, from source to target:

child          a node to each of its children
computed_from  an assignment's target, or a declaration, to each variable on its right side
next_token     a leaf to the next leaf of its tree that is as deep
guarded_by     a variable to the condition of the innermost if, switch or ?: that has it in a branch
jump           a condition to the first variable of each branch, case or body that it leads to
use_def        a variable to its declaration, and to the assignments that may reach it
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccwrap.core import files
from ccwrap.program import graph
from ccwrap.program.syntax import control, tokens
from ccwrap.program.syntax.definitions import reaching
from ccwrap.program.syntax.tree import Node

RELATIONS = ("child", "computed_from", "next_token", "guarded_by", "jump", "use_def")
EDGE_TYPES = 2 * len(RELATIONS)  # each with its reverse
MAX_NODES = 1500
_MAX_TREE_NODES = 1400  # the rest is kept for declarations
_MAX_REACHING = 8  # the nearest assignments of a use; all of them could make the edges quadratic
# Raise the number when a token's or a relation's meaning changes.
SCHEMA = files.digest("1", *RELATIONS, repr((tokens.KINDS, tokens.TYPES, tokens.CALLS, MAX_NODES)))[:12]


@dataclass(frozen=True, eq=False)
class SyntaxGraph:
    tokens: list[str]  # kind[:detail][:type], such as "for", "variable:i32" or "binary:*:f32"
    edges: NDArray[np.int64]  # edge, (source, target, type)
    spans: NDArray[np.int64]  # IR loop, (first node, one past the last); (0, 0) without a source loop

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SyntaxGraph)
            and self.tokens == other.tokens
            and np.array_equal(self.edges, other.edges)
            and np.array_equal(self.spans, other.spans)
        )


def build(roots: list[Node], owners: list[Node | None]) -> SyntaxGraph:
    """`owners` has the statement of each IR loop."""
    layout = _Layout(roots, _kept(roots, set(filter(None, owners))))
    pairs = layout.pairs
    names = [node.token for node in layout.index]
    declared = {node.variable: index for node, index in layout.index.items() if node.kind == "declare"}
    assignments = reaching(roots)
    for node, use in layout.index.items():
        if node.kind == "variable" and node.variable:
            if node.variable not in declared and len(names) < MAX_NODES:
                declared[node.variable] = len(names)
                names.append(node.variable.token)
            if node.variable in declared:
                pairs["use_def"].append((use, declared[node.variable]))
            indices = (layout.index[other] for other in assignments.get(node, ()) if other in layout.index)
            nearest = sorted((abs(index - use), index) for index in indices)[:_MAX_REACHING]
            pairs["use_def"] += [(use, index) for _, index in nearest]

    edges = graph.edges({name: sorted(each) for name, each in pairs.items()}, RELATIONS)
    spans = [(layout.index[node], layout.end[node]) if node in layout.index else (0, 0) for node in owners]
    return SyntaxGraph(names, edges, np.array(spans, np.int64).reshape(-1, 2))


def _kept(roots: list[Node], owners: set[Node]) -> set[Node]:
    """The nodes that fit: the loops and what leads to them, and then the rest, level by level below those."""
    leading: set[Node] = set()

    def lead(node: Node) -> bool:
        if sum(map(lead, node.children)) or node in owners:
            leading.add(node)
        return node in leading

    order = [root for root in roots if lead(root)]
    for node in order:
        order += [child for child in node.children if child in leading]
    for node in order:
        if len(order) >= _MAX_TREE_NODES:
            break
        order += [child for child in node.children if child not in leading]
    return set(order[:_MAX_TREE_NODES])


class _Layout:
    """Numbers the kept nodes, and finds every relation but use_def."""

    def __init__(self, roots: list[Node], kept: set[Node]) -> None:
        self.index: dict[Node, int] = {}
        self.end: dict[Node, int] = {}
        self.pairs: dict[str, list[tuple[int, int]]] = {name: [] for name in RELATIONS}
        self._kept = kept
        self._order: list[Node] = []
        for root in roots:
            self._last_leaf: dict[int, int] = {}
            if root in kept:
                self._place(root, 0, None)
        for node in self._order:
            self._relate(node)

    def _place(self, node: Node, depth: int, guard: Node | None) -> None:
        index = self.index[node] = len(self._order)
        self._order.append(node)
        if node.kind == "variable" and guard in self.index:
            self.pairs["guarded_by"].append((index, self.index[guard]))
        if not node.children:
            if depth in self._last_leaf:
                self.pairs["next_token"].append((self._last_leaf[depth], index))
            self._last_leaf[depth] = index
        branch = control.parts(node) if node.kind in control.BRANCHES else None
        for child in node.children:
            if child in self._kept:
                self.pairs["child"].append((index, len(self._order)))
                self._place(child, depth + 1, branch.condition if branch and child in branch.targets else guard)
        self.end[node] = len(self._order)

    def _variables(self, node: Node, kinds: tuple[str, ...] = ("variable",)) -> Iterator[int]:
        span = range(self.index[node], self.end[node]) if node in self.index else ()
        return (index for index in span if self._order[index].kind in kinds)

    def _computed(self, target: Node, sources: list[Node]) -> None:
        if target in self.index:
            origin = self.index[target]
            self.pairs["computed_from"] += [(origin, index) for node in sources for index in self._variables(node)]

    def _relate(self, node: Node) -> None:
        if node.kind == "declare":
            self._computed(node, node.children)
        elif node.children and node.detail in tokens.ASSIGNMENTS:
            self._computed(node.children[0], node.children[1:])
        elif node.kind in control.LOOPS or node.kind in control.BRANCHES:
            _, condition, targets, _ = control.parts(node)
            if condition not in self.index:
                return
            if node.kind == "range_for":
                self._computed(node.children[0], [condition])
            if node.kind == "switch":
                targets = [case for case in targets[0].children if case.kind == "case"] or targets
            for target in targets:
                first = next(self._variables(target, ("variable", "declare")), None)
                if first is not None:
                    self.pairs["jump"].append((self.index[condition], first))
