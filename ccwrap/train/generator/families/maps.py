"""Nests whose iterations are independent: elementwise maps, outer products and layout changes."""

from ..builder import Builder, between
from ..expressions import condition, tree
from ..folds import element, grid, over
from ..scalars import F32, F64, I32, U32
from ..syntax import Axis, Code, loop, nest, otherwise, shifted, when


def elementwise(b: Builder) -> Code:
    scalar = b.scalar(0.35)
    axes = grid(b, b.pick(1, 2))
    inputs = [element(b, scalar, axes) for _ in range(b.pick(1, 2, 2, 3, 4))]
    if len(axes) == 2 and b.chance(0.45):
        inputs.append(element(b, scalar, b.pick(axes[:1], axes[1:], axes[::-1])))
    statements: list[Code] = []
    for place in range(b.pick(1, 1, 1, 2, 3)):
        leaves = inputs if place == 0 else b.rng.sample(inputs, b.rng.randint(1, len(inputs)))
        value = tree(b, scalar, [*leaves, *leaves[: b.pick(0, 0, 1, 2)]], calls=0.2)
        cell = element(b, b.real() if b.chance(0.1) else scalar, axes)
        store = f"{cell} {b.pick('=', '=', '+=') if scalar.real else '='} {value};"
        test = condition(b, scalar, inputs[0])
        match b.rng.randrange(12):
            case 0:
                statements.append(when(test, store))
            case 1:
                statements.append([when(test, store), otherwise(f"{cell} = {tree(b, scalar, leaves[:2])};")])
            case 2:
                statements.append(f"{cell} = {test} ? {value} : {leaves[-1]};")
            case 3:
                statements.append([when(f"{b.derived('1')} > 0", store, runs="1"), otherwise(f"{cell} = 0;")])
            case _:
                statements.append(store)
    order = b.shuffled(axes, 0.6)
    if len(axes) == 2 and b.chance(0.1):
        return nest(order[:1], when(condition(b, scalar, element(b, scalar, order[:1])), nest(order[1:], statements)))
    if b.chance(0.1):
        order[-1] = b.pick(
            Axis(order[-1].var, order[-1].stop, down=True), Axis(order[-1].var, order[-1].stop, step="2")
        )
    return nest(order, statements) if b.chance(0.7) else [nest(order, statement) for statement in statements]


def outer_update(b: Builder) -> Code:
    """Adds one or more outer products to a matrix. Positive data keeps a damped matrix away from zero."""
    scalar = b.pick(F32, F32, F64, F64, U32)
    i, j = grid(b, 2)
    triangular = b.chance(0.2)
    if triangular:
        j = Axis("j", i.stop)
    fill = between(0.5, 1.5) if scalar.real else ""
    cell = element(b, scalar, [i, j])
    outer, inner = b.shuffled([i, j], 0.6)
    pairs = [
        [b.array(scalar, axis.stop, fill=fill)(axis.var) for axis in (outer, inner)] for _ in range(b.pick(1, 1, 2, 3))
    ]
    held = []
    if b.chance(0.4):
        held.append(f"const {scalar} held = {b.coefficient(scalar)} * {pairs[0][0]};")
        pairs[0][0] = "held"
    value = " + ".join(" * ".join(pair) for pair in pairs)
    damped = f"{cell} = {b.coefficient(scalar)} * {cell} + {value};"
    store = b.pick(f"{cell} += {value};", f"{cell} -= {value};", f"{cell} = {value};", damped)
    if triangular:
        inner = b.pick(Axis(inner.var, f"{outer.var} + 1"), Axis(inner.var, inner.stop, outer.var))
    code = [nest([outer], held, nest([inner], store))]
    if b.chance(0.25):
        free, reduced = b.shuffled([i, j])
        step = f"acc += {cell} * {element(b, scalar, [reduced])};"
        code.append(nest([free], f"{scalar} acc = 0;", nest([reduced], step), f"{element(b, scalar, [free])} = acc;"))
    return code


def _interleave(b: Builder) -> Code:
    """Moves between packed channels and planes."""
    scalar, n = b.scalar(0.5), b.length()
    count = b.pick(2, 3, 4, 6, 8)
    rolled = b.chance(0.5)
    channels = b.small(count) if rolled else str(count)
    packed, direction = b.array(scalar, n, channels), b.pick(1, -1)
    if rolled:
        copy = " = ".join([packed("i", "j"), b.array(scalar, channels, n)("j", "i")][::direction])
        return nest(b.shuffled([Axis("i", n), Axis("j", channels)]), f"{copy};")
    return loop(
        "i",
        n,
        [" = ".join([packed("i", c), b.array(scalar, n)("i")][::direction]) + ";" for c in range(count)],
    )


def layout(b: Builder) -> Code:
    form = b.pick("transpose", "transpose", "permute", "in place", "interleave", "rotate", "resample", "pad")
    if form == "interleave":
        return _interleave(b)
    scalar = b.scalar(0.4)
    axes = grid(b, 3 if form == "permute" and not b.several_nests else 2)
    n, m = axes[0].stop, axes[1].stop
    if form == "in place":
        matrix = b.array(scalar, n, n)
        here, there = matrix("i", "j"), matrix("j", "i")
        swap = [f"{scalar} saved = {here};", f"{here} = {there};", f"{there} = saved;"]
        average = [f"{here} = ({here} + {there}) / 2;", f"{there} = {here};"]
        inner = b.pick(Axis("j", "i"), Axis("j", n, "i + 1"))
        return nest([axes[0], inner], b.pick(swap, swap, average))
    target = element(b, b.pick(F32, I32) if scalar.size < 4 and b.chance(0.3) else scalar, axes)
    if form == "rotate":
        rows, columns = (b.pick(a.var, f"{a.stop} - 1 - {a.var}", f"{a.stop} - 1 - {a.var}") for a in axes)
        value = b.array(scalar, m, n)(columns, rows) if b.chance(0.6) else b.array(scalar, n, m)(rows, columns)
    elif form == "resample" and b.chance(0.4):
        value = b.array(scalar, f"{n} / 2 + 1", f"{m} / 2 + 1")("i / 2", "j / 2")
    elif form == "resample":
        source = b.array(scalar, f"2 * {n}", f"2 * {m}")
        corners = [source(shifted("2 * i", row), shifted("2 * j", col)) for row in (0, 1) for col in (0, 1)]
        value = b.pick(corners[0], f"({' + '.join(corners)}) / 4", tree(b, scalar, corners))
    elif form == "pad":
        margin = b.small(1, 2, 5)
        value = b.array(scalar, f"{n} + 2 * {margin}", f"{m} + 2 * {margin}")(f"i + {margin}", f"j + {margin}")
    else:
        order = b.pick(axes[::-1], axes[1:] + axes[:1], axes[:-2] + axes[:-3:-1])
        value = over(b, scalar, order)(*(axis.var for axis in order))
    if b.chance(0.3) and form != "resample":
        value = tree(b, scalar, [value, element(b, scalar, axes)][: b.pick(1, 2)])
    return nest(b.shuffled(axes, 0.7), f"{target} = {value};")
