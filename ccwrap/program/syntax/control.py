"""The parts of a statement that branches or repeats. Libclang lists children without their roles."""

from __future__ import annotations

from typing import NamedTuple

from ccwrap.program.syntax.tree import Node

BRANCHES = frozenset({"if", "select", "switch"})
LOOPS = frozenset({"for", "range_for", "while", "do"})
_DECLARING = ("declare", "declarations")


class Parts(NamedTuple):
    setup: list[Node]  # runs once, first
    condition: Node | None
    targets: list[Node]  # the branches, or the body
    steps: list[Node]


def parts(node: Node) -> Parts:
    children = node.children
    if len(children) < 2:
        return Parts([], None, children, [])
    *head, body = children
    if node.kind == "do":
        return Parts([], body, head, [])
    if node.kind == "for":
        return _for_parts(head, body)
    if node.kind == "range_for":
        return Parts(head[:-1], head[-1], [body], [])
    position = len(head) - 1
    if node.kind in ("if", "select"):
        position = max(len(children) - 3, 0)
        while position < len(head) - 1 and children[position].kind in _DECLARING:
            position += 1
    return Parts(children[:position], children[position], children[position + 1 :], [])


def _for_parts(head: list[Node], body: Node) -> Parts:
    """When a clause is missing, the condition is taken to be the one that neither declares nor assigns."""
    if len(head) >= 3:
        return Parts(head[:-2], head[-2], [body], head[-1:])
    for position, clause in enumerate(head):
        if not (clause.kind in _DECLARING or clause.writes or clause.detail == ","):
            return Parts(head[:position], clause, [body], head[position + 1 :])
    starts = int(head[0].kind in _DECLARING or head[0].detail == "=")
    return Parts(head[:starts], None, [body], head[starts:])
