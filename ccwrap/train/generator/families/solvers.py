"""Triangular solves and eliminations, on diagonally dominant matrices that the driver restores."""

from ..builder import Array, Builder
from ..scalars import Scalar
from ..syntax import Axis, Code, loop, nest, when


def _dominant(b: Builder, scalar: Scalar, n: str, *, reset: bool) -> Array:
    return b.array(scalar, n, n, fill=f"row == col ? 2 * {n} + u : 0.1 + 0.9 * u", reset=reset)


def _subtract(b: Builder, scalar: Scalar, cell: str, axis: Axis, product: str, finish: str = "{}") -> Code:
    """Takes a dot product from `cell`, then passes the remainder through the `finish` template."""
    if b.chance(0.6):
        return [
            f"{scalar} acc = {cell};",
            nest([axis], f"acc -= {product};"),
            f"{cell} = {finish.format('acc')};",
        ]
    return [
        nest([axis], f"{cell} -= {product};"),
        "" if finish == "{}" else f"{cell} = {finish.format(cell)};",
    ]


def _substitution(b: Builder, scalar: Scalar) -> Code:
    """Forward or backward substitution, or both, for one right-hand side or many."""
    n, *sides = b.extents(b.pick(1, 2))
    matrix = _dominant(b, scalar, n, reset=False)
    order = b.pick(1, 1, -1)
    unknowns = b.array(scalar, *[n, *sides][::order], reset=True)
    columns = [Axis("j", stop) for stop in sides]
    x_i, x_k = (unknowns(*[var, *(axis.var for axis in columns)][::order]) for var in "ik")
    passes: list[Code] = []
    for backward in b.pick([False], [True], [False, True]):
        product = f"{matrix(*b.shuffled('ik', 0.4))} * {x_k}"
        if b.chance(0.55):
            known = Axis("k", n, "i + 1") if backward else Axis("k", "i")
            body = _subtract(b, scalar, x_i, known, product, f"{{}} / {matrix('i', 'i')}")
            passes.append(nest(b.shuffled([Axis("i", n, down=backward), *columns]), body))
        else:
            pending = Axis("i", "k") if backward else Axis("i", n, "k + 1")
            scale = nest(columns, f"{x_k} /= {matrix('k', 'k')};")
            spread = nest(b.shuffled([pending, *columns], 0.4), f"{x_i} -= {product};")
            passes.append(loop("k", n, scale, spread, down=backward))
    return passes


def _tridiagonal(b: Builder, scalar: Scalar) -> Code:
    """Many independent tridiagonal systems."""
    n, m = b.extents(2)
    order = b.pick(1, -1)
    values, factors = (b.array(scalar, *[n, m][::order], reset=reset) for reset in (True, False))
    x, x_before, f, f_before = (a(*[i, "j"][::order]) for a in (values, factors) for i in ("i", "i - 1"))
    rate = b.coefficient(scalar)
    forward = [f"{f} = {rate} / (3 - {rate} * {f_before});", f"{x} = ({x} + {x_before}) * {f};"]
    sweeps = [
        (Axis("i", n, "1"), forward),
        (Axis("i", n, "1", down=True), [f"{x_before} += {f_before} * {x};"]),
    ]
    if b.chance(0.5):
        return loop("j", m, [nest([axis], body) for axis, body in sweeps])
    return [nest([axis, Axis("j", m)], body) for axis, body in sweeps]


def elimination(b: Builder) -> Code:
    scalar = b.real()
    form = b.pick("solve", "solve", "solve", "rows", "rows", "dots", "symmetric", "project", "tridiagonal")
    if form == "solve":
        return _substitution(b, scalar)
    if form == "tridiagonal":
        return _tridiagonal(b, scalar)
    (n,) = b.extents(1)
    matrix, order = _dominant(b, scalar, n, reset=True), b.pick(1, 1, -1)

    def a(row: str, column: str) -> str:
        return matrix(*[row, column][::order])

    if form == "dots":
        product = f"{a('i', 'k')} * {a('k', 'j')}"
        lower = _subtract(b, scalar, a("i", "j"), Axis("k", "j"), product, f"{{}} / {a('j', 'j')}")
        upper = _subtract(b, scalar, a("i", "j"), Axis("k", "i"), product)
        return loop("j", n, loop("i", "j + 1", upper), loop("i", n, lower, start="j + 1"))
    if form == "symmetric":
        pivot = _subtract(
            b,
            scalar,
            a("j", "j"),
            Axis("k", "j"),
            f"{a('j', 'k')} * {a('j', 'k')}",
            scalar.libm("sqrt", "{}"),
        )
        below = _subtract(
            b, scalar, a("i", "j"), Axis("k", "j"), f"{a('i', 'k')} * {a('j', 'k')}", f"{{}} / {a('j', 'j')}"
        )
        return loop("j", n, pivot, loop("i", n, below, start="j + 1"))
    if form == "project":
        norm: Code = [f"{scalar} norm = 0;", loop("j", n, f"norm += {a('k', 'j')} * {a('k', 'j')};")]
        dot: Code = [
            f"{scalar} dot = 0;",
            loop("j", n, f"dot += {a('k', 'j')} * {a('i', 'j')};"),
            "dot /= norm;",
        ]
        return loop(
            "k",
            n,
            norm,
            loop("i", n, dot, loop("j", n, f"{a('i', 'j')} -= dot * {a('k', 'j')};"), start="k + 1"),
        )
    rest = [Axis("i", n, "k + 1"), Axis("j", n, "k + 1")]
    if b.chance(0.35):
        trailing = nest(b.shuffled(rest), f"{a('i', 'j')} -= {a('i', 'k')} * {a('k', 'j')};")
        return loop("k", n, nest(rest[:1], f"{a('i', 'k')} /= {a('k', 'k')};"), trailing)
    row = [
        f"const {scalar} factor = {a('i', 'k')} / {a('k', 'k')};",
        nest(rest[1:], f"{a('i', 'j')} -= factor * {a('k', 'j')};"),
    ]
    if b.chance(0.5):
        side = b.array(scalar, n, reset=True)
        row.append(f"{side('i')} -= factor * {side('k')};")
    return loop("k", n, nest(rest[:1], row) if b.chance(0.65) else loop("i", n, when("i != k", row, runs="1")))
