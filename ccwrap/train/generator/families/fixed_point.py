"""Signal processing on 16-bit samples, with rounding shifts and clamps that seldom act."""

from ..builder import Array, Builder, between
from ..expressions import clamp, extreme
from ..scalars import I16, I32, I64
from ..syntax import Axis, Code, Line, block, loop, nest, shifted, when


def _samples(b: Builder, *shape: str) -> Array:
    peak = b.pick(500, 2000, 4000)
    return b.array(I16, *shape, fill=between(-peak, peak))


def _saturated(b: Builder, value: str) -> str:
    match b.rng.randrange(3):
        case 0:
            return clamp(b, I32, value, -32768, 32767)
        case 1:
            return extreme(b, I32, "max", extreme(b, I32, "min", value, "32767"), "-32768")
        case _:
            b.define(
                "static inline int16_t narrow(int v) "
                "{ if (v > 32767) return 32767; if (v < -32768) return -32768; return (int16_t)v; }"
            )
            return f"narrow({value})"


def _scaled(b: Builder, value: str, bits: int = 15) -> str:
    return f"(({value} + {1 << (bits - 1)}) >> {bits})" if b.chance(0.7) else f"(({value}) >> {bits})"


def _stages(b: Builder) -> Code:
    """Each sample passes through a few stages with a word or two of state each."""
    n, count = b.length(), b.small(2, 3, 4, 6, 10, 12, 16, literal=0.6)
    gains = b.array(I16, count, fill=between(-9000, 9000))
    state = b.array(b.pick(I16, I16, I32), f"{count} + 1", fill="0")
    gain, held, down = gains("k"), state("k"), False
    match b.rng.randrange(4):
        case 0:
            step = [f"const int old = {held};", f"{held} = back;"]
            step += [f"back = {_saturated(b, 'old + ' + _scaled(b, f'{gain} * v'))};"]
            change = "v + " + _scaled(b, f"{gain} * old")
        case 1:
            step, down = [], True
            change = "v - " + _scaled(b, f"{gain} * {held}")
        case 2:
            step = [f"const int w = {_saturated(b, 'v - ' + _scaled(b, f'{gain} * {held}'))};"]
            step += [f"const int old = {held};", f"{held} = w;"]
            change = "old + " + _scaled(b, f"{gain} * w")
        case _:
            other = b.array(I16, count, fill="0")("k")
            step = [f"const int w = {_scaled(b, f'{gain} * {held} - {b.rng.randint(900, 7000)} * {other}')};"]
            step += [f"{other} = {held};", f"{held} = v;"]
            change = "v + w"
    after = f"{state('k + 1')} = {_saturated(b, f'{held} + ' + _scaled(b, f'{gain} * v'))};" if down else ""
    inner = loop("k", count, step, Line(f"v = {_saturated(b, change)};", 1.5), after, down=down)
    source = _samples(b, n)
    target = source if b.chance(0.3) else _samples(b, n)
    if target is source:
        b.resetting(source)
    end = [f"{state(0)} = v;" if down else "", f"{target('i')} = v;"]
    return loop("i", n, f"int v = {source('i')}, back = v;", inner, end)


def _dot(b: Builder, left: Array, right: Array, offset: str, width: int, cast: str) -> Code:
    """Sums products into `acc`: a loop, or partly or wholly written out."""

    def term(index: str) -> str:
        return f"acc += {cast}{left(f'{offset} + {index}')} * {right(index)};"

    if width <= 24 and b.chance(0.35):
        return [term(str(k)) for k in range(width)]
    count = right.shape[0]
    if b.chance(0.25):
        copies = b.pick(2, 4)
        return nest([Axis("k", count, step=str(copies))], [term(shifted("k", c)) for c in range(copies)])
    return loop("k", count, term("k"))


