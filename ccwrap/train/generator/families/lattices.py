"""Dynamic programming in place over a row or two, and lattices whose rows shrink or grow."""

from ..builder import Builder, between
from ..expressions import extreme
from ..folds import update
from ..scalars import F32, F64, I16, I32, I64, U8, U32, U64
from ..syntax import Axis, Code, Line, loop, nest


def _lattice(b: Builder) -> Code:
    scalar, (n,), reach = b.real(), b.extents(1), b.pick(1, 1, 2)
    size = f"{n} + {reach}"
    row, floor = b.array(scalar, size), b.array(scalar, size, fill=between(0.5, 1.5))
    shares = [b.coefficient(scalar, 0.999 / (reach + 1), 1 / (reach + 1)) for _ in range(reach + 1)]
    value = " + ".join(f"{share} * {row(f'j + {c}' if c else 'j')}" for c, share in enumerate(shares))
    match b.rng.randrange(4):
        case 0:
            value = extreme(b, scalar, b.pick("min", "max"), value, floor("j"))
        case 1:
            value = f"{row('j')} + {b.coefficient(scalar)} * ({row('j + 1')} - {row('j')})"
        case 2:
            value = f"{extreme(b, scalar, 'max', row('j'), row('j + 1'))} + {floor('j')}"
    step = f"{row('j')} = {value};"
    shrinking = loop("i", n, loop("j", "i + 1", step), down=True)
    sweeps = b.pick(shrinking, loop("i", n, loop("j", f"{n} - i", step)))
    return [loop("j", size, f"{row('j')} = {floor('j')};"), sweeps]


def _counting(b: Builder) -> Code:
    """Counts ways, with wrapping or modular sums."""
    scalar, (n, m) = b.pick(U32, U32, U64, I32), b.extents(2)
    row = b.array(scalar, m)
    fixed = b.chance(0.4)
    gap = "1" if fixed else "gap"
    total = f"{row('j')} + {row(f'j - {gap}')}"
    if scalar == I32 or b.chance(0.3):
        modulus = b.pick(10007, 998244353, 1000000007)
        total = b.pick(f"({total}) % {modulus}", f"{total} >= {modulus} ? {total} - {modulus} : {total}")
    pick = "" if fixed else f"const {b.index} gap = {b.array(I32, n, fill=between(1, b.pick(8, 40)))('i')};"
    inner = nest([Axis("j", m, gap, down=b.chance(0.5), trips=m)], f"{row('j')} = {total};")
    return [loop("j", m, f"{row('j')} = j == 0;"), loop("i", n, pick, inner)]


def _two_rows(b: Builder) -> Code:
    """Each row of scores comes from the last, and the two take turns."""
    scalar, (n, m) = b.pick(I32, I32, I32, I64, F32, F64), b.extents(2)
    which, rows = b.pick("min", "max"), b.array(scalar, "2", f"{m} + 2")
    kind = b.pick(scalar, U8, I16)
    cost = b.array(kind, n, m, fill=between(0, 50))("i", "j")
    if b.chance(0.5):
        cost = f"({b.array(U8, n, fill=between(0, 4))('i')} != {b.array(U8, m, fill=between(0, 4))('j')})"
    earlier = [rows("last", "j"), b.pick(rows("now", "j"), rows("last", "j + 2"))]
    body = [
        f"{scalar} best = {rows('last', 'j + 1')};",
        *(f"best = {extreme(b, scalar, which, 'best', f'{cell} + {b.coefficient(scalar)}')};" for cell in earlier),
    ]
    store = Line(f"{rows('now', 'j + 1')} = best + {cost};", 1.5 * ("now" in earlier[1]))
    clear = loop("j", f"{m} + 2", f"{rows(0, 'j')} = 0;", f"{rows(1, 'j')} = 0;")
    return [clear, loop("i", n, f"const {b.index} now = i & 1, last = 1 - now;", loop("j", m, body, store))]


def _prefixes(b: Builder) -> Code:
    """Each cell takes the best of all the cells before it, or offers itself to those after it."""
    scalar, (n,), which = b.pick(I32, I32, I64, F32, F64), b.extents(1), b.pick("min", "max")
    best, price = b.array(scalar, n), b.array(scalar, n, fill=between(1, 100))
    pull = b.chance(0.6)
    low, high = "ji" if pull else "ij"
    gain = b.pick(price(f"{high} - {low}"), f"({price(low)} < {price(high)})", f"{price(low)} * {price(high)}")
    step = update(b, scalar, which, best(high), f"{best(low)} + {gain}")
    inner = loop("j", "i", step) if pull else loop("j", n, step, start="i + 1")
    return [loop("i", n, f"{best('i')} = {price('i')};"), loop("i", n, inner)]


def _both_ways(b: Builder) -> Code:
    """Spreads distances forwards, then backwards."""
    scalar, (n, m) = b.pick(I32, I16, F32), b.extents(2)
    cells, step = b.array(scalar, n, m, fill="u < 0.02 ? 0 : 9999", reset=True), b.coefficient(scalar)
    passes, planar = [], b.chance(0.6)
    for down, sign in ((False, "-"), (True, "+")):
        others = [cells("i", f"j {sign} 1"), cells(f"i {sign} 1", "j")] if planar else [cells(f"i {sign} 1", "j")]
        body = [f"{cells('i', 'j')} = {extreme(b, scalar, 'min', cells('i', 'j'), f'{x} + {step}')};" for x in others]
        axes = [Axis(var, f"{stop} - 1", "1", down=down) for var, stop in (("i", n), ("j", m))]
        passes.append(nest(axes, [Line(text, 0.8 * planar) for text in body]))
    return passes


def row_programme(b: Builder) -> Code:
    return b.pick(_lattice, _lattice, _counting, _two_rows, _prefixes, _both_ways)(b)
