"""The assignments that may reach each use of a variable.

It is approximate: a write through a pointer, to an element or by a callee defines nothing, goto is
ignored, and whatever a loop assigns is taken to reach its start and its end.
"""

from __future__ import annotations

from ccwrap.program.syntax import control
from ccwrap.program.syntax.tree import Node, Variable

_State = dict[Variable, frozenset[Node]]
_NOTHING: frozenset[Node] = frozenset()


def reaching(roots: list[Node]) -> dict[Node, frozenset[Node]]:
    walk = _Walk()
    state: _State = {}
    for root in roots:
        walk.visit(root, state)
    return walk.found


def _target(node: Node) -> Variable | None:
    return node.children[0].variable if node.children and node.writes else None


def _merge(state: _State, other: _State) -> None:
    for variable, assignments in other.items():
        known = state.get(variable, _NOTHING)
        if known is not assignments:
            state[variable] = known | assignments


def _assigned(nodes: list[Node]) -> _State:
    found: dict[Variable, list[Node]] = {}
    pending = list(nodes)
    for node in pending:
        pending += node.children
        if variable := _target(node):
            found.setdefault(variable, []).append(node)
    return {variable: frozenset(assignments) for variable, assignments in found.items()}


class _Walk:
    def __init__(self) -> None:
        self.found: dict[Node, frozenset[Node]] = {}
        self._switches: list[_State] = []

    def visit(self, node: Node, state: _State) -> None:
        """Take `state` from before the node to after it."""
        if node.kind == "variable" and node.variable:
            self.found[node] = state.get(node.variable, _NOTHING)
        elif node.kind in control.LOOPS or node.kind == "switch":
            self._repeat(node, state)
        elif node.kind in control.BRANCHES:
            setup, condition, targets, _ = control.parts(node)
            self._branch([*setup, condition] if condition else setup, targets, state)
        elif node.kind == "binary" and node.detail in ("&&", "||"):
            self._branch(node.children[:1], node.children[1:], state)
        else:
            if node.kind == "case" and self._switches:
                _merge(state, self._switches[-1])
            target = _target(node)
            for child in node.children[1:] if target and node.detail == "=" else node.children:
                self.visit(child, state)
            if target:
                state[target] = frozenset([node])
            elif node.variable:  # a declaration starts afresh
                state[node.variable] = _NOTHING

    def _branch(self, first: list[Node], targets: list[Node], state: _State) -> None:
        for node in first:
            self.visit(node, state)
        other = dict(state)
        for node, outcome in zip(targets, (state, other), strict=False):
            self.visit(node, outcome)
        _merge(state, other)

    def _repeat(self, node: Node, state: _State) -> None:
        setup, condition, targets, steps = control.parts(node)
        for child in setup:
            self.visit(child, state)
        tests = [condition] if condition else []
        if node.kind == "switch":
            self._branch(tests, [], state)
            self._switches.append(dict(state))
            self._branch([], targets, state)
            self._switches.pop()
            _merge(state, _assigned(targets))
            return
        _merge(state, _assigned([*tests, *targets, *steps]))
        inside = dict(state)
        for child in [*targets, *tests] if node.kind == "do" else [*tests, *targets, *steps]:
            self.visit(child, inside)
