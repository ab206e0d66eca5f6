"""Surrounds a family's nests with what applications put there: helpers, a frame loop and other modes."""

import re
from dataclasses import replace

from .builder import Array, Builder, Parameter
from .syntax import Axis, Code, Helper, Line, Loop, Node, accesses, block, flatten, loop, nest, otherwise, texts, when

_ASSIGNMENT = re.compile(r"([A-Z]\d?\[[^;=+]*\](?:\.\w+)?|[a-z]\w*) [-+]?= [^;]*;")


def _outlined(body: tuple[Node, ...]) -> tuple[Node, ...]:
    """One helper for each nest, unless they share locals."""
    apart = all(isinstance(node, Loop) or getattr(node, "header", None) == "" for node in body)
    return tuple(Helper("", part, "1") for part in ([(node,) for node in body] if apart else [body]))


def _alternative(b: Builder, target: Array) -> Code:
    """A nest over `target` for a mode that the driver never asks for."""
    axes = [Axis(f"i{place}", extent) for place, extent in enumerate(target.shape)]
    here = [axis.var for axis in axes]
    field = f".{target.fields[0]}" if target.fields else ""
    twins = [a for a in b.arrays.values() if (a.shape, a.element) == (target.shape, target.element)]
    cell, other = target(*here) + field, b.pick(*twins)(*here) + field
    if len(axes) > 1 and b.chance(0.4):
        total = [f"{target.scalar.promoted} total = 0;", nest(axes[-1:], f"total += {other};")]
        return nest(axes[:-1], total, f"{target(*here[:-1], 0)}{field} = total;")
    return nest(axes, f"{cell} = {b.pick(f'{other} / 2', f'({cell} + {other}) / 2', f'{other} + 1', '1')};")


def _with_modes(b: Builder, body: tuple[Node, ...]) -> tuple[Node, ...]:
    stored = [a.array for text in texts(body) for a in accesses(text) if a.store and a.array in b.arrays]
    if not stored:
        return body
    branches = b.shuffled([(body, "1"), *((flatten(_alternative(b, b.arrays[b.pick(*stored)])), "0") for _ in "ab")])
    if b.chance(0.5):
        branches.remove(next(branch for branch in branches if branch[1] == "0"))
    b.coefficients.append(Parameter("variant", "int", str([runs for _, runs in branches].index("1"))))
    return tuple(
        block(f"else if (variant == {place})", code, runs=runs) if place else when("variant == 0", code, runs=runs)
        for place, (code, runs) in enumerate(branches)
    )


def _optional(b: Builder, line: Line, target: str) -> Code:
    ways: list[Code] = [
        when("option == 0", line, runs="1"),
        [when("option == 0", line, runs="1"), otherwise(f"{target} = 1;", runs="0")],
        [line, when("option != 0", f"{target} = {target} / 3;", runs="0")],
    ]
    return b.pick(*ways)


def with_option(b: Builder, body: tuple[Node, ...]) -> tuple[Node, ...]:
    """Each innermost loop tests an argument that the driver leaves at 0, and so computes what it did before."""

    def visit(node: Node) -> Node:
        if isinstance(node, Line):
            return node
        parts: list[Code] = list(map(visit, node.body))
        if isinstance(node, Loop) and all(isinstance(each, Line) for each in node.body):
            last = node.body[-1]
            if isinstance(last, Line) and (match := _ASSIGNMENT.fullmatch(last.text)):
                parts[-1] = _optional(b, last, match[1])
        return replace(node, body=flatten(parts))

    if (changed := tuple(map(visit, body))) != body:
        b.coefficients.append(Parameter("option", "int", "0"))
    return changed


def framed(b: Builder, body: tuple[Node, ...]) -> tuple[Node, ...]:
    if b.style.helpers:
        body = _outlined(body)
    # A body whose input the driver restores is only known to be safe for one pass.
    if b.style.repeated and not any(array.reset for array in b.arrays.values()):
        body = (loop("frame", b.small(2, 3, 4, 6, literal=0.1), body),)
    return _with_modes(b, body) if b.style.modes else body
