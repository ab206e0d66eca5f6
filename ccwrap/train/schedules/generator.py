"""Seeded DSP functions in fixed and floating point, each with one innermost loop in its source."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from ccwrap.train.schedules.style import Style

# `n` may be 512 and `m` 64, and every array has this many elements.
ELEMENTS = 1 << 16
HEAD = "struct state { int n, m; void *h, *z; };\n"


def _dot(s: Style) -> str:
    step = s.draw.choice(["", "", "", "2 * "])
    terms = s.draw.choice([[("x", "h")], [("x", "x")], [("x", "h"), ("x", "x")], [("x", "h"), ("x", "x"), ("h", "h")]])
    each = s.times if s.chance(0.3) else s.product
    body = " ".join(f"a{i} += {each(f'{a}[{step}k]', f'{b}[k]')};" for i, (a, b) in enumerate(terms))
    results = " ".join(f"y[{i}] = {s.result(f'a{i}')};" for i in range(len(terms)))
    return f"A a0 = 0, a1 = 0, a2 = 0; {s.inner(s.n, body)} {results}"


def _fir(s: Style) -> str:
    tap = s.draw.choice(["u[k]", "u[k]", "w[-k]", "(u[k] + w[-k])"])
    step, two = s.draw.choice([1, 1, 1, 2, 3, 4]), s.chance(0.2)
    body = f"a += {s.product(tap, 'c[k]')};" + f" b += {s.product('u[k + 1]', 'c[k]')};" * two
    stores = f"y[{1 + two} * i] = {s.result('a')};" + f" y[2 * i + 1] = {s.result('b')};" * two
    start = f"const S *u = x + {step} * i, *w = u + 2 * {s.m}, *c = h; A a = 0, b = 0;"
    return s.outer(s.n, f"{start} {s.inner(s.m, body)} {stores}")


def _short_fir(s: Style) -> str:
    taps = s.draw.randint(2, 9)
    weights = s.draw.choice([[f"h[{i}]" for i in range(taps)], [s.constant() for _ in range(taps)]])
    total = " + ".join(s.product(f"x[k + {i}]", weight) for i, weight in enumerate(weights))
    return s.inner(s.n, f"y[k] = {s.result(total)};")


def _iir(s: Style) -> str:
    order = s.draw.randint(1, 3)
    state = [f"z[{i}]" for i in range(order)] if (in_memory := s.chance(0.4)) else [f"d{i}" for i in range(order)]
    has_table = s.chance(0.5)

    def weight(i: int) -> str:
        return f"h[{i}]" if has_table else "gf"[i % 2]

    if s.chance(0.5):
        total = " - ".join([s.product("x[k]", weight(3)), *(s.product(d, weight(i)) for i, d in enumerate(state))])
        moves = [f"{later} = {earlier};" for later, earlier in zip(state[::-1], [*state[-2::-1], "v"], strict=True)]
    else:
        total = f"{s.product('x[k]', weight(3))} + {state[0]}"
        moves = [
            f"{d} = {following} + {s.times('x[k]', weight(i + 4))} - {s.times('v', weight(i))};"
            for i, (d, following) in enumerate(zip(state, [*state[1:], "0"], strict=True))
        ]
    loop = s.inner(s.n, f"S v = {s.result(total)}; {' '.join(moves)} y[k] = v;")
    return loop if in_memory else f"S d0 = z[0], d1 = z[1], d2 = z[2]; {loop} z[0] = d0; z[1] = d1; z[2] = d2;"


def _cascade(s: Style) -> str:
    section = s.draw.choice(
        [
            f"v = {s.fitted('v - ' + s.times('d[k]', 'c[k]'))}; d[k] = d[k + 1] + {s.times('v', 'c[k]')};",
            f"S t = d[k]; d[k] = v + {s.times('t', 'c[k]')}; v = t - {s.times('d[k]', 'c[k]')};",
            f"S t = v - {s.times('d[2 * k]', 'c[3 * k]')} - {s.times('d[2 * k + 1]', 'c[3 * k + 1]')};"
            f" v = t + {s.times('d[2 * k]', 'c[3 * k + 2]')}; d[2 * k + 1] = d[2 * k]; d[2 * k] = t;",
        ]
    )
    return s.outer(s.n, f"S v = x[i], *d = z; const S *c = h; {s.inner(s.m, section)} y[i] = v;")


def _convolution(s: Style) -> str:
    if s.chance(0.4):
        body = f"o[k] = {s.fitted('o[k] + ' + s.times('u[k]', 'c'))};"
        return s.outer(s.m, f"S *o = y + i, c = h[i]; const S *u = x; {s.inner(s.n, body)}")
    rows, columns = s.draw.choice([(2, 2), (3, 1), (3, 3), (1, 5), (2, 3)])
    places = [(row, column) for row in range(rows) for column in range(columns)]
    total = " + ".join(s.product(f"u{r}[k + {c}]", f"h[{i}]") for i, (r, c) in enumerate(places))
    start = f"const S *u0 = x + i * {s.n}, *u1 = u0 + {s.n}, *u2 = u1 + {s.n}; S *o = y + i * {s.n};"
    return s.outer(s.m, f"{start} {s.inner(s.n, f'o[k] = {s.result(total)};')}")


def _rotated(s: Style, value: tuple[str, str], by: tuple[str, str]) -> str:
    (a, b), (c, d), signs = value, by, s.draw.choice(["-+", "+-"])
    real = s.scaled(f"{s.product(a, c)} {signs[0]} {s.product(b, d)}")
    return f"A re = {real}, im = {s.scaled(f'{s.product(b, c)} {signs[1]} {s.product(a, d)}')};"


def _parts(name: str, is_split: bool) -> tuple[str, str]:
    return (f"{name}[k]", f"{name}2[k]") if is_split else (f"{name}[2 * k]", f"{name}[2 * k + 1]")


def _butterfly(s: Style) -> str:
    is_split, half = s.chance(0.4), "" if s.is_float or s.chance(0.5) else " >> 1"
    top, bottom = _parts("p", is_split), _parts("q", is_split)
    twiddle = s.draw.choice([("c[2 * k]", "c[2 * k + 1]"), ("g", "f"), ("c[k * m]", "c[k * m + 1]")])
    source = _parts("u", is_split) if s.chance(0.3) else bottom
    body = f"{_rotated(s, source, twiddle)} A r = {top[0]}, j = {top[1]};"
    for place, value in zip((*top, *bottom), ("r + re", "j + im", "r - re", "j - im"), strict=True):
        body += f" {place} = ({value}){half};"

    def stage(base: str, count: str) -> str:
        start = f"S *p = y + {base}, *q = p + 2 * {count}, *p2 = z + {base}, *q2 = p2 + {count};"
        return f"{start} const S *c = h, *u = x, *u2 = x + 700; {s.inner(count, body)}"

    return s.outer("n / 4", stage(f"4 * i * {s.m}", s.m)) if s.chance(0.5) else stage("0", s.n)


def _complex(s: Style) -> str:
    is_split = s.chance(0.25)
    x, h, y = (_parts(name, is_split) for name in "xhy")
    start = "const S *x2 = x + 700, *h2 = h + 700; S *y2 = z; A a = 0, b = 0;"
    power = s.result(f"{s.product(x[0], x[0])} + {s.product(x[1], x[1])}")
    product = _rotated(s, x, h if s.chance(0.7) else ("g", "f"))
    body = s.draw.choice(
        [
            f"{product} {y[0]} = {s.fitted('re')}; {y[1]} = {s.fitted('im')};",
            f"{product} {y[0]} += re; {y[1]} += im;",
            f"{product} a += re; b += im;",
            f"y[k] = {power};",
        ]
    )
    return f"{start} {s.inner(s.n, body)} z[2000] = a; z[2001] = b;"


def _matrix(s: Style) -> str:
    row = f"const S *u = x + i * {s.m}"
    if s.chance(0.4):
        loop = s.inner(s.m, f"a += {s.product('u[k]', 'c[k]')};")
        return s.outer(s.n, f"{row}, *c = h; A a = 0; {loop} y[i] = {s.result('a')};")
    if s.chance(0.5):
        loop = s.inner(s.m, f"a += {s.product('u[k]', f'h[k * {s.m} + j]')};")
        cell = f"{row}; A a = 0; {loop} y[i * {s.m} + j] = {s.result('a')};"
    else:
        loop = s.inner(s.m, f"o[k] += {s.times('c[k]', 'v')};")
        cell = f"S v = x[i * {s.m} + j], *o = y + i * {s.m}; const S *c = h + j * {s.m}; {loop}"
    return s.outer(s.m, s.outer(s.m, cell, "j"))


def _expression(s: Style, depth: int, leaves: list[str]) -> str:
    if not depth:
        return s.draw.choice(leaves)
    a, b = _expression(s, depth - 1, leaves), _expression(s, s.draw.randrange(depth), leaves)
    forms = [f"({a} + {b})", f"({a} - {b})", s.times(a, b), s.times(a, "g"), s.times(a, s.constant())]
    forms += [f"({a} > {b} ? {a} : {b})"] + [f"({a} >> 2)", f"({a} < 0 ? -{a} : {a})"] * (not s.is_float)
    return s.draw.choice(forms)


def _elementwise(s: Style) -> str:
    leaves = s.draw.choice([["x[k]"], ["x[k]", "h[k]"], ["x[k]", "y[k]"], ["y[k]"], ["x[k]", "h[k]", "z[k]"]])
    return s.inner(s.n, f"y[k] = {s.fitted(_expression(s, s.draw.randint(1, 3), leaves))};")


def _channels(s: Style) -> str:
    count = s.draw.choice([2, 2, 3, 4])
    places = [f"[{count} * k + {i}]" for i in range(count)]
    if s.chance(0.4):
        return s.inner(s.n, f"y[k] = {s.result(' + '.join(s.product(f'x{at}', s.constant()) for at in places))};")
    source = s.draw.choice(["x[k]", ""])
    values = (_expression(s, s.draw.randint(1, 2), [source or f"x{at}", f"y{at}"]) for at in places)
    return s.inner(s.n, " ".join(f"y{at} = {s.fitted(value)};" for at, value in zip(places, values, strict=True)))


def _reduction(s: Style) -> str:
    value = _expression(s, s.draw.randint(0, 2), s.draw.choice([["x[k]"], ["x[k]", "h[k]"], ["x[k]", "x[k + 1]"]]))
    updates = ["a += v;", "if (v > b) b = v;", "if (v < b) b = v, at = k;", "at += v > g;", "a += v; y[k] = a;"]
    body = f"A v = {value}; " + " ".join(s.draw.sample(updates, s.draw.choice([1, 1, 2])))
    return f"A a = 0, b = x[0]; int at = 0; {s.inner(s.n, body)} z[0] = a; z[1] = b; z[2] = at;"


def _adaptation(s: Style) -> str:
    leak = s.times("d[k]", "f") if s.chance(0.3) else "d[k]"
    body = f"d[k] = {s.fitted(leak + ' + ' + s.times('u[k]', 'e'))};"
    body += f" a += {s.product('d[k]', 'u[k + 1]')};" * s.chance(0.5)
    start = f"S e = h[i] - {s.result('a')}, *d = z; const S *u = x + i; y[i] = e; a = 0;"
    return f"A a = 0; {s.outer(s.n, f'{start} {s.inner(s.m, body)}')}"


def _oscillator(s: Style) -> str:
    body = s.draw.choice(
        [
            f"y[k] = {s.times('x[k]', 'h[phase >> 24]')}; phase += 40503u * m;",
            f"A t = x[k] + {s.times('a', 'g')} - b; b = a; a = t;",
            f"y[k] = {s.fitted(s.times('x[k]', 'a'))}; a += f;",
            f"y[k] = x[k] + {s.times('z[phase]', 'g')}; z[phase] = x[k]; phase = (phase + 1) & 63;",
            f"A t = {s.times('a', 'g')} - {s.times('b', 'f')}; b = {s.times('a', 'f')} + b; y[k] = a = t;",
        ]
    )
    return f"A a = z[100], b = z[101]; unsigned phase = m & 63; {s.inner(s.n, body)} z[100] = a; z[101] = b;"


FAMILIES: dict[str, Callable[[Style], str]] = {
    "dot": _dot,
    "fir": _fir,
    "short fir": _short_fir,
    "iir": _iir,
    "cascade": _cascade,
    "convolution": _convolution,
    "butterfly": _butterfly,
    "complex": _complex,
    "matrix": _matrix,
    "elementwise": _elementwise,
    "channels": _channels,
    "reduction": _reduction,
    "adaptation": _adaptation,
    "oscillator": _oscillator,
}


def generate(seed: int) -> dict[str, tuple[str, str]]:
    """For each family: the number format, and the source of a function named `name_of(family)`."""
    found = {}
    for family, recipe in FAMILIES.items():
        style = Style(Random(f"{family} {seed}"))
        found[family] = style.format, style.function(name_of(family), recipe(style))
    return found


def name_of(family: str) -> str:
    return family.replace(" ", "_") + "_kernel"


def source(seed: int) -> str:
    return HEAD + "".join(text for _, text in generate(seed).values())
