"""Matrix and tensor products."""

from collections.abc import Sequence

from ..builder import Builder
from ..expressions import distance, extreme, tree
from ..folds import Fold, element, emit_fold, grid, over
from ..scalars import F32, F64, I8, I16, I32, I64, U8, U32, Scalar
from ..syntax import Axis, Code, loop, nest, when


def _factors(b: Builder, scalar: Scalar, *shapes: Sequence[Axis]) -> list[str]:
    """One operand per shape, each perhaps transposed, and perhaps a scale."""
    factors = [element(b, scalar, b.shuffled(shape, 0.55)) for shape in shapes]
    return [*factors, b.coefficient(scalar)] if scalar.real and b.chance(0.15) else factors


def _blocked(b: Builder, scalar: Scalar, i: Axis, j: Axis, k: Axis) -> Code:
    """A product that its author already tiled."""
    tile = str(b.pick(16, 32, 64))
    tiled = b.rng.sample([i, j, k], b.pick(2, 3))
    outer = [Axis(axis.var * 2, axis.stop, step=tile) for axis in tiled]
    ends = [f"const {b.index} {a.var}_end = {a.var} + {tile} < {a.stop} ? {a.var} + {tile} : {a.stop};" for a in outer]
    inner = [Axis(a.var, f"{a.var * 2}_end", a.var * 2, trips=tile) if a in tiled else a for a in b.shuffled([i, j, k])]
    product = " * ".join(_factors(b, scalar, [i, k], [k, j]))
    return nest(outer, ends, nest(inner, f"{element(b, scalar, [i, j])} += {product};"))


def contraction_3(b: Builder) -> Code:
    scalar = b.pick(F32, F32, F32, F64, F64, F64, I32, U32)
    i, j, k = grid(b, 3)
    if scalar.real and b.chance(0.08):
        return _blocked(b, scalar, i, j, k)
    factors = _factors(b, scalar, [i, k], [k, j])
    if scalar.real and b.chance(0.12):
        factors.append(element(b, scalar, [k]))
    return emit_fold(b, Fold(over(b, scalar, [i, j]), [i, j], [k], factors, scalar))


def _convolution(b: Builder, scalar: Scalar) -> Code:
    """A layer that sums over a window and over input channels."""
    rank = b.pick(1, 2)
    space = [Axis(var, stop) for var, stop in zip("ij", b.extents(rank), strict=False)]
    width = b.small(3, 3, 5)
    taps = [Axis(f"d{axis.var}", width) for axis in space]
    inputs, outputs = (Axis(var, b.small(4, 8, 12, 16, literal=0.2)) for var in "kl")
    shape = [(f"{axis.stop} + {width}", f"{axis.var} + d{axis.var}") for axis in space]
    if b.chance(0.5):
        shape, free, weights = [*shape, (inputs.stop, "k")], [*space, outputs], [*taps, inputs, outputs]
    else:
        shape, free, weights = [(inputs.stop, "k"), *shape], [outputs, *space], [outputs, inputs, *taps]
    source = b.array(scalar, *(stop for stop, _ in shape))(*(index for _, index in shape))
    operands = [source, element(b, scalar, weights)]
    reduced = [axis for axis in weights if axis != outputs]
    return emit_fold(b, Fold(over(b, scalar, free), free, reduced, operands, scalar), 0.6)


def contraction_4(b: Builder) -> Code:
    scalar = b.real()
    form = b.pick("batched", "batched", "mode", "mode", "double", "three", "convolution", "convolution")
    if form == "convolution":
        return _convolution(b, scalar)
    i, j, k, last = grid(b, 4)
    if form == "batched":
        batch = Axis("i", b.small(3, 4, 8, 12, literal=0.2)) if b.chance(0.6) else i
        free, reduced = [batch, j, k], [last]
        factors = [element(b, scalar, [batch, *b.shuffled(pair, 0.5)]) for pair in ([j, last], [last, k])]
    elif form == "mode":
        free, reduced = b.shuffled([i, j, k], 0.3), [last]
        factors = _factors(b, scalar, [i, j, last], [last, k])
    else:
        free, reduced = [i, j], [k, last]
        others = [[k, last, j]] if form == "double" else [[k, j], [last, j]]
        factors = _factors(b, scalar, [i, k, last], *others)
    return emit_fold(b, Fold(over(b, scalar, free), free, reduced, factors, scalar))


