"""Operations on images of bytes."""

from ..builder import Array, Builder, between
from ..expressions import clamp, extreme
from ..scalars import I16, I32, U8
from ..syntax import Axis, Code, loop, nest, otherwise, shifted, when


def _image(b: Builder, *shape: str) -> Array:
    return b.array(U8, *shape, fill=b.pick(between(0, 256), "(row * 3 + col / 2) % 200 + u * 20"))


def _point(b: Builder, n: str, m: str) -> Code:
    channels = b.pick(1, 1, 2, 3, 4)
    width = m if channels == 1 else f"{channels} * {m}"
    first, second, target = (_image(b, n, width) for _ in range(3))
    alpha = b.pick(_image(b, n, m)("i", "j"), f"({b.coefficient(I32)} * 30)")
    level = f"{b.coefficient(I32)} * {b.rng.randint(8, 30)}"
    x, y = first("i", "@"), second("i", "@")
    match b.rng.randrange(7):
        case 0 | 1:
            value = f"({x} * {alpha} + {y} * (255 - {alpha}) + 127) {b.pick('/ 255', '>> 8')}"
        case 2:
            value = f"{b.pick(x, f'abs({x} - {y})')} > {level} ? {b.pick('255', y)} : 0"
        case 3:
            value = extreme(b, I32, "min", f"{x} + {y}", "255")
        case 4:
            value = clamp(b, I32, f"((({x} - 128) * {level}) >> 7) + {b.pick('128', y)}", 0, 255)
        case 5:
            value = f"255 - (255 - {x}) * (255 - {y}) / 255"
        case _:
            value = b.pick(f"({x} + {y} + 1) >> 1", _image(b, "256")(x))
    step = f"{target('i', '@')} = (uint8_t)({value});"
    body: Code = [step.replace("@", shifted(f"{channels} * j", c) if channels > 1 else "j") for c in range(channels)]
    if channels > 1 and b.chance(0.4):
        body = loop("k", b.small(channels), step.replace("@", f"{channels} * j + k"))
    return loop("i", n, loop("j", m, body))


def _neighbours(b: Builder, n: str, m: str) -> Code:
    """Gradients, extremes and cellular rules over 3x3 cells."""
    form, border = b.pick("gradient", "gradient", "extreme", "sharpen", "cells"), b.pick("in", "in", "clamp", "wrap")
    source = b.array(U8, n, m, fill="u < 0.35") if form == "cells" else _image(b, n, m)
    cell = _image(b, n, m)("i", "j")
    near, setup = {}, {}
    for var, stop in (("i", n), ("j", m)):
        near[var] = [f"{var} - 1", var, f"{var} + 1"] if border == "in" else [f"{var}_low", var, f"{var}_high"]
        low, high = ("0", var) if border == "clamp" else (f"{stop} - 1", "0")
        edges = f"{var}_low = {var} > 0 ? {var} - 1 : {low}, {var}_high = {var} + 1 < {stop} ? {var} + 1 : {high}"
        setup[var] = "" if border == "in" else f"const {b.index} {edges};"
    box = [source(row, col) for row in near["i"] for col in near["j"]]
    ring = b.pick(box[:4] + box[5:], box[1::2])
    body: Code
    if form == "gradient":
        side, middle = b.pick((0, 1), (1, 1), (1, 2), (3, 10))
        body = [
            f"const int {name} = {middle} * ({box[4 + step]} - {box[4 - step]})"
            + (f" + {side} * ({box[8]} - {box[0]} {sign} ({box[2]} - {box[6]}));" if side else ";")
            for name, step, sign in (("gx", 1, "+"), ("gy", 3, "-"))
        ]
        size = b.pick("abs(gx) + abs(gy)", "(abs(gx) + abs(gy)) >> 2", "(gx * gx + gy * gy) >> 8")
        body = [body, f"const int v = {size};", f"{cell} = {b.pick('v > 255 ? 255 : v', 'v > 100 ? 255 : 0')};"]
    elif form == "extreme":
        which = b.pick("min", "max")
        steps = [f"v = {extreme(b, I32, which, 'v', other)};" for other in ring]
        body = [f"int v = {box[4]};", steps, f"{cell} = {b.pick('v', f'abs(v - {box[4]})')};"]
    elif form == "sharpen":
        value = f"{box[4]} + (({len(ring)} * {box[4]} - ({' + '.join(ring)})) >> {b.pick(1, 2, 3)})"
        body = f"{cell} = {clamp(b, I32, value, 0, 255)};"
    else:
        born, kept = b.rng.randint(1, 3), b.rng.randint(1, 3)
        rule: Code = [when(box[4], f"{cell} = live >= {kept} && live <= 4;"), otherwise(f"{cell} = live == {born};")]
        rule = b.pick(rule, f"{cell} = live == {born} || ({box[4]} && live == {kept + 1});")
        body = [f"const int live = {' + '.join(ring)};", rule]
    i, j = (Axis(v, f"{stop} - 1", "1") if border == "in" else Axis(v, stop) for v, stop in (("i", n), ("j", m)))
    return nest([i], setup["i"], nest([j], setup["j"], body))


