"""Image windows, separable filters and per-pixel operations."""

from collections.abc import Sequence

from ..builder import Array, Builder, between
from ..expressions import clamp, distance, extreme, tree
from ..folds import grid, update
from ..scalars import F32, F64, I16, I32, U8, U16, Scalar
from ..syntax import Axis, Code, loop, nest, when


def _image(b: Builder, pixel: Scalar, *shape: str) -> Array:
    return b.array(pixel, *shape, fill=between(0, 1 if pixel.real else 256))


def _narrowed(b: Builder, pixel: Scalar, value: str) -> str:
    if pixel.real:
        return value
    return f"({pixel}){clamp(b, I32, value, 0, 255 if pixel.size == 1 else 4095)}"


def _coordinate(b: Builder, axis: Axis, radius: str, border: str) -> tuple[list[str], str]:
    """The statements and index for tap `d<var>` along an axis, under a border rule."""
    var, stop = axis.var, axis.stop
    if border == "padded":
        return [], f"{var} + d{var}"
    if border == "interior":
        return [], f"{var} + d{var} - {radius}"
    name = f"at_{var}"
    kind = b.index if b.style.signed else "int"
    if border == "wrap":
        return [f"const {b.index} {name} = ({var} + d{var}) % {stop};"], name
    last = f"{stop} - 1" if b.style.signed else f"(int){stop} - 1"
    position = f"{var} + d{var} - {radius}" if b.style.signed else f"(int)({var} + d{var}) - (int){radius}"
    lines = [f"{kind} {name} = {position};"]
    if border == "clamp":
        lines.append(f"{name} = {name} < 0 ? 0 : {name} > {last} ? {last} : {name};")
    else:
        lines.append(f"if ({name} < 0 || {name} > {last}) continue;")
    return lines, name


def _filter(
    b: Builder, source: Array, target: Array, axes: Sequence[Axis], along: str, radius: str, border: str
) -> Code:
    """Slides a window along the axes named in `along`. A third axis holds interleaved channels."""
    pixel, total = source.scalar, source.scalar.promoted
    width = str(2 * int(radius) + 1) if radius.isdigit() else f"2 * {radius} + 1"
    moves = {axis.var: _coordinate(b, axis, radius, border) for axis in axes if axis.var in along}
    sample = source(*(moves[axis.var][1] if axis.var in moves else axis.var for axis in axes))
    cell = target(*(axis.var for axis in axes))
    form = b.pick("weights", "weights", "weights", "weights", "box", "extreme", "match")
    start, result = "0", "acc"
    step: Code
    if form == "extreme":
        operator = b.pick("min", "max")
        start, step = "255" if operator == "min" else "0", update(b, total, operator, "acc", sample)
    elif form == "box":
        area = " * ".join([f"({width})"] * len(along))
        step, result = f"acc += {sample};", f"acc / ({total})({area})"
    else:
        kind = pixel if pixel.real else b.pick(I16, I32)
        fill = between(0.01, 0.2) if pixel.real else between(-4, 24)
        weight = b.array(kind, *[width] * len(along), fill=fill)(*(f"d{var}" for var in along))
        step = f"acc += {f'{sample} * {weight}' if form == 'weights' else distance(b, total, sample, weight)};"
        result = "acc" if pixel.real else _narrowed(b, target.scalar, f"(acc + 64) >> {b.pick(7, 8)}")
    outer = [
        Axis(a.var, f"{a.stop} - {radius}", radius) if border == "interior" and a.var in along else a for a in axes
    ]
    taps = [Axis(f"d{var}", width) for var in along]
    if form == "weights" and pixel.real and border in ("padded", "interior") and b.chance(0.4):
        order = b.pick([*outer, *taps], [*taps, *outer], [outer[0], *taps, *outer[1:]])
        return [nest(outer, f"{cell} = 0;"), nest(order, f"{cell} += {sample} * {weight};")]
    for var, tap in reversed(list(zip(along, taps, strict=True))):
        step = nest([tap], moves[var][0], step)
    outer[:2] = b.shuffled(outer[:2], 0.25)
    return nest(outer, f"{total} acc = {start};", step, f"{cell} = {result};")