def triangular_product(b: Builder) -> Code:
    scalar = b.real()
    n, m = b.extents(2)
    low, high = b.rng.sample("ijk", 2)
    i, j, k = (Axis(var, n if var in (low, high) else m) for var in "ijk")
    target = over(b, scalar, [i, j])
    if "k" in (low, high):
        factors = _factors(b, scalar, [i, k], [k, j])
        return emit_fold(b, Fold(target, [i, j], [k], factors, scalar, below=(low, high)))
    order = b.pick(1, 1, -1)
    sources = [over(b, scalar, [i, k][::order]) for _ in range(b.pick(1, 1, 2))]
    operands = [source(*[var, "k"][::order]) for var in "ij" for source in sources]

    def term(x: Sequence[str]) -> str:
        return " * ".join(x) if len(x) == 2 else f"{x[0]} * {x[3]} + {x[1]} * {x[2]}"

    product = emit_fold(b, Fold(target, [i, j], [k], operands, scalar, term, below=(low, high)))
    mirror = loop(high, n, loop(low, high, f"{target('j', 'i')} = {target('i', 'j')};"))
    return [product, mirror if b.chance(0.4) else ""]


def product_chain(b: Builder) -> Code:
    """A product whose result feeds a second one."""
    scalar = b.real()
    n, m, p, q = b.extents(4)
    i, j, k = Axis("i", n), Axis("j", m), Axis("k", p)
    middle = over(b, scalar, [i, j])
    first = emit_fold(b, Fold(middle, [i, j], [k], _factors(b, scalar, [i, k], [k, j]), scalar))
    between: Code = ""
    if b.chance(0.3):
        cell = middle("i", "j")
        b.resetting(middle)
        between = nest([i, j], f"{cell} = {tree(b, scalar, [cell, element(b, scalar, [j])], calls=0.3)};")
    if b.chance(0.6):
        j, k = Axis("j", q), Axis("k", m)
        factors = [middle("i", "k"), *_factors(b, scalar, [k, j])]
    else:
        i, k = Axis("i", q), Axis("k", n)
        factors = [*_factors(b, scalar, [i, k]), middle("k", "j")]
    return [first, between, emit_fold(b, Fold(over(b, scalar, [i, j]), [i, j], [k], factors, scalar))]


def semiring(b: Builder) -> Code:
    """Product-shaped nests with some other body than a multiply-add in one type."""
    i, j, k = grid(b, 3)
    form = b.pick("tropical", "tropical", "widening", "widening", "distance", "distance", "tree", "boolean")
    scalar = total = b.pick(F32, F64, I32)
    if form == "widening":
        scalar, total = b.pick((I8, I32), (U8, I32), (I16, I32), (I16, I32), (I32, I64), (F32, F64))
    elif form == "distance" and b.chance(0.3):
        scalar, total = b.pick(U8, I16), I32
    operands = [element(b, scalar, b.shuffled(shape, 0.6)) for shape in ([i, k], [k, j])]
    target = over(b, total, [i, j])
    if form == "boolean":
        found = when(" && ".join(f"{operand} > 0" for operand in operands), f"{target('i', 'j')} = 1;")
        return [nest([i, j], f"{target('i', 'j')} = 0;"), nest(b.shuffled([i, j, k]), found)]

    def term(x: Sequence[str]) -> str:
        if form == "tropical":
            return b.pick(" + ", " + ", " * ").join(x) if b.chance(0.8) else extreme(b, scalar, "min", *x)
        if form == "widening":
            return f"({total}){x[0]} * {x[1]}"
        return distance(b, scalar, *x) if form == "distance" else tree(b, scalar, x)

    operator = b.pick("min", "min", "max") if form == "tropical" else b.pick("+", "+", "+", "+", "+", "max")
    return emit_fold(b, Fold(target, [i, j], [k], operands, scalar, term, operator))
