"""Arrays of records: moving bodies, and points tested against segments, discs and centroids."""

from ..builder import Builder
from ..expressions import clamp
from ..scalars import I32, Scalar
from ..syntax import Code, loop, when


def _extras(b: Builder) -> list[str]:
    return ["charge", "age", "tag"][: b.pick(0, 0, 1, 3)]


def _bodies(b: Builder, scalar: Scalar) -> Code:
    n, axes = b.length(), "xyz"[: b.pick(2, 3)]
    it = b.array(scalar, n, fields=[*axes, *(f"v{c}" for c in axes), "mass", *_extras(b)], reset=True)("i")
    dt, pull = b.coefficient(scalar, 0.01, 0.05), b.coefficient(scalar)
    kick: list[str] = [f"{it}.vy -= {pull} * {dt};"]
    if b.chance(0.5):
        squares = " + ".join(f"{it}.{c} * {it}.{c}" for c in axes)
        law = b.pick(f"(r2 * {scalar.libm('sqrt', 'r2')})", "r2", f"(2 + {it}.mass)")
        kick = [f"const {scalar} r2 = {squares} + 1;", f"const {scalar} f = {pull} * {dt} / {law};"]
        kick += [f"{it}.v{c} -= f * {it}.{c};" for c in axes]
    if b.chance(0.4):
        kick += [f"{it}.v{c} *= {scalar.literal(0.98)};" for c in axes]
    drift: list[Code] = [f"{it}.{c} += {dt} * {it}.v{c};" for c in axes]
    if b.chance(0.5):
        drift += [when(f"{it}.{c} < -1 || {it}.{c} > 1", f"{it}.v{c} = -{it}.v{c};", runs="0.02") for c in axes]
    step = loop("i", n, kick, drift) if b.chance(0.6) else [loop("i", n, kick), loop("i", n, drift)]
    return loop("t", b.small(2, 4, 8, literal=0.1), step) if b.chance(0.6) else step


def _queries(b: Builder, scalar: Scalar) -> Code:
    n, m = b.extents(2) if b.chance(0.6) else (b.length(), b.small(5, 8, 16, 40, literal=0.2))
    point = b.array(scalar, n, fields=["x", "y", *_extras(b)])("i")
    shape = b.array(scalar, m, fields=["x", "y", "dx", "dy", *_extras(b)])("j")
    held, tiny = b.chance(0.6), scalar.literal(0.01)
    x, y = ("px", "py") if held else (f"{point}.x", f"{point}.y")
    body: list[Code] = [f"const {scalar} ex = {x} - {shape}.x, ey = {y} - {shape}.y;"]
    along, length = f"ex * {shape}.dx + ey * {shape}.dy", f"{shape}.dx * {shape}.dx + {shape}.dy * {shape}.dy + {tiny}"
    closer = when("d < acc", "acc = d;", b.pick("hits = (int)j;", ""), runs="0.1")
    match b.rng.randrange(5):
        case 0:
            body += [
                f"const {scalar} t = {clamp(b, scalar, f'({along}) / ({length})', 0, 1)};",
                f"const {scalar} fx = ex - t * {shape}.dx, fy = ey - t * {shape}.dy;",
                f"const {scalar} d = {b.pick('fx * fx + fy * fy', scalar.libm('sqrt', 'fx * fx + fy * fy'))};",
                closer,
            ]
        case 1:
            side = f"ex * {shape}.dy < ey * {shape}.dx"
            body.append(when(f"(ey > 0) != (ey > {shape}.dy) && {side}", b.pick("hits ^= 1;", "hits++;")))
        case 2:
            root: Code = [f"const {scalar} d = half - {scalar.libm('sqrt', 'gap')};", closer]
            body += [
                f"const {scalar} half = {along};",
                f"const {scalar} gap = half * half - ex * ex - ey * ey + {b.coefficient(scalar, 0.01, 0.2)};",
                when("gap > 0", root, runs="0.3"),
            ]
        case 3:
            share = b.pick(f"(r2 + {tiny})", scalar.libm("sqrt", f"r2 + {tiny}"))
            add = [f"acc += {shape}.dx / {share};", "hits++;"]
            body += [f"const {scalar} r2 = ex * ex + ey * ey;"]
            body += [when(f"r2 < {b.coefficient(scalar, 0.05, 0.9)}", add, runs="0.3") if b.chance(0.6) else add]
        case _:
            body += [
                f"const {scalar} d = ex * ex + ey * ey;",
                when("d < acc", "acc = d;", "hits = (int)j;", runs="0.1"),
            ]
            sums = b.array(scalar, m, fields=["x", "y", "count"], reset=True)("hits")
            body = [loop("j", m, body), f"{sums}.x += {x};", f"{sums}.y += {y};", f"{sums}.count += 1;"]
            return loop("i", n, _start(scalar, point, held), body)
    stores = [f"{b.array(scalar, n)('i')} = acc;", f"{b.array(I32, n)('i')} = hits;"]
    return loop("i", n, _start(scalar, point, held), loop("j", m, body), stores)


def _start(scalar: Scalar, point: str, held: bool) -> Code:
    return [f"const {scalar} px = {point}.x, py = {point}.y;" if held else "", f"{scalar} acc = 100;", "int hits = 0;"]


def record_array(b: Builder) -> Code:
    return b.pick(_bodies, _queries, _queries)(b, b.real())
