"""Matrix-vector products, reductions, normalisations and statistics."""

from collections.abc import Sequence

from ..builder import Builder
from ..expressions import condition, distance, extreme, magnitude, square, tree
from ..folds import Fold, element, emit_fold, grid, over, update
from ..scalars import F32, F64, I8, I16, I32, I64, U32
from ..syntax import Axis, Code, block, loop, nest, when


def matrix_vector(b: Builder) -> Code:
    scalar = b.pick(F32, F32, F32, F64, F64, F64, I32, I16, I8)
    total = scalar.promoted
    i, j = grid(b, 2)
    form = b.pick("single", "single", "single", "triangular", "twice", "fused", "banded")
    if form == "banded":
        j = Axis("j", b.small(5, 9, 16, 33))
        operands = [element(b, scalar, b.shuffled([i, j])), b.array(scalar, f"{i.stop} + {j.stop}")("i + j")]
        return emit_fold(b, Fold(over(b, total, [i]), [i], [j], operands, scalar))
    if form == "triangular":
        j = Axis("j", i.stop)
    matrix = element(b, scalar, [i, j])
    if form == "fused":
        other = b.pick(matrix, element(b, scalar, [i, j]))
        free, reduced = b.pick((i, j), (j, i))
        target = over(b, total, [free])
        b.resetting(target)
        second = f"{target(free.var)} += {other} * {element(b, scalar, [reduced])};"
        first = f"acc += {matrix} * {element(b, scalar, [j])};"
        inner = [nest([j], first, second)] if b.chance(0.6) else [nest([j], first), nest([j], second)]
        return nest([i], f"{total} acc = 0;", inner, f"{element(b, total, [i])} = acc;")
    free, reduced = b.pick((i, j), (j, i))
    target = over(b, total, [free])
    below = b.pick(("i", "j"), ("j", "i")) if form == "triangular" else None
    operands = [matrix, element(b, scalar, [reduced])]
    product = emit_fold(b, Fold(target, [free], [reduced], operands, scalar, below=below))
    if form != "twice":
        return product
    vector = target(free.var) if scalar.real and b.chance(0.6) else element(b, scalar, [free])
    operands = [b.pick(matrix, element(b, scalar, b.shuffled([i, j]))), vector]
    return [product, emit_fold(b, Fold(over(b, total, [reduced]), [reduced], [free], operands, scalar))]


def _whole_reduction(b: Builder) -> Code:
    """Reduces whole arrays to a few numbers."""
    scalar = b.scalar(0.45)
    axes = grid(b, b.pick(1, 1, 2))
    inputs = [element(b, scalar, axes) for _ in range(b.pick(1, 2, 2, 3))]
    total = b.pick(scalar, scalar, F64) if scalar.real else b.pick(I64, U32)
    names = [f"acc{place}" for place in range(b.pick(1, 1, 2, 3))]
    body: list[Code] = []
    for name in names:
        value = b.pick(" * ".join(inputs[:2]), b.pick(*inputs), tree(b, scalar, inputs, calls=0.1))
        step = update(b, total, b.pick("+", "+", "+", "min", "max"), name, value)
        body.append(when(condition(b, scalar, inputs[0]), step) if b.chance(0.15) else block("", step))
    results = b.array(total, str(len(names)))
    return [
        # From zero, a minimum of unsigned data would be optimised away.
        [f"{total} {name} = 50;" for name in names],
        nest(b.shuffled(axes, 0.3), body),
        [f"{results(place)} = {name};" for place, name in enumerate(names)],
    ]


def reduction(b: Builder) -> Code:
    if b.chance(0.35):
        return _whole_reduction(b)
    scalar = b.scalar(0.3)
    axes = grid(b, 3 if scalar.real and not b.several_nests and b.chance(0.2) else 2)
    inputs = [element(b, scalar, axes) for _ in range(b.pick(1, 1, 2))]

    def term(x: Sequence[str]) -> str:
        return b.pick(x[0], square(b, scalar, x[0])) if len(x) == 1 and b.chance(0.6) else tree(b, scalar, x)

    passes = []
    for _ in range(b.pick(1, 1, 2)):
        kept = b.rng.sample(axes, b.rng.randint(1, len(axes) - 1))
        free, reduced = ([axis for axis in axes if (axis in kept) == side] for side in (True, False))
        operator = b.pick("+", "+", "+", "min", "max")
        fold = Fold(over(b, scalar.promoted, free), free, reduced, inputs, scalar, term, operator)
        passes.append(emit_fold(b, fold))
    return passes


