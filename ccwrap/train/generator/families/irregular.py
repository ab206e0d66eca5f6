"""Loops whose addresses or control flow depend on their data."""

from ..builder import Builder, between
from ..expressions import clamp, condition, tree
from ..folds import element, grid
from ..scalars import F32, F64, I32, U8, U16, U32, U64
from ..syntax import Axis, Code, Line, block, loop, nest, otherwise, when


def _histogram(b: Builder) -> Code:
    axes, bins = grid(b, b.pick(1, 1, 2)), b.pick(16, 64, 256, 256, 1024)
    shape, here = [axis.stop for axis in axes], [axis.var for axis in axes]
    if b.chance(0.35):
        scalar = b.real()
        scaled = f"(int)(({element(b, scalar, axes)} + 1) * {bins // 2})"
        key = clamp(b, I32, scaled, 0, bins - 1)
    else:
        key = b.array(U8 if bins <= 256 else U16, *shape, fill=between(0, bins))(*here)
    kind = b.pick(U32, U32, F32, F64)
    counts = b.array(kind, str(bins))
    step = f"{counts('bin')} += {element(b, kind, axes) if kind.real else 1};"
    clear = loop("i", str(bins), f"{counts('i')} = 0;")
    total = loop("i", str(bins), f"{counts('i')} += {counts('i - 1')};", start="1") if b.chance(0.3) else ""
    return [clear, nest(b.shuffled(axes, 0.3), f"const int bin = {key};", step), total]


def _sparse(b: Builder) -> Code:
    """Products with a sparse matrix, in compressed rows or with a fixed count per row."""
    scalar, n = b.real(), b.length()
    mean = b.pick(3, 5) if b.several_nests else b.pick(4, 8, 16, 40)
    if b.chance(0.7):
        starts = b.array(I32, f"{n} + 1", fill=f"e * {mean} + (long)(u * {mean})")
        stored = f"({n} + 1) * {mean}"
        entries = Axis("k", f"({b.index}){starts('i + 1')}", starts("i"), trips=str(mean))
        shape, here = [stored], ["k"]
    else:
        entries, order = Axis("k", b.small(mean)), b.pick(1, 1, -1)
        shape, here = [n, entries.stop][::order], ["i", "k"][::order]
    nearby = b.pick(f"u * {n}", f"(long)(e / {mean} + u * 64) % {n}")
    column, value = b.array(I32, *shape, fill=nearby)(*here), b.array(scalar, *shape)(*here)
    form = b.pick("gather", "gather", "gather", "scatter", "dense")
    if form == "dense":
        width = b.small(4, 8, 16, 32)
        source, target = (b.array(scalar, n, width) for _ in range(2))
        return loop(
            "i",
            n,
            nest([entries], loop("j", width, f"{target('i', 'j')} += {value} * {source(column, 'j')};")),
        )
    source, target = (b.array(scalar, n) for _ in range(2))
    if form == "scatter":
        return loop("i", n, nest([entries], f"{target(column)} += {value} * {source('i')};"))
    return loop(
        "i",
        n,
        f"{scalar} acc = 0;",
        nest([entries], f"acc += {value} * {source(column)};"),
        f"{target('i')} = acc;",
    )


def indirect(b: Builder) -> Code:
    form = b.pick("histogram", "histogram", "sparse", "sparse", "gather", "scatter", "rows", "interpolate")
    if form == "histogram":
        return _histogram(b)
    if form == "sparse":
        return _sparse(b)
    scalar = b.scalar(0.3)
    if form == "rows":
        axes = grid(b, 2)
        chosen = b.pick(*axes)
        index = b.array(I32, chosen.stop, fill=f"u * {chosen.stop}")(chosen.var)
        moved = b.array(scalar, *(a.stop for a in axes))(*(index if a == chosen else a.var for a in axes))
        target, source = b.shuffled([moved, element(b, scalar, axes)])
        return nest(b.shuffled(axes, 0.3), f"{target} {b.pick('=', '+=') if scalar.real else '='} {source};")
    n = b.length()
    span = b.pick(n, b.small(64, 256, 4000))
    if form == "interpolate":
        scalar = b.real()
        knots = b.array(scalar, f"{span} + 2")
        place = [
            f"const {scalar} x = {b.array(scalar, n, fill=f'u * {span}')('i')};",
            "const int cell = (int)x;",
        ]
        value = f"{knots('cell')} + (x - cell) * ({knots('cell + 1')} - {knots('cell')})"
        return loop("i", n, place, f"{b.array(scalar, n)('i')} = {value};")
    lookup = b.array(scalar, span)
    slots = [lookup(b.array(b.pick(I32, I32, U32), n, fill=f"u * {span}")("i")) for _ in range(b.pick(1, 1, 2))]
    direct = b.array(scalar, n)("i")
    body: Code
    if form == "gather":
        body = f"{b.array(scalar, n)('i')} = {tree(b, scalar, [*slots, direct][: b.pick(len(slots), 3)])};"
    else:
        body = [f"{slot} {'+=' if scalar.real else b.pick('=', '^=')} {tree(b, scalar, [direct])};" for slot in slots]
    return loop("i", n, when(condition(b, scalar, direct), body) if b.chance(0.15) else body)


