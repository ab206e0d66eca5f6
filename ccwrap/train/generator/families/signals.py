"""Signal processing: finite and recursive filters, complex arithmetic and butterflies."""

from collections.abc import Callable, Sequence

from ..builder import Builder, between
from ..expressions import distance, magnitude
from ..folds import Fold, element, emit_fold, over
from ..scalars import F32, F64, I16, I32, I64, Scalar
from ..syntax import Axis, Code, Line, block, loop, nest, otherwise, when


def fir(b: Builder) -> Code:
    scalar, total = b.pick((F32, F32), (F32, F32), (F64, F64), (F64, F64), (F32, F64), (I16, I32), (I32, I64))
    form = b.pick("plain", "plain", "decimate", "channels", "channels", "lags", "causal", "symmetric", "phases")
    n = b.length()
    taps = b.small(*((4, 8, 12) if b.several_nests else (4, 5, 8, 16, 24, 31, 64, 127)), literal=0.35)
    i, k = Axis("i", n), Axis("k", taps)
    free, reduced = [i], [k]
    if form == "lags":
        total = total if total.real else I64
        signal = b.array(scalar, f"{n} + {taps}")
        free, reduced = [k], [i]
        operands = [signal("i + k"), b.pick(signal, b.array(scalar, n))("i")]
    elif form == "causal":
        product = f"acc += {b.array(scalar, taps)('k')} * {b.array(scalar, n)('i - k')};"
        end = f"const {b.index} end = i + 1 < {taps} ? i + 1 : {taps};"
        inner = b.pick(
            nest([k], when("i >= k", product, runs="1")), [end, nest([Axis("k", "end", trips=taps)], product)]
        )
        return nest([i], f"{total} acc = 0;", inner, f"{element(b, total, [i])} = acc;")
    elif form == "channels":
        channel, order = Axis("j", b.small(2, 2, 4, 6, 8)), b.pick(1, -1)
        free = [i, channel][::order]
        signal = b.array(scalar, *[f"{n} + {taps}", channel.stop][::order])
        operands = [signal(*["i + k", "j"][::order]), element(b, scalar, b.pick([k], [channel, k]))]
    elif form == "phases":
        free = [i, Axis("j", b.small(2, 3, 4))]
        operands = [b.array(scalar, f"{n} + {taps}")("i + k"), element(b, scalar, b.shuffled([free[1], k]))]
    elif form == "symmetric":
        signal = b.array(scalar, f"{n} + 2 * {taps}")
        operands = [f"({signal('i + k')} + {signal(f'i + 2 * {taps} - 1 - k')})", element(b, scalar, [k])]
    else:
        hop = f"{b.small(2, 3, 4, 8)} * " if form == "decimate" else ""
        index = b.pick(f"{hop}i + k", f"{hop}i + {taps} - 1 - k")
        operands = [b.array(scalar, f"{hop}{n} + {taps}")(index), element(b, scalar, [k])]

    def term(x: Sequence[str]) -> str:
        if b.chance(0.12):
            return distance(b, scalar, *x)
        return " * ".join(x) if scalar == total else f"({total}){x[0]} * {x[1]}"

    return emit_fold(b, Fold(over(b, total, free), free, reduced, operands, scalar, term), 0.65)


def _section(b: Builder, scalar: Scalar, state: Sequence[str]) -> Code:
    """One stable filter stage that replaces the sample `v`. Each feedback gain is below 0.45."""
    first, second = state
    if not scalar.real:
        return [Line(f"{first} += (v - {first}) >> {b.pick(2, 3, 5)};", 0.8), f"v = {first};"]
    gain, other, forward = (b.coefficient(scalar, 0.1, 0.44) for _ in range(3))
    match b.rng.randrange(4):
        case 0:
            return [Line(f"{first} += {gain} * (v - {first});", 2), f"v = {first};"]
        case 1:
            rising = Line(f"{first} += {gain} * (v - {first});", 3)
            falling = Line(f"{first} += {other} * (v - {first});", 3)
            return [
                f"v = {magnitude(scalar, 'v')};",
                when(f"v > {first}", rising),
                otherwise(falling),
                f"v = {first};",
            ]
        case 2:
            feedback = Line(f"const {scalar} w = v + {gain} * {first} - {other} * {second};", 2)
            return block(
                "",
                feedback,
                f"v = w + {forward} * {first} + {second};",
                f"{second} = {first};",
                f"{first} = w;",
            )
        case _:
            output = Line(f"const {scalar} w = {forward} * v + {first};", 2.4)
            return block("", output, f"{first} = v + {gain} * w + {second};", f"{second} = v - {other} * w;", "v = w;")