def normalisation(b: Builder) -> Code:
    """Gathers statistics of each row or column in one or two passes, then rescales it."""
    scalar = b.real()
    axes = grid(b, 2)
    kept, swept = b.shuffled(axes, 0.8)
    source = over(b, scalar, axes)
    x = source("i", "j")
    result = x if b.chance(0.3) else element(b, scalar, axes)
    if result == x:
        b.resetting(source)
    fused = b.chance(0.6)
    first, second = ("first", "second") if fused else (element(b, scalar, [kept]) for _ in range(2))
    tiny, count = scalar.literal(1e-5), f"({scalar}){swept.stop}"
    root = scalar.libm("sqrt", f"{second} / {count} + {tiny}")
    # Each pass: its statistic, the starting value, the step, and the statement that finishes it.
    passes: list[tuple[str, int, Code, str]]
    value = f"({x} - {first}) / {second}"
    match b.pick("standard", "standard", "softmax", "norm", "range"):
        case "standard":
            passes = [
                (first, 0, f"{first} += {x};", f"{first} /= {count};"),
                (second, 0, f"{second} += {square(b, scalar, f'{x} - {first}')};", f"{second} = {root};"),
            ]
        case "softmax":
            step = [f"{result} = {scalar.libm('exp', f'{x} - {first}')};", f"{second} += {result};"]
            passes = [(first, -9, update(b, scalar, "max", first, x), ""), (second, 0, step, "")]
            value = f"{result} / {second}"
        case "norm":
            size = b.pick(f"{x} * {x}", magnitude(scalar, x))
            passes = [(second, 0, f"{second} += {size};", f"{second} = {scalar.literal(1)} / {root};")]
            value = f"{x} * {second}"
        case _:
            passes = [
                (first, 9, f"{first} = {extreme(b, scalar, 'min', first, x)};", ""),
                (second, -9, update(b, scalar, "max", second, x), f"{second} = {second} - {first} + {tiny};"),
            ]
    if b.chance(0.35):
        value = f"{value} * {element(b, scalar, [swept])} + {element(b, scalar, [swept])}"
    store = f"{result} = {value};"
    if fused:
        steps = [[f"{scalar} {name} = {start};", nest([swept], step), end] for name, start, step, end in passes]
        return nest([kept], steps, nest([swept], store))
    sweeps: list[Code] = []
    for name, start, sweep, end in passes:
        if b.chance(0.5):
            sweeps.append(nest([kept], f"{name} = {start};", nest([swept], sweep), end))
        else:
            sweeps.append([nest([kept], f"{name} = {start};"), nest(axes, sweep), nest([kept], end)])
    return [sweeps, nest(b.shuffled(axes, 0.3), store)]


def pairwise_statistics(b: Builder) -> Code:
    """A statistic of every pair of rows, or of columns, of one table."""
    scalar = b.real()
    n, m = b.extents(2)
    i, j, k = Axis("i", n), Axis("j", n), Axis("k", m)
    order = b.pick(1, -1)
    data = over(b, scalar, [i, k][::order])
    operands = [data(*[var, "k"][::order]) for var in "ij"]
    form = b.pick("centred", "precentred", "cosine", "distance", "weighted")
    summary, target = over(b, scalar, [i]), over(b, scalar, [i, j])
    before: list[Code] = []
    after: list[Code] = []
    if form in ("centred", "precentred", "cosine"):
        own = operands[:1] * (2 if form == "cosine" else 1)
        before.append(emit_fold(b, Fold(summary, [i], [k], own, scalar, plain=True)))
        before.append(nest([i], f"{summary('i')} /= ({scalar}){m};"))
    if form == "precentred":
        b.resetting(data)
        before.append(nest(b.shuffled([i, k]), f"{operands[0]} -= {summary('i')};"))
    elif form == "centred":
        operands = [f"({operand} - {summary(var)})" for operand, var in zip(operands, "ij", strict=True)]
    elif form == "weighted":
        operands.append(element(b, scalar, [k]))
    half = b.chance(0.6)
    pairs = [i, Axis("j", n, "i") if half else j]
    if form == "cosine":
        scale = scalar.libm("sqrt", f"{summary('i')} * {summary('j')} + {scalar.literal(1e-6)}")
        after.append(nest(pairs, f"{target('i', 'j')} /= {scale};"))
    if half and b.chance(0.7):
        after.append(loop("i", n, loop("j", "i", f"{target('i', 'j')} = {target('j', 'i')};")))

    def term(x: Sequence[str]) -> str:
        return distance(b, scalar, *x) if form == "distance" else " * ".join(x)

    fold = Fold(target, [i, j], [k], operands, scalar, term, below=("i", "j") if half else None, plain=True)
    return [before, emit_fold(b, fold, 0.55), after]
