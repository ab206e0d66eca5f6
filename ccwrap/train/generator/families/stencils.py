"""Stencils in one to three dimensions.

An iterated stencil takes weighted means of positive data, so its values stay in range however long it runs.
"""

from collections.abc import Sequence
from itertools import product

from ..builder import Array, Builder, between
from ..expressions import condition, tree
from ..folds import grid
from ..scalars import F32, F64, I32, U8, U16, Scalar
from ..syntax import Axis, Code, loop, nest, shifted, when

_Offset = tuple[int, ...]


def _neighbourhood(b: Builder, rank: int, radius: int) -> list[_Offset]:
    box = list(product(range(-radius, radius + 1), repeat=rank))
    star = [offset for offset in box if sum(map(bool, offset)) <= 1]
    match b.rng.randrange(7):
        case 0 | 1 if len(box) <= 27:
            return box
        case 2:
            return sorted(b.rng.sample(box, min(len(box), b.rng.randint(2, 8))))
        case 3:
            return [offset for offset in star if any(offset)]
        case 4 if rank > 1:
            return [offset for offset in star if max(offset) <= 0]
        case _:
            return star


def _at(array: Array, offset: Sequence[int]) -> str:
    return array(*(shifted(var, step) for var, step in zip("ijk", offset, strict=False)))


class _Stencil:
    """One neighbourhood and weighting over a grid, which can be swept between any two fields."""

    def __init__(self, b: Builder, scalar: Scalar, rank: int) -> None:
        self.b, self.scalar = b, scalar
        radius = b.pick(1, 1, 2, 3, 4) if rank == 1 else b.pick(1, 1, 1, 2)
        axes = grid(b, rank)
        self.shape = [axis.stop for axis in axes]
        self.centre = (0,) * rank
        self.offsets = _neighbourhood(b, rank, radius)
        self.axes = b.shuffled([Axis(a.var, f"{a.stop} - {radius}", str(radius)) for a in axes], 0.25)
        self.form = b.pick("mean", "weighted", "diffusion", "variable") if scalar.real else "weighted"
        self.weights = [b.pick(1, 1, 2, 3, 4) if self.form == "weighted" else 1 for _ in self.offsets]
        self.rate = ""
        if self.form == "variable":
            self.rate = _at(b.array(scalar, *self.shape, fill=between(0.01, 0.03)), self.centre)
        elif self.form == "diffusion":
            self.rate = b.coefficient(scalar, 0.01, 0.03)
        self.forcing = f" + {_at(self.field(), self.centre)}" if scalar.real and b.chance(0.15) else ""

    def field(self) -> Array:
        fill = between(0.5, 1.5) if self.scalar.real else between(0, 256)
        return self.b.array(self.scalar, *self.shape, fill=fill)

    def value(self, source: Array) -> str:
        scalar, weight = self.scalar, sum(self.weights)
        total = " + ".join(
            _at(source, offset) if factor == 1 else f"{scalar.literal(factor)} * {_at(source, offset)}"
            for offset, factor in zip(self.offsets, self.weights, strict=True)
        )
        if self.rate:
            here = _at(source, self.centre)
            return f"{here} + {self.rate} * ({total} - {scalar.literal(weight)} * {here}){self.forcing}"
        if scalar.real and self.b.chance(0.75):
            return f"{scalar.literal(1 / weight)} * ({total}){self.forcing}"
        return f"({total}) / {scalar.literal(weight)}{self.forcing}"

    def sweep(self, target: Array, source: Array) -> Code:
        return nest(self.axes, f"{_at(target, self.centre)} = {self.value(source)};")


def _single_pass(s: _Stencil) -> Code:
    b, source = s.b, s.field()
    leaves = b.shuffled([_at(source, offset) for offset in s.offsets])
    values = [b.pick(s.value(source), tree(b, s.scalar, leaves[:6], calls=0.1))]
    if b.chance(0.25):
        values.append(f"{leaves[0]} - {leaves[-1]}")
    body: Code = [f"{_at(s.field(), s.centre)} = {value};" for value in values]
    if b.chance(0.12):
        body = when(condition(b, U8, _at(b.array(U8, *s.shape), s.centre)), body)
    return nest(s.axes, body)


def _staggered(s: _Stencil) -> Code:
    """A field and its fluxes, updated from each other's differences at a stable rate."""
    level, rate = s.field(), s.b.coefficient(s.scalar, 0.1, 0.4)
    updates, divergence = [], []
    for axis in range(len(s.centre)):
        flux, ahead = s.field(), [int(place == axis) for place in range(len(s.centre))]
        updates.append(f"{_at(flux, s.centre)} += {rate} * ({_at(level, ahead)} - {_at(level, s.centre)});")
        divergence.append(f"{_at(flux, s.centre)} - {_at(flux, [-step for step in ahead])}")
    fluxes = nest(s.axes, updates) if s.b.chance(0.5) else [nest(s.axes, update) for update in updates]
    return [fluxes, nest(s.axes, f"{_at(level, s.centre)} += {rate} * ({' + '.join(divergence)});")]


def _stencil(b: Builder, rank: int) -> Code:
    scalar = b.pick(F32, F64) if b.chance(0.87) else b.pick(I32, U8, U16)
    s = _Stencil(b, scalar, rank)
    form = b.pick("once", "once", "once", "both ways", "swap", "copy back", "in place", "staggered")
    if form == "once":
        return _single_pass(s)
    steps = b.small(*((2, 3, 4) if rank == 3 or b.several_nests else (2, 4, 6, 10, 20)), literal=0.15)
    if form == "staggered" and scalar.real:
        return loop("t", steps, _staggered(s))
    first = s.field()
    if form == "in place":
        return loop("t", steps, s.sweep(first, first)) if b.chance(0.7) else s.sweep(first, first)
    second = s.field()
    if form == "both ways":
        return loop("t", steps, s.sweep(second, first), s.sweep(first, second))
    if form == "swap":
        old, new = b.alias(first), b.alias(second)
        swap = [f"{scalar} *spare = {old.name};", f"{old.name} = {new.name};", f"{new.name} = spare;"]
        pointers = f"{scalar} *{old.name} = {first.name}, *{new.name} = {second.name};"
        return [pointers, loop("t", steps, s.sweep(new, old), swap)]
    copy = nest(s.axes, f"{_at(first, s.centre)} = {_at(second, s.centre)};")
    return loop("t", steps, s.sweep(second, first), copy)


def stencil_1d(b: Builder) -> Code:
    return _stencil(b, 1)


def stencil_2d(b: Builder) -> Code:
    return _stencil(b, 2)


def stencil_3d(b: Builder) -> Code:
    return _stencil(b, 3)
