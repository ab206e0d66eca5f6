"""Static and local matrices with constant rows, which each call fills and then walks by column."""

from ..builder import Builder
from ..expressions import tree
from ..scalars import F32, F64, I32
from ..syntax import Axis, Code, Line, loop, nest


def scratch_array(b: Builder) -> Code:
    scalar, static = b.pick(F32, F32, F64, F64, I32), b.chance(0.65)
    width = b.pick(128, 256, 256, 512, 512, 1024, 200, 500) if static else b.pick(64, 128, 128, 256, 100)
    height = min(width, 512) if static else min(width, 128)
    n, m = b.extents(1) * 2
    # The fixed rows bound the size, so a large run makes several calls.
    b.max_size = height + 1
    if b.chance(0.25) and width <= 256:
        m = str(width)
    declaration = f"{scalar} work[{height}][{width}];"
    if static and b.chance(0.6):
        b.define(f"static {declaration}")
        declaration = ""
    elif static:
        declaration = f"static {declaration}"
    i, j = Axis("i", n), Axis("j", m)
    stall = 1.5 if width * scalar.size % 1024 == 0 else 0.6
    inputs = [b.array(scalar, n, m)("i", "j") for _ in range(b.pick(1, 1, 2))]
    passes: list[Code] = [nest([i, j], f"work[i][j] = {tree(b, scalar, inputs)};")]
    if b.chance(0.4):
        blend = f"work[i][j] = (work[i][j] + work[i - 1][j]) {b.pick('/ 2', '/ 4')} + 1;"
        passes.append(nest([j, Axis("i", n, "1")], Line(blend, 2)))
    for form in b.rng.sample(["sum", "sum", "transpose", "filter", "scan"], b.pick(1, 1, 2)):
        if form == "sum":
            term = b.pick("work[i][j]", f"work[i][j] * {b.array(scalar, n)('i')}") if scalar.real else "work[i][j]"
            inner = nest([i], Line(f"acc += {term};", stall))
            passes.append(nest([j], f"{scalar} acc = 0;", inner, f"{b.array(scalar, m)('j')} = acc;"))
            continue
        cell = b.array(scalar, m, n)("j", "i")
        if form == "transpose":
            passes.append(nest([j, i], Line(f"{cell} = work[i][j];", stall)))
        elif form == "filter":
            value = f"work[i - 1][j] + {b.coefficient(scalar)} * work[i][j] + work[i + 1][j]"
            passes.append(nest([j, Axis("i", f"{n} - 1", "1")], Line(f"{cell} = {value};", stall)))
        else:
            scan = loop("i", n, Line("acc += work[i][j];", stall), f"{cell} = acc;")
            passes.append(nest([j], f"{scalar} acc = 0;", scan))
    return [declaration, passes]