def _correlation(b: Builder, search: bool) -> Code:
    """A filter, or a search of each frame for the lag that matches best. 64 terms fit in an int."""
    n, width = b.length(), b.pick(8, 12, 16, 20, 24, 32, 48, 64)
    total, taps = b.pick(I32, I32, I64), _samples(b, b.small(width, literal=0.6))
    cast = f"({total})" if total == I64 else ""
    if not search:
        hop = b.pick("", "", "2 * ", "3 * ")
        dot = _dot(b, _samples(b, f"{hop}{n} + {width}"), taps, f"{hop}i", width, cast)
        result = _saturated(b, "(int)" + _scaled(b, "acc", b.pick(12, 14, 15)))
        return loop("i", n, f"{total} acc = 0;", dot, f"{_samples(b, n)('i')} = {result};")
    lags, hop = b.small(16, 30, 64, 100, 150), b.pick("4", "16", "32")
    dot = _dot(b, _samples(b, f"{hop} * {n} + {lags} + {width}"), taps, f"{hop} * i + j", width, cast)
    score = b.pick("", "", "if (acc < 0) acc = -acc;", f"acc >>= {b.pick(1, 4, 6)};")
    keep = when("acc > best", "best = acc;", "found = (int)j;", runs="0.1")
    stores = [f"{b.array(I16, n)('i')} = found;", f"{b.array(total, n)('i')} = best;"]
    inner = loop("j", lags, f"{total} acc = 0;", dot, score, keep)
    return loop("i", n, f"{total} best = 0;", "int found = 0;", inner, stores)


def _mix(b: Builder) -> Code:
    n = b.length()
    target = _samples(b, n)
    if b.chance(0.4):
        voices = b.small(2, 4, 8, 12)
        term = _scaled(b, f"{_samples(b, voices, n)('k', 'i')} * {_samples(b, voices)('k')}", 12)
        step = f"{target('i')} = {_saturated(b, target('i') + ' + ' + term)};"
        return [loop("i", n, f"{target('i')} = 0;"), nest(b.shuffled([Axis("k", voices), Axis("i", n)], 0.5), step)]
    copies, sources = b.pick(1, 1, 2, 4), [_samples(b, n) for _ in range(b.pick(1, 2, 3))]
    gains = [f"{b.rng.randint(200, 1500)} * {b.coefficient(I32)}" for _ in sources]
    value = " + ".join(_scaled(b, f"{x('@')} * {gain}", 13) for x, gain in zip(sources, gains, strict=True))
    if b.chance(0.4):
        step = f"level = {_saturated(b, value + ' + ' + _scaled(b, f'level * {b.rng.randint(9000, 29000)}'))};"
        return ["int level = 0;", loop("i", n, Line(step.replace("@", "i"), 2), f"{target('i')} = level;")]
    step = f"{target('@')} = {_saturated(b, value)};"
    axis = Axis("i", shifted(n, 1 - copies), step=str(copies))
    return nest([axis], [step.replace("@", shifted("i", copy)) for copy in range(copies)])


def _headroom(b: Builder) -> Code:
    """Finds each frame's peak, and scales the frame by it."""
    n, width = b.length(), b.small(16, 32, 60, 128, 240)
    x, y = (_samples(b, n, width)("i", "j") for _ in range(2))
    peak = loop("j", width, f"const int v = abs({x});", b.pick("if (v > peak) peak = v;", "peak |= v;"))
    shift: Code = ["int shift = 0;", block("while ((peak << shift) < 8192)", "shift++;", runs="3")]
    return loop(
        "i", n, "int peak = 1;", peak, shift, loop("j", width, f"{y} = {_saturated(b, f'{x} * (1 << shift)')};")
    )


def fixed_point(b: Builder) -> Code:
    form = b.pick("stages", "stages", "stages", "search", "search", "filter", "filter", "mix", "mix", "headroom")
    if form in ("search", "filter"):
        return _correlation(b, form == "search")
    return {"stages": _stages, "mix": _mix, "headroom": _headroom}[form](b)
