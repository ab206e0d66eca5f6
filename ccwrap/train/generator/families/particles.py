"""Point data: all-pairs interactions, nearest searches and small fixed-size transforms."""

from collections.abc import Callable

from ..builder import Builder
from ..expressions import distance, extreme, tree
from ..scalars import F32, F64, I16, I32, U8, Scalar
from ..syntax import Axis, Code, loop, nest, when

_Points = Callable[[str, int], str]


def _points(b: Builder, scalar: Scalar, storage: str, n: str, rank: int) -> _Points:
    """Declares `n` points and returns a function from an index and a coordinate to that element."""
    if storage == "planes":
        planes = [b.array(scalar, n) for _ in range(rank)]
        return lambda index, c: planes[c](index)
    if storage == "packed":
        return b.array(scalar, n, str(rank))
    items = b.array(scalar, n, fields=["x", "y", "z", "w"][:rank] + ["mass", "age", "tag"][: b.pick(0, 1, 3)])
    return lambda index, c: f"{items(index)}.{'xyzw'[c]}"


def _storage(b: Builder) -> str:
    return b.pick("planes", "packed", "struct", "struct")


def _nearest(b: Builder) -> Code:
    scalar = b.pick(F32, F32, F64, F64, I16, U8)
    total = scalar.promoted
    n, m = b.extents(2) if b.chance(0.6) else (b.length(), b.small(4, 8, 16, 40, literal=0.2))
    measure: Code
    if b.chance(0.6):
        rank = b.small(3, 4, 8, 16, 32, 50)
        order = b.pick(1, 1, 1, -1)
        centres = b.array(scalar, *[m, rank][::order])(*["j", "k"][::order])
        step = f"d += {distance(b, scalar, b.array(scalar, n, rank)('i', 'k'), centres)};"
        measure = [f"{total} d = 0;", loop("k", rank, step, "if (d > best) break;" if b.chance(0.12) else "")]
    else:
        count, storage = b.pick(2, 3), _storage(b)
        queries, sites = (_points(b, scalar, storage, stop, count) for stop in (n, m))
        measure = [
            [f"const {total} d{c} = {queries('i', c)} - {sites('j', c)};" for c in range(count)],
            f"const {total} d = {' + '.join(f'd{c} * d{c}' for c in range(count))};",
        ]
    keep: Code = when("d < best", "best = d;", "found = (int)j;", runs="0.1")
    if b.chance(0.3):
        keep = b.pick(f"best = {extreme(b, total, 'min', 'best', 'd')};", f"found += d < {b.coefficient(total)};")
    stores = [f"{b.array(I32, n)('i')} = found;", f"{b.array(total, n)('i')} = best;"]
    return loop("i", n, f"{total} best = 100000000;", "int found = 0;", loop("j", m, measure, keep), stores)


def all_pairs(b: Builder) -> Code:
    if b.chance(0.45):
        return _nearest(b)
    scalar, storage, rank = b.real(), _storage(b), b.pick(1, 2, 3, 3)
    (n,) = b.extents(1)
    places = _points(b, scalar, storage, n, rank)
    one, root = scalar.literal(1), scalar.libm("sqrt", "r2")
    squares = " + ".join(f"d{c} * d{c}" for c in range(rank))
    geometry = [f"const {scalar} d{c} = {places('j', c)} - {places('i', c)};" for c in range(rank)]
    geometry.append(f"const {scalar} r2 = {squares} + {b.coefficient(scalar, 0.01, 0.1)};")
    law = b.pick(f"{one} / (r2 * {root})", f"{one} / {root}", f"{one} / (r2 * r2)", scalar.libm("exp", "-r2"), "r2")
    if b.chance(0.5):
        law = f"{b.array(scalar, n)('j')} * {law}"
    strength = f"const {scalar} f = {law};"
    form = b.pick("gather", "gather", "memory", "mutual", "matrix")
    if form == "matrix":
        return loop("i", n, loop("j", n, geometry, strength, f"{b.array(scalar, n, n)(*b.shuffled('ij', 0.4))} = f;"))
    forces = _points(b, scalar, storage, n, rank)
    sums = [forces("i", c) if form == "memory" else f"sum{c}" for c in range(rank)]
    body: list[Code] = [strength, [f"{sums[c]} += f * d{c};" for c in range(rank)]]
    if form == "mutual":
        body.append([f"{forces('j', c)} -= f * d{c};" for c in range(rank)])
    if b.chance(0.4):
        body = [b.pick(when("i != j", body, runs="1"), when(f"r2 < {b.coefficient(scalar)}", body, runs="0.3"))]
    inner = loop("j", n, geometry, body, start="i + 1" if form == "mutual" else "0")
    if form == "memory":
        return loop("i", n, [f"{cell} = 0;" for cell in sums], inner)
    stores = [f"{forces('i', c)} += {sums[c]};" for c in range(rank)]
    return loop("i", n, [f"{scalar} {name} = 0;" for name in sums], inner, stores)


