"""Work on many small blocks or a few channels, where the inner loops are too short for wide plans."""

from ..builder import Builder, between
from ..expressions import clamp, distance, tree
from ..scalars import F32, F64, I16, U8
from ..syntax import Axis, Code, loop, nest, when


def _tiles(b: Builder) -> Code:
    """Compares, quantises or averages each tile of an image."""
    side, (n, m) = b.small(3, 4, 4, 8, 8, literal=0.75), b.extents(2)
    scalar = b.pick(U8, U8, I16, F32)
    total, shape = scalar.promoted, (f"{side} * {n}", f"{side} * {m} + 8")
    first, second = (b.array(scalar, *shape) for _ in range(2))
    row, col, inside = f"{side} * i + k", f"{side} * j + l", [Axis("k", side), Axis("l", side)]
    x, y, result = first(row, col), second(row, col), b.array(total, n, m)("i", "j")
    body: Code
    match b.rng.randrange(4):
        case 0:
            cost = nest(inside, f"acc += {distance(b, total, x, second(row, col + ' + t'))};")
            search = loop("t", b.small(2, 4, 8), f"{total} acc = 0;", cost, when("acc < best", "best = acc;"))
            body = [f"{total} best = 100000000;", search, f"{result} = best;"]
        case 1:
            step = b.array(total, side, side, fill=between(1, 30))("k", "l")
            value = b.pick(f"{x} / {step}", f"{x} * {step} / 32", clamp(b, total, f"{x} + {step}", 0, 100))
            body = nest(inside, f"{y} = {value};")
        case 2:
            mean = [f"{total} acc = 0;", nest(inside, f"acc += {x};"), f"acc /= ({total})({side} * {side});"]
            body = [mean, f"{result} = acc;", nest(inside, f"{y} = {x} - acc;") if b.chance(0.6) else ""]
        case _:
            body = [f"{total} acc = 0;", nest(inside, f"acc += {tree(b, total, [x, y])};"), f"{result} = acc;"]
    return loop("i", n, loop("j", m, body))


def _channels(b: Builder) -> Code:
    """Remixes, meters or interpolates interleaved frames."""
    scalar, n = b.pick(F32, F32, F64, I16), b.length()
    total, count = scalar.promoted, b.small(2, 2, 3, 4, 6, 8, literal=0.35)
    source = b.array(scalar, f"{n} + 1", count)
    x = source("i", "k")
    match b.rng.randrange(4):
        case 0:
            outputs = b.small(1, 2, 2, 4, 6, literal=0.35)
            dot = loop("k", count, f"acc += {x} * {b.array(scalar, outputs, count)('j', 'k')};")
            store = f"{b.array(total, n, outputs)('i', 'j')} = acc;"
            return loop("i", n, loop("j", outputs, f"{total} acc = 0;", dot, store))
        case 1:
            level = b.array(total, count)("k")
            step = b.pick(f"if ({x} > {level}) {level} = {x};", f"{level} += {x} / 2;")
            return [loop("k", count, f"{level} = 0;"), loop("i", n, loop("k", count, step))]
        case 2:
            value = f"{x} + share * ({source('i + 1', 'k')} - {x})"
        case _:
            value = tree(b, total, [x, b.array(scalar, count)("k"), "share"])
    store = f"{b.array(total, n, count)('i', 'k')} = {value};"
    return loop("i", n, f"const {total} share = {b.array(scalar, n)('i')};", loop("k", count, store))


def _matrices(b: Builder) -> Code:
    """Each item has a small matrix of its own."""
    scalar, n, side = b.real(), b.length(), b.small(2, 3, 3, 4, 4, 6, literal=0.75)
    matrix, vector = b.array(scalar, n, side, side), b.array(scalar, n, side)
    square = [Axis("j", side), Axis("k", side)]
    match b.rng.randrange(3):
        case 0:
            store = f"{b.array(scalar, n, side)('i', 'j')} = acc;"
            dot = loop("k", side, f"acc += {matrix('i', *b.shuffled('jk'))} * {vector('i', 'k')};")
            return loop("i", n, loop("j", side, f"{scalar} acc = 0;", dot, store))
        case 1:
            total = b.array(scalar, side, side)("j", "k")
            term = f"{vector('i', 'j')} * {b.pick(vector('i', 'k'), matrix('i', 'j', 'k'))}"
            return [nest(square, f"{total} = 0;"), loop("i", n, nest(square, f"{total} += {term};"))]
        case _:
            step = f"acc += {vector('i', 'j')} * {matrix('i', 'j', 'k')} * {vector('i', 'k')};"
            return loop("i", n, f"{scalar} acc = 0;", nest(square, step), f"{b.array(scalar, n)('i')} = acc;")


def short_blocks(b: Builder) -> Code:
    return b.pick(_tiles, _channels, _matrices)(b)
