"""Builds a reduction over some axes for every point of the others, in any of the usual loop structures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .builder import Array, Builder
from .expressions import activation, condition, extreme
from .scalars import Scalar
from .syntax import Axis, Code, names_in, nest, when


@dataclass(frozen=True)
class Fold:
    """`target[free] = operator over reduced of term(operands)`, for an operator of "+", "min" or "max".

    The target is indexed by the free axes in order. `below` names two variables with equal extents and
    keeps the first at or below the second. With `plain`, the result is the fold and nothing else.
    """

    target: Array
    free: Sequence[Axis]
    reduced: Sequence[Axis]
    operands: Sequence[str]
    operand_type: Scalar
    term: Callable[[Sequence[str]], str] = " * ".join
    operator: str = "+"
    below: tuple[str, str] | None = None
    plain: bool = False

    @property
    def cell(self) -> str:
        return self.target(*(axis.var for axis in self.free))


def over(b: Builder, scalar: Scalar, axes: Sequence[Axis]) -> Array:
    """Declares an array with one dimension per axis."""
    return b.array(scalar, *(axis.stop for axis in axes))


def element(b: Builder, scalar: Scalar, axes: Sequence[Axis]) -> str:
    """Declares an array over `axes` and returns its current element."""
    return over(b, scalar, axes)(*(axis.var for axis in axes))


def grid(b: Builder, rank: int) -> list[Axis]:
    stops = [b.length()] if rank == 1 else b.extents(rank)
    return [Axis(var, stop) for var, stop in zip("ijkl", stops, strict=False)]


def update(b: Builder, scalar: Scalar, operator: str, cell: str, value: str) -> Code:
    if operator == "+":
        return f"{cell} += {value};"
    if b.chance(0.5):
        return f"{cell} = {extreme(b, scalar, operator, cell, value)};"
    sign = "<" if operator == "min" else ">"
    return [f"{scalar.promoted} v = {value};", when(f"v {sign} {cell}", f"{cell} = v;", runs="0.1")]


def _bounded(order: Sequence[Axis], below: tuple[str, str] | None) -> list[Axis]:
    axes = list(order)
    names = [axis.var for axis in axes]
    if below:
        low, high = names.index(below[0]), names.index(below[1])
        if low > high:
            axes[low] = replace(axes[low], stop=f"{below[1]} + 1")
        else:
            axes[high] = replace(axes[high], start=below[0])
    return axes


def _identity(fold: Fold) -> str:
    scalar = fold.target.scalar
    return scalar.literal({"+": 0, "min": 30000, "max": -30000 if scalar.signed else 0}[fold.operator])


def _accumulate(b: Builder, fold: Fold, axes: Sequence[Axis], cell: str) -> Code:
    """The accumulating loops, perhaps with an operand hoisted out of the innermost or tested first."""
    operands = list(fold.operands)
    invariant = [place for place, text in enumerate(operands) if axes[-1].var not in names_in(text)]
    hoisted = ""
    if invariant and b.chance(0.5):
        hoisted = f"const {fold.operand_type} held = {operands[invariant[0]]};"
        operands[invariant[0]] = "held"
    body = update(b, fold.target.scalar, fold.operator, cell, fold.term(operands))
    if not fold.plain and not hoisted and b.chance(0.05):
        body = when(condition(b, fold.operand_type, operands[0]), body)
    inner: Code = nest(axes[-1:], body)
    if hoisted and b.chance(0.2):
        inner = when("held != 0", inner, runs="1")
    return nest(axes[:-1], hoisted, inner)


def _finish(b: Builder, fold: Fold, value: str) -> str:
    scalar = fold.target.scalar
    if not fold.plain and b.chance(0.2):
        value = f"{value} + {element(b, scalar, [b.pick(*fold.free)])}"
    return activation(b, scalar, value) if not fold.plain and b.chance(0.3) else value


def _in_register(b: Builder, fold: Fold) -> Code:
    scalar, cell, count = fold.target.scalar, fold.cell, len(fold.free)
    axes = _bounded([*b.shuffled(fold.free, 0.35), *b.shuffled(fold.reduced, 0.35)], fold.below)
    start, result = _identity(fold), _finish(b, fold, "acc")
    if not fold.plain and b.chance(0.25):
        b.resetting(fold.target)
        if b.chance(0.4):
            start = cell
        else:
            result = f"({result}) + {b.coefficient(scalar)} * {cell}"
    inner = _accumulate(b, fold, axes[count:], "acc")
    return nest(axes[:count], f"{scalar.promoted} acc = {start};", inner, f"{cell} = {result};")


def _in_memory(b: Builder, fold: Fold) -> Code:
    scalar, cell = fold.target.scalar, fold.cell
    order = b.shuffled([*fold.free, *fold.reduced], 0.8)
    axes = _bounded(order, fold.below)
    prologue = f"{cell} = {_identity(fold)};"
    if not fold.plain and fold.operator == "+" and b.chance(0.5):
        b.resetting(fold.target)
        prologue = b.pick("", "", f"{cell} *= {b.coefficient(scalar)};")
    result = _finish(b, fold, cell)
    epilogue = "" if result == cell else f"{cell} = {result};"
    first_reduced = min(order.index(axis) for axis in fold.reduced)
    fused = first_reduced if b.chance(0.65) else 0
    rest = [axis for axis in fold.free if axis not in order[:fused]]
    inner = _accumulate(b, fold, axes[fused:], cell)
    return nest(axes[:fused], nest(rest, prologue), inner, nest(rest, epilogue))


def emit_fold(b: Builder, fold: Fold, in_register: float = 0.42) -> Code:
    return _in_register(b, fold) if b.chance(in_register) else _in_memory(b, fold)