def _blocks(b: Builder, scalar: Scalar, n: str) -> Code:
    """Multiplies each of many small blocks by a matrix, once or from both sides."""
    side = str(b.pick(2, 3, 4, 4, 8))
    total = scalar.promoted
    source, target = b.array(scalar, n, side, side), b.array(total, n, side, side)
    basis = b.array(scalar, side, side)

    def multiply(cell: str, product: str) -> Code:
        inner = loop("l", side, f"acc += {product};")
        return nest(b.shuffled([Axis("j", side), Axis("k", side)]), f"{total} acc = 0;", inner, f"{cell} = acc;")

    right = b.pick(basis("l", "k"), basis("k", "l"), b.array(scalar, n, side, side)("i", "l", "k"))
    product = f"{source('i', 'j', 'l')} * {right}"
    if b.chance(0.5):
        return loop("i", n, multiply(target("i", "j", "k"), product))
    second = multiply(target("i", "j", "k"), f"{basis('j', 'l')} * part[l][k]")
    return loop("i", n, f"{total} part[{side}][{side}];", multiply("part[j][k]", product), second)


def small_transform(b: Builder) -> Code:
    scalar, n = b.pick(F32, F32, F32, F64, F64, I16), b.length()
    form = b.pick("blocks", "blocks", "rolled", "unrolled", "unit", "advance", "polynomial", "fields")
    if form == "blocks" and not b.several_nests:
        return _blocks(b, scalar, n)
    rank, total = b.pick(2, 3, 3, 4), scalar.promoted
    if form == "polynomial" and scalar.real:
        degree = b.small(3, 5, 8, 12)
        horner = loop("k", degree, f"acc = acc * {b.array(scalar, n)('i')} + {b.array(scalar, degree)('k')};")
        return loop("i", n, f"{scalar} acc = 0;", horner, f"{b.array(scalar, n)('i')} = acc;")
    if form in ("rolled", "blocks"):
        side = b.small(rank, 6, literal=0.8)
        inner = loop(
            "k",
            side,
            f"acc += {b.array(scalar, side, side)('j', 'k')} * {b.array(scalar, n, side)('i', 'k')};",
        )
        return loop("i", n, loop("j", side, f"{total} acc = 0;", inner, f"{b.array(total, n, side)('i', 'j')} = acc;"))
    storage = _storage(b)
    source, target = (_points(b, kind, storage, n, rank) for kind in (scalar, total))
    names = [f"v{c}" for c in range(rank)]
    body = [f"const {total} {name} = {source('i', c)};" for c, name in enumerate(names)]
    if form == "unrolled":
        matrix = b.array(scalar, str(rank), str(rank))
        values = [" + ".join(f"{matrix(r, c)} * v{c}" for c in range(rank)) for r in range(rank)]
    elif form == "unit" and scalar.real:
        length = scalar.libm("sqrt", " + ".join([*(f"{v} * {v}" for v in names), scalar.literal(1e-6)]))
        body.append(f"const {scalar} scale = 1 / {length};")
        values = [f"{name} * scale" for name in names]
    elif form == "advance" and scalar.real:
        step = b.coefficient(scalar, 0.01, 0.05)
        values = [f"{target('i', c)} + {step} * v{c}" for c in range(rank)]
    else:
        values = [tree(b, scalar, b.rng.sample(names, 2), calls=0.15) for _ in names]
    body += [f"{target('i', c)} = {value};" for c, value in enumerate(values)]
    if form == "advance" and scalar.real and b.chance(0.5):
        body += [f"if ({target('i', c)} > 1) {target('i', c)} -= 2;" for c in range(rank)]
    return loop("i", n, body)