def _cut_window(b: Builder, n: str, m: str) -> Code:
    """A window that is cut off at the borders."""
    source, cell, radius = _image(b, n, m), _image(b, n, m)("i", "j"), b.small(1, 2, 3, 5)
    ranges, axes = [], []
    for var, stop in (("i", n), ("j", m)):
        end = f"{var} + {radius} + 1"
        low, high = f"{var} > {radius} ? {var} - {radius} : 0", f"{end} < {stop} ? {end} : {stop}"
        ranges.append(f"const {b.index} {var}_low = {low}, {var}_high = {high};")
        axes.append(Axis(var * 2, f"{var}_high", f"{var}_low", trips=f"2 * {radius} + 1"))
    x, centre = source("ii", "jj"), source("i", "j")
    step, result = b.pick(
        (f"acc += {x};", "acc / (int)((i_high - i_low) * (j_high - j_low))"),
        (f"if ({x} > acc) acc = {x};", "acc"),
        (f"acc += {x} < {centre};", "acc"),
        (f"acc += abs({x} - {centre});", "acc >> 7"),
    )
    return loop("i", n, ranges[0], loop("j", m, ranges[1], "int acc = 0;", nest(axes, step), f"{cell} = {result};"))


def _resample(b: Builder, n: str, m: str) -> Code:
    """Resamples rows, columns or both through tables of positions and weights."""
    taps, ratio = b.small(2, 3, 4, 6, 8), b.pick("1 / 2", "3 / 4", "3 / 2")
    channels = [Axis("l", b.small(3, 4, literal=0.7))] if b.chance(0.3) else []
    rest = [axis.var for axis in channels]
    shape = [f"{stop} * 2 + {taps}" for stop in (n, m)] + [axis.stop for axis in channels]

    passes: list[Code] = []
    source = _image(b, *shape)
    for var in b.pick("i", "j", "ji"):
        target, stop = _image(b, *shape), n if var == "i" else m
        start = b.array(I32, stop, fill=f"e * {ratio}")(var)
        weight = b.array(I16, stop, taps, fill=between(-100, 1200))(var, "k")
        sample = source(*(f"{start} + k" if other == var else other for other in "ij"), *rest)
        store = f"{target('i', 'j', *rest)} = {clamp(b, I32, 'acc >> 12', 0, 255)};"
        inner = loop("k", taps, f"acc += {weight} * {sample};")
        passes.append(nest([Axis("i", n), Axis("j", m), *channels], "int acc = 2048;", inner, store))
        source = target
    return passes


def byte_image(b: Builder) -> Code:
    return b.pick(_point, _point, _neighbours, _neighbours, _neighbours, _cut_window, _resample)(b, *b.extents(2))
