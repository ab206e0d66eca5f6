"""Prove that a test for the edge of a tiled array comes out the same for all merged work-items.

In `get_group_id(0) * 32 + get_local_id(0) * 4 < n / 32 * 32`, with groups of 8, the items' values lie in one aligned
block of 32, and the bound lies between two blocks. A block whose length is a power of two stays whole when a sum wraps,
and when it is converted to another integer type.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ccwrap.opencl import effects
from ccwrap.opencl.effects import Effects
from ccwrap.opencl.syntax import Node
from ccwrap.program.syntax.library import Kind

_LONGEST = 1 << 30


class _Block(NamedTuple):
    """A multiple of `length` that all items share, plus a part of their own from 0 to `most`."""

    length: int
    most: int


def is_shared(test: Node, found: Effects, varies: Callable[[Node], bool]) -> bool:
    bodies = [function.body for function in found.functions.values()]
    changed = {variable for body in bodies for variable in (*effects.written(body), *effects.escaping(body))}
    initialisers = {
        node.variable: node.children[-1]
        for body in bodies
        for node in body.of_kind(Kind.VARIABLE)
        if node.children and node.variable and node.variable not in changed
        if "=" in found.program.text[node.variable.place : node.children[-1].start]
    }

    def of_integer(node: Node) -> _Block | None:
        if node.kind == Kind.NAME and node.variable in initialisers:
            return block(initialisers[node.variable])
        if node.kind in (Kind.PARENTHESES, Kind.CAST) or effects.is_implicit(node):
            return block(node.children[-1])
        if found.asks(node, ("get_local_id",)) and node.children[1].value is not None:
            required = found.program.required_size(found.kernel.name)
            return _Block(_LONGEST, required[found.dimension] - 1) if required else None
        if node.kind == Kind.BINARY and node.name == "+":
            left, right = map(block, node.children)
            return left and right and _Block(min(left.length, right.length), left.most + right.most)
        for one, other in (node.children, node.children[::-1]) if (node.kind, node.name) == (Kind.BINARY, "*") else ():
            if 0 < (factor := int(other.value or 0)) <= _LONGEST and (own := block(one)):
                return _Block(min(own.length * (factor & -factor), _LONGEST), own.most * factor)
        return None

    @cache
    def block(node: Node) -> _Block | None:
        own = of_integer(node) if node.is_wide_integer else None
        if own and own.most < own.length:
            return own
        return None if varies(node) else _Block(1, 0)

    def is_same(node: Node) -> bool:
        if not varies(node := effects.stripped(node)):
            return True
        if node.kind in (Kind.BINARY, Kind.UNARY) and node.name in ("&&", "||", "!"):
            return all(map(is_same, node.children))
        if node.kind != Kind.BINARY or node.name not in ("<", ">=", ">", "<="):
            return False
        value, bound = map(block, node.children if node.name in ("<", ">=") else node.children[::-1])
        return bool(value and bound and not bound.most and value.most < bound.length)

    return is_same(test)