def _filters(b: Builder, passes: Sequence[str], radii: Sequence[int]) -> Code:
    pixel = b.pick(U8, U8, U8, U16, I16, F32, F32, F32, F64)
    axes = grid(b, 2)
    radius = b.small(*radii)
    border = b.pick("interior", "interior", "interior", "padded", "padded", "clamp", "clamp", "skip", "wrap")
    shape = [f"{axis.stop} + 2 * {radius}" if border == "padded" else axis.stop for axis in axes]
    if b.chance(0.2):
        axes.append(Axis("k", b.small(3, 3, 4, literal=0.7)))
        shape.append(axes[-1].stop)
    images = [_image(b, pixel, *shape) for _ in range(len(passes) + 1)]
    return [
        _filter(b, images[place], images[place + 1], axes, along, radius, border) for place, along in enumerate(passes)
    ]


def window(b: Builder) -> Code:
    return _filters(b, ["ij"], (1, 1, 2, 2, 3, 4))


def _running_box(b: Builder) -> Code:
    """A box blur that adds the sample entering its window and drops the one leaving."""
    pixel = b.pick(U8, U16, F32)
    axes, width = grid(b, 2), b.small(4, 7, 15)
    images = [_image(b, pixel, *(f"{axis.stop} + {width}" for axis in axes)) for _ in range(3)]
    passes = []
    for place, (kept, swept) in enumerate(b.shuffled([axes, axes[::-1]])):
        first, entering, leaving = (
            images[place](*(index if axis == swept else axis.var for axis in axes))
            for index in ("k", f"{swept.var} + {width}", swept.var)
        )
        slide = [
            f"{images[place + 1]('i', 'j')} = acc / ({pixel.promoted}){width};",
            f"acc += {entering} - {leaving};",
        ]
        passes.append(
            nest(
                [kept],
                f"{pixel.promoted} acc = 0;",
                loop("k", width, f"acc += {first};"),
                nest([swept], slide),
            )
        )
    return passes


def separable(b: Builder) -> Code:
    if b.chance(0.18):
        return _running_box(b)
    return _filters(b, b.pick("ji", "ji", "ji", "ij", "i", "j"), (1, 2, 3, 4, 7, 10))


def pixels(b: Builder) -> Code:
    """Colour conversions, blends and tone changes on interleaved channels."""
    pixel = b.pick(U8, U8, U8, U16, F32)
    total = pixel.promoted
    axes, count = grid(b, b.pick(1, 2, 2)), b.pick(3, 3, 4, 4, 2)
    shape, here = [axis.stop for axis in axes], [axis.var for axis in axes]
    source = _image(b, pixel, *shape, str(count))

    def mix() -> str:
        weights = (total.literal(b.rng.randint(8, 150) / (256 if pixel.real else 1)) for _ in range(count))
        value = " + ".join(f"{weight} * in{c}" for c, weight in enumerate(weights))
        return value if pixel.real else _narrowed(b, pixel, f"({value}) >> 8")

    form = b.pick("grey", "matrix", "blend", "blend", "tone", "tone", "table", "key")
    loads = [f"const {total} in{c} = {source(*here, c)};" for c in range(count)]
    if form == "grey":
        brightest = extreme(b, total, "max", "in0", f"in{count - 1}")
        return nest(axes, loads, f"{_image(b, pixel, *shape)(*here)} = {b.pick(mix(), mix(), brightest)};")
    target = _image(b, pixel, *shape, str(count))
    if form == "matrix":
        return nest(axes, loads, [f"{target(*here, c)} = {mix()};" for c in range(count)])
    sample, cell = source(*here, "k"), target(*here, "k")
    if form == "blend":
        alpha = b.pick(source(*here, count - 1), _image(b, pixel, *shape)(*here))
        other = _image(b, pixel, *shape, str(count))(*here, "k")
        value = f"{sample} * {alpha} + {other} * ({1 if pixel.real else 255} - {alpha})"
        value = value if pixel.real else f"({value}) {b.pick('/ 255', '>> 8')}"
    elif form == "table" and not pixel.real:
        value = _image(b, pixel, "256")(sample)
    else:
        value = _narrowed(b, pixel, tree(b, total, [sample, b.array(total, str(count))("k")], calls=0.2))
    body: Code = loop("k", b.small(count, literal=0.75), f"{cell} = {value};")
    if form == "key":
        body = when(f"{source(*here, 0)} > {pixel.literal(0.1 if pixel.real else 25)}", body, runs="0.9")
    return nest(b.shuffled(axes, 0.2), body)
