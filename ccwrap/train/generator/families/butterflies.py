"""Butterfly passes of radix 2 to 4 with run-time spans and twiddle strides, and lifting steps."""

from ..builder import Builder, between
from ..scalars import F32, F64, I32
from ..syntax import Axis, Code, loop, nest


def _passes(b: Builder) -> Code:
    """A few passes over whole groups of 48 or more points. Twiddles are below 1, so integers stay small."""
    scalar, n = b.pick(F32, F32, F32, F64, F64, I32), b.length()
    points, storage = b.pick(48, 192, 768), b.pick("struct", "struct", "pairs", "split")
    in_place = b.chance(0.7)

    def numbers(size: str, reset: bool) -> list[str]:
        fill = "" if scalar.real else between(-100, 100)
        if storage == "struct":
            items = b.array(scalar, size, fill=fill, fields=("re", "im"), reset=reset)
            return [f"{items('@')}.re", f"{items('@')}.im"]
        if storage == "split":
            return [b.array(scalar, size, fill=fill, reset=reset)("@") for _ in range(2)]
        pairs = b.array(scalar, f"2 * {size}", fill=fill, reset=reset)
        return [pairs("2 * (@)"), pairs("2 * (@) + 1")]

    source, twiddles = numbers(f"{points} * {n}", in_place), numbers(str(points), False)
    passes = []
    for _ in range(b.pick(1, 2, 2, 3)):
        target = source if in_place else numbers(f"{points} * {n}", False)
        radix = b.pick(2, 2, 3, 4)
        count = b.pick(*(span for span in (1, 2, 4, 4, 8, 16, 64) if points % (radix * span) == 0))
        span, hop = b.small(count, literal=0.15), b.small(points // (radix * count), literal=0.15)
        places = [f"i * {radix} * {span} + j" + f" + {leg} * {span}" * bool(leg) for leg in range(radix)]
        body = []
        for leg, place in enumerate(places):
            re, im = (part.replace("@", place) for part in source)
            if leg:
                cos, sin = (part.replace("@", f"{leg} * j * {hop}") for part in twiddles)
                shift = "" if scalar.real else " >> 8"
                re, im = f"({re} * {cos} - {im} * {sin}){shift}", f"({re} * {sin} + {im} * {cos}){shift}"
            body.append(f"const {scalar} re{leg} = {re}, im{leg} = {im};")
        for leg, place in enumerate(places):
            for part, name, other in zip(target, ("re", "im"), ("im", "re"), strict=True):
                signs = ["+-"[leg * k // (1 + radix // 4) % 2] for k in range(radix)]
                terms = (f" {signs[k]} {other if radix > 2 and leg * k % 2 else name}{k}" for k in range(1, radix))
                body.append(f"{part.replace('@', place)} = {name}0{''.join(terms)};")
        groups = Axis("i", b.derived(f"{n} * {points // (radix * count)}"))
        passes.append(nest(b.shuffled([groups, Axis("j", span)], 0.4), body))
        source = target
    return passes


def _lifting(b: Builder) -> Code:
    """Predicts odd samples from even ones and updates the even ones, along rows or down columns."""
    scalar, (n, m), order = b.pick(F32, F32, F64, I32), b.extents(2), b.pick(1, -1)
    data = b.array(scalar, *[n, f"2 * {m} + 2"][::order], reset=True)
    steps = []
    for step in range(b.pick(2, 2, 4)):
        left, cell, right = (data(*["i", f"2 * j + {c + step % 2}"][::order]) for c in range(3))
        near = f"{b.coefficient(scalar)} * ({left} + {right})" if scalar.real else f"({left} + {right} + 2) >> 2"
        steps.append(f"{cell} {'+=' if step % 2 else '-='} {near};")
    if b.chance(0.6):
        return loop("i", n, [loop("j", m, step) for step in steps])
    return [nest([Axis("i", n), Axis("j", m)][::order], step) for step in steps]


def butterfly_passes(b: Builder) -> Code:
    return b.pick(_passes, _passes, _passes, _lifting)(b)
