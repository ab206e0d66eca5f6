"""Surrounds a family's nests with what applications put there: helpers, a frame loop and other modes."""

from .builder import Array, Builder, Parameter
from .syntax import Axis, Code, Helper, Loop, Node, accesses, block, flatten, loop, nest, texts, when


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


def framed(b: Builder, body: tuple[Node, ...]) -> tuple[Node, ...]:
    if b.style.helpers:
        body = _outlined(body)
    # A body whose input the driver restores is only known to be safe for one pass.
    if b.style.repeated and not any(array.reset for array in b.arrays.values()):
        body = (loop("frame", b.small(2, 3, 4, 6, literal=0.1), body),)
    return _with_modes(b, body) if b.style.modes else body