def _mixer(b: Builder, value: str, bits: int) -> Code:
    """Folds `value` into the unsigned states `h` and `g`."""
    odd, turn = b.rng.randrange(3, 1 << 31, 2), b.rng.randint(3, 19)
    match b.rng.randrange(7):
        case 0:
            return Line(f"h = (h ^ {value}) * {odd}u;", 1.0)
        case 1:
            return Line(f"h = h * {b.pick(31, 33, 131)} + {value};", 0.7)
        case 2:
            return [Line(f"h = ((h << {turn}) | (h >> {bits - turn})) ^ {value};", 0.5), "g += h;"]
        case 3:
            modulus = b.pick(251, 10007, 1000003)
            return [Line(f"h = (h + {value}) % {modulus};", 2.3), f"g = (g + h) % {modulus};"]
        case 4:
            table = b.array(U32, "256", fill=between(0, 4e9))
            return Line(f"h = {table(f'(h ^ {value}) & 255')} ^ (h >> 8);", 1.8)
        case 5:
            return [f"h += {value};", b.pick(f"g ^= {value};", "g += h;")]
        case _:
            return [f"h ^= {value};", loop("k", "8", Line(f"h = h & 1 ? (h >> 1) ^ {odd}u : h >> 1;", 0.8))]


def _search(b: Builder, n: str) -> Code:
    """Inner loops that stop early."""
    results = b.array(I32, n)
    match b.rng.randrange(4):
        case 0:
            width = b.small(16, 50, 200, literal=0.2)
            scalar = b.pick(I32, U8, F32, F64)
            hit = f"{b.array(scalar, n, width, fill=f'u * {width}')('i', 'j')} < 1"
            inner = nest([Axis("j", width, trips=f"{width} * 0.63")], when(hit, "found = (int)j;", "break;", runs="0"))
            return loop("i", n, "int found = -1;", inner, Line(f"{results('i')} = found;", 4))
        case 1:
            width = b.small(4, 8, 20)
            text, pattern = (b.array(U8, stop, fill=between(0, 2)) for stop in (f"{n} + {width}", width))
            inner = nest([Axis("j", width, trips="2")], f"if ({text('i + j')} != {pattern('j')}) break;", "run++;")
            return loop("i", n, "int run = 0;", inner, Line(f"{results('i')} = run;", 3))
        case 2:
            span = b.small(64, 500, 4096)
            keys, sorted_keys = b.array(I32, n, fill=f"u * 4 * {span}"), b.array(I32, span, fill="4 * e")
            halve = [
                when(f"{sorted_keys('mid')} < {keys('i')}", Line("lo = mid + 1;", 3)),
                otherwise("hi = mid;"),
            ]
            search = block("while (lo < hi)", f"const {b.index} mid = (lo + hi) / 2;", halve, runs=f"log2({span})")
            return loop("i", n, f"{b.index} lo = 0, hi = {span};", search, f"{results('i')} = (int)lo;")
        case _:
            scalar, limit = b.real(), b.small(8, 20)
            start = f"{scalar} x = {b.array(scalar, n, fill=between(0.1, 0.6))('i')}, z = 0;"
            step: Code = [Line("z = z * z + x;", 1.2), "if (z > 2) break;", "steps++;"]
            inner = nest([Axis("j", limit, trips=f"{limit} * 0.7")], step)
            return loop("i", n, start, "int steps = 0;", inner, f"{results('i')} = steps;")


def _stream(b: Builder, n: str) -> Code:
    """One pass with data-dependent state: an automaton, a filter, or a run-length coder."""
    result = b.array(I32, "1")(0)
    form = b.pick("table", "branches", "compact", "compact", "runs")
    if form == "compact":
        scalar = b.scalar(0.5)
        value, kept = b.array(scalar, n)("i"), b.array(scalar, n)("count")
        test = condition(b, scalar, value)
        branchy: Code = when(test, f"{kept} = {tree(b, scalar, [value])};", "count++;")
        body = b.pick(branchy, branchy, [f"{kept} = {value};", f"count += {test};"])
        return [f"{b.index} count = 0;", loop("i", n, body), f"{result} = (int)count;"]
    symbols, states = b.pick(4, 16, 64), b.pick(4, 16, 40)
    symbol = b.array(U8, n, fill=between(0, symbols))("i")
    if form == "table":
        moves = b.array(b.pick(U8, I32), str(states), str(symbols), fill=between(0, states))
        emit = b.pick("count += mode == 1;", f"{b.array(U8, n)('i')} = mode;")
        body = [Line(f"mode = {moves('mode', symbol)};", 1.6), emit]
    elif form == "runs":
        flush = [f"{b.array(I32, n)('count')} = mode;", "count++;", "mode = 0;"]
        body = [when(f"{symbol} != 0", "mode++;", runs="0.9"), otherwise(flush, runs="0.1")]
    else:
        body = [
            when(f"{symbol} == 0", "mode = 0;", runs="0.1"),
            block(f"else if (mode == 0 && {symbol} > 1)", "mode = 1;", "count++;", runs="0.1"),
            block(f"else if ({symbol} == 1)", f"mode = (mode + 1) % {b.pick(3, 4)};", runs="0.1"),
        ]
    return ["int mode = 0, count = 0;", loop("i", n, body), f"{result} = mode + count;"]


def scan(b: Builder) -> Code:
    """Hashes, checksums, state machines and searches."""
    form = b.pick("hash", "hash", "search", "stream")
    if form != "hash":
        return (_search if form == "search" else _stream)(b, b.length())
    state, axes = b.pick(U32, U32, U64), grid(b, b.pick(1, 2))
    value = element(b, b.pick(U8, U8, U16, U32), b.shuffled(axes, 0.3))
    digest = element(b, state, axes[:1]) if len(axes) == 2 else b.array(state, "1")(0)
    inner = nest(axes[-1:], [_mixer(b, value, 8 * state.size) for _ in range(b.pick(1, 1, 2))])
    return nest(axes[:-1], f"{state} h = {b.rng.randrange(1, 9999)}, g = 0;", inner, f"{digest} = h ^ g;")
