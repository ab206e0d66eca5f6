"""Operations on vectors, and on a matrix one vector at a time, real or with interleaved complex parts."""

from collections.abc import Callable

from ..builder import Builder, between
from ..expressions import magnitude
from ..syntax import Axis, Code, block, grouped, loop, nest, when

_Number = list[str]  # one part if real, two if complex


class _Algebra:
    def __init__(self, b: Builder) -> None:
        self.b, self.scalar, self.parts = b, b.real(), b.pick(1, 1, 2)
        self.order = b.pick(1, 1, -1)

    def array(self, *shape: str, fill: str = "", reset: bool = False) -> Callable[..., _Number]:
        *rows, width = shape[:: self.order]
        array = self.b.array(
            self.scalar, *rows, width if self.parts == 1 else f"2 * {grouped(width)}", fill=fill, reset=reset
        )

        def at(*indices: str) -> _Number:
            *row, col = indices[:: self.order]
            columns = [col] if self.parts == 1 else [f"2 * {grouped(col)}", f"2 * {grouped(col)} + 1"]
            return [array(*row, column) for column in columns]

        return at

    def names(self, name: str) -> _Number:
        return [name] if self.parts == 1 else [f"{name}_re", f"{name}_im"]

    def let(self, name: str, value: _Number) -> list[str]:
        return [f"{self.scalar} {part} = {text};" for part, text in zip(self.names(name), value, strict=False)]

    def factor(self) -> _Number:
        return [self.b.coefficient(self.scalar) for _ in range(self.parts)]

    def dot(self, axis: Axis, x: _Number, y: _Number) -> Code:
        """Declares `acc`."""
        return [self.let("acc", ["0", "0"]), nest([axis], _assign(self.names("acc"), "+=", _times(x, y)))]


def _times(x: _Number, y: _Number) -> _Number:
    if len(x) == 1:
        return [f"{x[0]} * {part}" for part in y]
    return [f"{x[0]} * {y[0]} - {x[1]} * {y[1]}", f"{x[0]} * {y[1]} + {x[1]} * {y[0]}"]


def _assign(target: _Number, operator: str, value: _Number) -> list[str]:
    return [f"{part} {operator} {text};" for part, text in zip(target, value, strict=True)]


def _rotation(a: _Algebra, x: _Number, y: _Number, cos: str, sin: str) -> Code:
    u, v = a.names("u"), a.names("w")
    first = _assign(x, "=", [f"{cos} * {p} + {sin} * {q}" for p, q in zip(u, v, strict=True)])
    second = _assign(y, "=", [f"{cos} * {q} - {sin} * {p}" for p, q in zip(u, v, strict=True)])
    return [a.let("u", x), a.let("w", y), first, second]


def _vector_step(a: _Algebra, axis: Axis, x: _Number, y: _Number) -> Code:
    b, scalar = a.b, a.scalar
    match b.rng.randrange(7):
        case 0 | 1:
            return nest([axis], _assign(y, "+=", _times(a.factor(), x)))
        case 2:
            return nest([axis], a.let("u", y), _assign(y, "=", _times(a.factor(), a.names("u"))))
        case 3:
            return nest([axis], _rotation(a, x, y, *(b.coefficient(scalar) for _ in range(2))))
        case 4:
            keep = when("v > best", "best = v;", f"found = {axis.var};", runs="0.01")
            size = f"const {scalar} v = {' + '.join(magnitude(scalar, part) for part in x)};"
            store = f"{b.array(scalar, '1')(0)} = best + found;"
            return [f"{scalar} best = 0;", f"{b.index} found = 0;", nest([axis], size, keep), store]
        case _:
            return [a.dot(axis, x, y), _assign(a.array("1")("0"), "=", a.names("acc"))]


def _vectors(a: _Algebra) -> Code:
    n = a.b.length()
    vectors = [a.array(n, reset=True)("i") for _ in range(2)]
    steps = [a.b.shuffled(vectors) for _ in range(a.b.pick(1, 2, 3))]
    return [block("", _vector_step(a, Axis("i", n), x, y)) for x, y in steps]


def _rank_one(a: _Algebra) -> Code:
    """Adds multiples of a vector to the rows of a matrix, or of those rows to a vector, skipping zeros."""
    b, (n, m) = a.b, a.b.extents(2)
    outer = b.chance(0.55)
    matrix, vector = a.array(n, m, reset=outer)("i", "j"), a.array(m, reset=not outer)("j")
    target, source = (matrix, vector) if outer else (vector, matrix)
    held = a.let("held", a.array(n, fill=f"u < {b.pick(0, 0, 0.05, 0.3)} ? 0 : u + 0.1")("i"))
    inner: Code = loop("j", m, _assign(target, b.pick("+=", "-="), _times(a.names("held"), source)))
    if b.chance(0.7):
        inner = when(" || ".join(f"{part} != 0" for part in a.names("held")), inner, runs="0.9")
    return loop("i", n, held, inner)


def _solve(a: _Algebra) -> Code:
    """A triangular system with a unit diagonal and small other elements."""
    b, (n,) = a.b, a.b.extents(1)
    matrix, x = a.array(n, n, fill=f"(u - 0.5) / {n}")("i", "j"), a.array(n, fill=between(0.5, 1.5), reset=True)
    down, by_dots = b.chance(0.5), b.chance(0.5)
    axis = Axis("j", n, "i + 1") if down == by_dots else Axis("j", "i")
    if by_dots:
        return loop("i", n, a.dot(axis, matrix, x("j")), _assign(x("i"), "-=", a.names("acc")), down=down)
    inner: Code = nest([axis], _assign(x("j"), "-=", _times(a.names("held"), matrix)))
    if b.chance(0.5):
        inner = when(f"{a.names('held')[0]} != 0", inner, runs="1")
    return loop("i", n, a.let("held", x("i")), inner, down=down)


def _reflect(a: _Algebra) -> Code:
    """Takes from each row a multiple of its projection on a vector."""
    b, (n, m) = a.b, a.b.extents(2)
    cell, count = a.array(n, m, reset=True)("i", "j"), b.small(1, 2, 4, literal=0.1)
    vector, along = a.array(count, m)("k", "j"), Axis("j", m, b.pick("0", "k"))
    scale = _assign(a.names("acc"), "*=", [f"{b.coefficient(a.scalar)} / ({a.scalar}){m}"] * a.parts)
    update = nest([along], _assign(cell, "-=", _times(a.names("acc"), vector)))
    return loop("k", count, loop("i", n, a.dot(along, cell, vector), scale, update))


def _rotations(a: _Algebra) -> Code:
    """Rotates each pair of neighbouring rows."""
    n, m = a.b.extents(2)
    matrix = a.array(f"{n} + 1", m, reset=True)
    cos, sin = (a.b.array(a.scalar, n, fill=between(0.55, 0.7))("i") for _ in range(2))
    angle = f"const {a.scalar} cs = {cos}, sn = {sin};"
    body = _rotation(a, matrix("i", "j"), matrix("i + 1", "j"), "cs", "sn")
    return loop("i", n, angle, loop("j", m, body))


def vector_algebra(b: Builder) -> Code:
    return b.pick(_vectors, _vectors, _rank_one, _rank_one, _solve, _reflect, _reflect, _rotations)(_Algebra(b))