def recursive_filter(b: Builder) -> Code:
    scalar = b.pick(F32, F32, F32, F64, F64, I32)
    form = b.pick("local", "local", "stored", "stored", "cascade", "history", "order")
    if form in ("cascade", "order") and scalar.real:
        n, count = b.length(), b.small(2, 4, 6, 10)
        source = b.array(scalar, n)
        if form == "cascade":
            memory = b.array(scalar, count, "2")
            stages = loop("k", count, _section(b, scalar, [memory("k", 0), memory("k", 1)]))
            return loop("i", n, f"{scalar} v = {source('i')};", stages, f"{b.array(scalar, n)('i')} = v;")
        output, gains = b.array(scalar, f"{n} + {count}"), b.array(scalar, count, fill=between(-0.09, 0.09))
        inner = loop("k", count, Line(f"acc -= {gains('k')} * {output(f'i + {count} - 1 - k')};", 0.8))
        return loop("i", n, f"{scalar} acc = {source('i')};", inner, f"{output(f'i + {count}')} = acc;")
    n, channels = b.extents(2) if b.chance(0.5) else (b.length(), b.small(1, 2, 2, 4, 8))
    time, channel, order = Axis("i", n), Axis("j", channels), b.pick(1, -1)
    source, target = (over(b, scalar, [time, channel][::order]) for _ in range(2))
    here = ["i", "j"][::order]
    if form == "history" and scalar.real:
        gain = b.coefficient(scalar)
        step = f"{target(*here)} = {source(*here)} + {gain} * {target(*['i - 1', 'j'][::order])};"
        back = Line(f"{target(*['i - 1', 'j'][::order])} += {gain} * {target(*here)};", 0.5)
        passes = [nest(b.shuffled([Axis("i", n, "1"), channel]), step)]
        if b.chance(0.5):
            b.resetting(target)
            passes.append(nest(b.shuffled([Axis("i", n, "1", down=True), channel]), back))
        return passes
    load, store = f"{scalar} v = {source(*here)};", f"{target(*here)} = v;"
    if form == "stored":
        state = [element(b, scalar, [channel]) for _ in range(2)]
        return nest(b.shuffled([time, channel]), load, _section(b, scalar, state), store)
    states = [(f"z{stage}", f"zz{stage}") for stage in range(b.pick(1, 1, 2))]
    start = [f"{scalar} {first} = 0, {second} = 0;" for first, second in states]
    return nest([channel], start, nest([time], load, [_section(b, scalar, state) for state in states], store))


_Complex = Callable[[str], tuple[str, str]]


def _complex_array(b: Builder, scalar: Scalar, storage: str, n: str, *, reset: bool = False) -> _Complex:
    """Declares complex numbers and returns a function from an index to the real and imaginary parts."""
    if storage == "split":
        real, imaginary = (b.array(scalar, n, reset=reset) for _ in range(2))
        return lambda index: (real(index), imaginary(index))
    if storage == "pairs":
        pairs = b.array(scalar, n, "2", reset=reset)
        return lambda index: (pairs(index, 0), pairs(index, 1))
    items = b.array(scalar, n, fields=("re", "im"), reset=reset)
    return lambda index: (f"{items(index)}.re", f"{items(index)}.im")


def _multiply(b: Builder, scalar: Scalar, x: tuple[str, str], y: tuple[str, str]) -> list[str]:
    first, second = b.pick(("-", "+"), ("-", "+"), ("+", "-"))
    return [
        f"const {scalar} re = {x[0]} * {y[0]} {first} {x[1]} * {y[1]};",
        f"const {scalar} im = {x[1]} * {y[0]} {second} {x[0]} * {y[1]};",
    ]


def _butterflies(b: Builder, scalar: Scalar, storage: str) -> Code:
    """Radix-2 stages. A stage skips any incomplete group at the end, so every length is valid."""
    n = b.length()
    if b.chance(0.35):
        kind = b.pick(scalar, I32)
        values = b.array(kind, n, reset=True)
        low, high = values("i + j"), values("i + j + half")
        body = [f"const {kind} a = {low}, d = {high};", f"{low} = a + d;", f"{high} = a - d;"]
    else:
        data, twiddles = (_complex_array(b, scalar, storage, n, reset=reset) for reset in (True, False))
        near, far = data("i + j"), data("i + j + half")
        body = _multiply(b, scalar, far, twiddles(b.pick("half + j", "j * hop")))
        for part, name in enumerate(("re", "im")):
            body += [f"{far[part]} = {near[part]} - {name};", f"{near[part]} += {name};"]
    groups = Axis("i", f"{n} + 1 - 2 * half", step="2 * half", trips=f"{n} / 16")
    stage = [f"const {b.index} hop = {n} / (2 * half);", nest([groups, Axis("j", "half", trips="8")], body)]
    rising = f"for ({b.index} half = 1; half < {n}; half *= 2)"
    falling = f"for ({b.index} half = {n} / 2; half > 0; half /= 2)"
    return block(b.pick(rising, rising, falling), stage, runs=f"log2({n})")


def complex_signal(b: Builder) -> Code:
    scalar, storage = b.real(), b.pick("split", "pairs", "struct")
    form = b.pick("butterflies", "butterflies", "product", "filter", "transform")
    if form == "butterflies":
        return _butterflies(b, scalar, storage)
    n, m = b.extents(2) if form == "transform" else (b.length(), b.small(4, 8, 16, 33))
    source, target = (_complex_array(b, scalar, storage, size) for size in (f"{n} + {m}", n))
    real, imaginary = target("i")
    if form == "product":
        product = _multiply(b, scalar, source("i"), _complex_array(b, scalar, storage, n)("i"))
        operator, power = b.pick("=", "+="), "re * re + im * im"
        stores = [f"{real} {operator} re;", f"{imaginary} {operator} im;"]
        return loop(
            "i",
            n,
            product,
            b.pick(stores, stores, [f"{real} = {b.pick(power, scalar.libm('sqrt', power))};"]),
        )
    weights = _complex_array(b, scalar, storage, m)
    sample, weight = ("j", f"i * j % {m}") if form == "transform" else ("i + j", "j")
    product = _multiply(b, scalar, source(sample), weights(weight))
    if b.chance(0.3):
        return nest(b.shuffled([Axis("i", n), Axis("j", m)]), product, f"{real} += re;", f"{imaginary} += im;")
    inner = loop("j", m, product, "sum_re += re;", "sum_im += im;")
    return loop("i", n, f"{scalar} sum_re = 0, sum_im = 0;", inner, f"{real} = sum_re;", f"{imaginary} = sum_im;")
