"""Families of OpenCL kernels. Each is free of races, and stays in its buffers when its launch is cut short."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from ccwrap.opencl.host import Launch
from ccwrap.train.kernels.writer import Writer

_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);\n"


def _out(k: Writer, elements: int, element: str = "") -> str:
    return k.buffer("out", elements, element, True)


def _folded(k: Writer, total: str, term: str) -> str:
    largest = "fmax" if k.is_real else "max"
    forms = [f"{total} += {term};\n"] * 6 + [f"{total} = {largest}({total}, {term});\n"]
    return k.draw.choice([*forms, f"{total} = {total} * {k.constant()} + {term};\n"])


def _stored(k: Writer, value: str) -> str:
    return f"out[at] = {k.expression([value, 'out[at]'][: 1 + k.chance(0.2)], k.draw.choice([0, 0, 1, 2]))};\n"


def _elementwise(k: Writer) -> str:
    k.widen(0.25)
    stages, inputs = k.draw.choice([1, 1, 1, 2, 4, 6]), "abc"[: k.draw.randint(1, 3)]
    items = k.space(k.draw.choice([1, 1, 1, 2]), 2 * stages * (4 if k.type[-1].isdigit() else 1))
    body, names = "".join(f"{k.type} {n}0 = {k.buffer(n, items)}[at];\n" for n in inputs), [f"{n}0" for n in inputs]
    for stage in range(stages):
        body += f"{k.type} t{stage} = {k.helper(names[-3:], k.draw.randint(1, 3))};\n"
        names.append(f"t{stage}")
    if k.chance(0.25):
        body += f"{k.buffer('more', items, '', True)}[at] = {k.expression(names[-2:])};\n"
    _out(k, items)
    return k.guarded(body + _stored(k, names[-1]))


def _branches(k: Writer) -> str:
    count = k.draw.choice([2, 3, 5, 8])
    items, names = k.space(k.draw.choice([1, 2]), 4 * count), [f"v{n}" for n in range(count)]
    k.buffer("a", items + count), _out(k, items)
    body, style = "".join(f"{k.type} v{n} = a[at + {n}];\n" for n in range(count)), k.draw.randrange(3)
    low, high = ("fmin", "fmax") if k.is_real else ("min", "max")
    for _ in range(k.draw.randint(1, 2 * count)):
        p, q = k.draw.sample(names, 2)
        body += (
            f"{{ {k.type} t = {low}({p}, {q}); {q} = {high}({p}, {q}); {p} = t; }}\n",
            f"if ({p} > {q}) {p} = {k.expression([p, q], 1)}; else {q} = {k.expression([p, q])};\n",
            f"{p} = {p} < {q} ? {k.expression([q], 1)} : {p};\n",
        )[style]
    return k.guarded(body + "if (v0 > v1) " * k.chance(0.3) + _stored(k, k.expression(names[:3])))


def _neighbour(k: Writer, steps: list[str], is_clamped: bool) -> str:
    places = [f"(int){own} + {step}" for own, step in zip("xyz", steps, strict=False)]
    if is_clamped:
        places = [f"clamp({place}, 0, (int){size} - 1)" for place, size in zip(places, "whd", strict=False)]
    forms = "{0}", "({1}) * w + {0}", "(({2} + 1) * h + {1}) * w + {0}"
    return f"({k.type})a[{forms[len(steps) - 1].format(*places)}]"


def _image(k: Writer, items: int) -> str:
    """Declares a and out, and returns the type of their elements."""
    element = "uchar" if k.type in ("int", "float") and k.chance(0.25) else k.type
    k.buffer("a", items + (64 * k.whole[0] if k.whole[2:] else 0), element), _out(k, items, element)
    return element


def _stencil(k: Writer) -> str:
    dimensions, is_clamped, taps = k.draw.choice([1, 2, 2, 2, 3]), k.chance(0.35), k.draw.randint(3, 9)
    element = _image(k, k.space(dimensions, taps))
    points = {tuple(k.draw.choice([-1, 0, 0, 1]) for _ in range(dimensions)) for _ in range(2 * taps)}
    loads = [_neighbour(k, list(map(str, point)), is_clamped) for point in sorted(points)[:taps]]
    value = k.expression(loads, 1) if k.chance(0.5) else " + ".join(f"{k.constant()} * {each}" for each in loads)
    body = f"out[at] = convert_uchar_sat({value});\n" if element == "uchar" else _stored(k, f"({value})")
    return k.guarded(body, border=int(not is_clamped))


def _window(k: Writer) -> str:
    dimensions, is_clamped = k.draw.choice([1, 2, 2]), k.chance(0.5)
    is_square = dimensions == 2 and k.chance(0.7)
    radius = k.draw.choice([1, 2, 2, 3, 4] if is_square else [2, 4, 8, 12])
    taps = (2 * radius + 1) ** (1 + is_square)
    total = "convert_uchar_sat(sum)" if _image(k, k.space(dimensions, 1.5 * taps)) == "uchar" else "sum"
    k.scalar("r", radius, 0.4)
    term = _neighbour(k, ["i", "j"] if is_square else k.draw.sample(["i", "0"][:dimensions], dimensions), is_clamped)
    if k.chance(0.75):
        term += f" * {k.buffer('weights', taps)}[{'(j + r) * (2 * r + 1) + ' * is_square}i + r]"
    body = k.loop("i", "r + 1", _folded(k, "sum", k.expression([f"({term})"], k.chance(0.2))), "-r")
    body = k.loop("j", "r + 1", body, "-r") if is_square else body
    return k.guarded(f"{k.type} sum = 0;\n{body}out[at] = {total};\n", border=0 if is_clamped else radius)


def _product(k: Writer) -> str:
    depth = k.draw.choice([16, 64, 96, 128, 256, 320, 512])
    items, (width, height) = k.space(2, depth), k.whole
    k.buffer("a", height * depth), k.buffer("b", width * depth), _out(k, items), k.scalar("n", depth, 0.1)
    left, right = (
        "a[y * n + i]" if k.chance(0.8) else "a[i * h + y]",
        "b[i * w + x]" if k.chance(0.6) else "b[x * n + i]",
    )
    term = f"{left} * {right}" if k.chance(0.8) else k.expression([left, right], 1)
    if k.chance(0.1):
        return k.guarded(k.loop("i", "n", f"out[at] += {term};\n"))
    start = f"{k.buffer('bias', width)}[x]" if k.chance(0.3) else "0"
    return k.guarded(f"{k.type} sum = {start};\n{k.loop('i', 'n', _folded(k, 'sum', term))}{_stored(k, 'sum')}")


def _rows(k: Writer) -> str:
    length, passes = k.draw.choice([8, 32, 64, 100, 256, 500, 1024]), k.draw.choice([1, 1, 1, 2, 3])
    items, place = k.space(1, length * passes), "x * n + i" if k.chance(0.65) else "i * w + x"
    k.buffer("a", items * length), k.scalar("n", length, 0.1)
    other, body = f"{k.buffer('b', length)}[i]" if k.chance(0.6) else "", ""
    for number in range(1 + (passes > 2)):
        names = [f"a[{place}]", *(["s0"] if number else [other] * bool(other))]
        term = " * ".join(names) if passes == 1 and k.chance(0.6) else k.expression(names, k.chance(0.4))
        body += f"{k.type} s{number} = 0;\n{k.loop('i', 'n', _folded(k, f's{number}', term))}"
    last = f"s{int(passes > 2)}"
    _out(k, items * (length if passes > 1 else 1))
    rewritten = k.loop("i", "n", f"out[{place}] = {k.expression([f'a[{place}]', last])};\n")
    return k.guarded(body + (rewritten if passes > 1 else _stored(k, last)))


def _interaction(k: Writer, others: str, parts: int) -> tuple[str, str]:
    """What comes before the loop over i, and its body, which updates s0 and maybe more."""
    start = "".join(f"{k.type} p{n} = a[{parts} * at + {n}], s{n} = 0;\n" for n in range(parts))
    body = "".join(f"{k.type} d{n} = {others}[{parts} * i + {n}] - p{n};\n" for n in range(parts))
    norm = " + ".join(f"d{n} * {k.draw.choice('dddp')}{n}" for n in range(parts))
    body += f"{k.type} q = {k.call(norm) if k.chance(0.7) else norm};\n"
    if k.chance(0.25):
        return start, f"{body}if (q {k.draw.choice('<>')} s0) {{ s0 = q; s{parts - 1} += i; }}\n"
    return start, body + "".join(f"s{n} += {k.expression(['q', f'd{n}'], k.chance(0.3))};\n" for n in range(parts))


def _pairs(k: Writer) -> str:
    k.real()
    count, parts = k.draw.choice([16, 64, 256, 512]), k.draw.randint(1, 3)
    items = k.space(1, 6 * count)
    k.buffer("a", items * parts), k.buffer("b", count * parts), _out(k, items * parts), k.scalar("n", count, 0.05)
    if k.chance(0.3):
        k.type, k.parameters[:3] = "float4", [each.replace(k.type, "float4") for each in k.parameters[:3]]
        scale = k.draw.choice(["rsqrt(q)", "1.0f / (q * sqrt(q))", "exp(-q)", "q", "1.0f / q"])
        norm = k.draw.choice(["dot(e, e)", "e.x * e.x + e.y * e.y + e.z * e.z"])
        step = f"float4 e = b[i] - p;\nfloat q = {norm} + 0.01f;\ns += e * ({scale} * b[i].s3);\n"
        return k.guarded(f"float4 p = a[at], s = 0;\n{k.loop('i', 'n', step)}out[at] = s;\n")
    start, body = _interaction(k, "b", parts)
    return k.guarded(
        start + k.loop("i", "n", body) + "".join(f"out[{parts} * at + {n}] = s{n};\n" for n in range(parts))
    )


def _search(k: Writer) -> str:
    count, length = k.draw.choice([4, 8, 16, 64]), k.draw.choice([2, 4, 8, 16, 32])
    items = k.space(1, count * length)
    k.buffer("a", items * length), k.buffer("b", count * length), _out(k, items, "int")
    k.scalar("n", count, 0.1), k.scalar("m", length, 0.3)
    own = "a[x * m + j]" if k.chance(0.6) else "a[j * w + x]"
    inner = k.loop("j", "m", f"{k.type} e = {own} - b[i * m + j];\nsum += {k.expression(['e', 'e'])};\n")
    keep = "if (sum < best) { best = sum; which = i; }\n" if k.chance(0.7) else "which += sum > best;\n"
    outer = k.loop("i", "n", f"{k.type} sum = 0;\n{inner}{keep}")
    return k.guarded(f"{k.type} best = 1000000;\nint which = 0;\n{outer}out[at] = which;\n")


def _iteration(k: Writer) -> str:
    rounds, names = k.draw.choice([8, 32, 100, 256]), ["u", "v", "t"][: k.draw.randint(1, 3)]
    items, step = k.space(k.draw.choice([1, 1, 2]), 4 * rounds), ""
    k.scalar("n", rounds, 0.25), _out(k, items)
    first = f"{k.buffer('a', items)}[at]" if k.chance(0.5) else f"({k.type})(x % 97) * {k.constant()}"
    start = "".join(f"{k.type} {name} = {first} + {k.constant()};\n" for name in names)
    if is_random := k.chance(0.4):
        start += "uint state = at * 2654435761u + 1;\n"
        mixes = "state = state * 22695477u + 1u;\n", "state ^= state << 7; state ^= state >> 9;\n"
        step += f"{k.draw.choice(mixes)}{k.type} r = (state >> 8){' * 0x1p-24f' * k.is_real};\n"
    for name in names:
        step += (
            f"{name} = {k.expression([*k.draw.sample(names, len(names))[:2], *'r' * is_random])} + {k.constant()};\n"
        )
    if k.chance(0.35):
        test = "u * u > 9" if k.is_real else "(u & 63) == 0"
        step += f"if ({test}) {k.draw.choice(['break', 'break', f'u = {k.constant()}'])};\n"
    return k.guarded(start + k.loop("i", "n", step) + _stored(k, k.expression(names)))


def _gather(k: Writer) -> str:
    length, is_ragged = k.draw.choice([1, 1, 4, 8, 16, 32]), k.chance(0.5)
    items = k.space(1, 3 * length)
    k.indices = k.draw.choice([256, 4096, items])
    k.buffer("a", k.indices), k.buffer("where", (items + 1) * length, "int"), _out(k, items)
    place = k.draw.choice(["x * n + i", "x * n + i", "i * w + x"])
    names = [f"a[where[{place}]]", *[f"{k.buffer('b', items * length)}[{place}]"] * k.chance(0.6)]
    k.scalar("n", length, 0.2 + (length == 1))
    step = f"if ({names[0]} > {k.constant()}) " * k.chance(0.25) + _folded(k, "sum", k.expression(names))
    loop = k.loop("i", "1 + where[x] % n" if is_ragged else "n", step)
    return k.guarded(f"{'if (where[x] & 1) return;' * k.chance(0.15)}{k.type} sum = 0;\n{loop}{_stored(k, 'sum')}")


def _permutation(k: Writer) -> str:
    k.widen(0.2)
    if k.chance(0.5):
        items = k.space(2, 6)
        k.buffer("a", 4 * items), _out(k, items)
        other = k.draw.choice(["x * h + y", "x * h + y", "y * w + w - 1 - x", "4 * y * w + 2 * x", "y / 2 * w + x / 2"])
        names = [f"a[{other}]", *k.draw.choice([[], [], ["a[y * w + 3]", "a[5 * w + x]"]])]
        return k.guarded(
            f"out[{other}] = a[at];\n" if other[0] == "x" and k.chance(0.5) else _stored(k, k.helper(names, 0))
        )
    items = k.space(1, 8)
    _out(k, 2 * items), k.scalar("gap", 1 << k.draw.randrange(9))
    first = k.draw.choice(["x / gap * 2 * gap + x % gap", "(x & ~(gap - 1)) * 2 + (x & (gap - 1))"])
    body = f"{k.index} i = {first};\n{k.type} p = out[i], q = out[i + gap];\n"
    body += f"q = {k.expression(['q', f'({k.type})(x % gap)'], 1)};\n" * k.chance(0.5)
    test = "if (p > q) " * (not k.type[-1].isdigit() and k.chance(0.4))
    return k.guarded(f"{body}{test}{{ out[i] = {k.expression(['p', 'q'])}; out[i + gap] = p - q; }}\n")


def _tiles(k: Writer) -> str:
    side, depth = k.draw.choice([8, 16, 16, 32]), k.draw.choice([0, 64, 128, 256])
    items, (width, height) = k.space(2, max(8, depth), (side, side)), k.whole
    head = f"int lx = get_local_id(0), ly = get_local_id(1);\n{k.shared('near', side * (side + 1))}"
    row = side + k.chance(0.3)
    if not depth:
        k.buffer("a", items), _out(k, items)
        places = [f"lx * {row} + ly", f"ly * {row} + (lx + 1) % {side}", f"(ly ^ 1) * {row} + lx"]
        value = k.expression([f"near[{each}]" for each in places[: k.draw.choice([1, 1, 3])]])
        return k.guarded(f"{head}near[ly * {row} + lx] = a[at];\n{_BARRIER}out[at] = {value};\n", may_leave=False)
    k.buffer("a", height * depth), k.buffer("b", width * depth), _out(k, items), k.scalar("n", depth)
    fill = (
        f"near[ly * {row} + lx] = a[y * n + t * {side} + lx];\nfar[ly * {side} + lx] = b[(t * {side} + ly) * w + x];\n"
    )
    inner = k.loop("i", str(side), _folded(k, "sum", f"near[ly * {row} + i] * far[i * {side} + lx]"))
    body = f"{k.type} sum = 0;\n{k.loop('t', f'n / {side}', fill + _BARRIER + inner + _BARRIER)}{_stored(k, 'sum')}"
    return k.guarded(head + k.shared("far", side * side) + body, may_leave=False)


def _staged(k: Writer) -> str:
    k.real()
    size, parts, count = k.draw.choice([32, 64, 128, 256]), k.draw.randint(1, 3), k.draw.choice([256, 512])
    items = k.space(1, 6 * count, (size,))
    k.buffer("a", items * parts), k.buffer("b", count * parts), _out(k, items), k.scalar("n", count)
    start, step = _interaction(k, "near", parts)
    group = k.draw.choice([str(size), "get_local_size(0)"])
    fill = "".join(f"near[{parts} * lx + {n}] = b[{parts} * (t * {group} + lx) + {n}];\n" for n in range(parts))
    loop = k.loop("t", f"n / {group}", fill + _BARRIER + k.loop("i", group, step) + _BARRIER)
    head, total = (
        f"int lx = get_local_id(0);\n{k.shared('near', size * parts)}",
        " + ".join(f"s{n}" for n in range(parts)),
    )
    return k.guarded(f"{head}{start}{loop}out[at] = {total};\n", may_leave=False)


def _tree(k: Writer) -> str:
    size, each = k.draw.choice([64, 128, 256]), k.draw.choice([1, 1, 2, 8])
    items, group = k.space(1, 20, (size,)), k.draw.choice([str(size), "get_local_size(0)"])
    k.buffer("a", items * each), _out(k, items), k.scalar("n", each, 0.5 + (each == 1))
    gathered = k.loop("i", "n", _folded(k, "sum", "a[i * w + x]"))
    body = (
        f"int lx = get_local_id(0);\n{k.shared('near', size)}{k.type} sum = 0;\n{gathered}near[lx] = sum;\n{_BARRIER}"
    )
    if k.chance(0.55):
        step = f"if (lx < s) {_folded(k, 'near[lx]', 'near[lx + s]')}{_BARRIER}"
        body += (
            f"for (int s = {group} / 2; s > 0; s >>= 1) {{\n{step}}}\nif (lx == 0) out[get_group_id(0)] = near[0];\n"
        )
    else:
        step = f"{k.type} before = lx >= s ? near[lx - s] : 0;\n{_BARRIER}{_folded(k, 'near[lx]', 'before')}{_BARRIER}"
        body += f"for (int s = 1; s < {group}; s *= 2) {{\n{step}}}\nout[at] = near[lx];\n"
    return k.guarded(body, may_leave=False)


def _counting(k: Writer) -> str:
    k.type, k.indices, k.costly, each = "int", 1 << 16, 0, k.draw.choice([1, 1, 4, 16])
    is_local, bins = k.chance(0.5), k.draw.choice([16, 64])
    items = k.space(1, 30 * each, (k.draw.choice([64, 256]),) if is_local else None)
    k.buffer("a", items * each), _out(k, bins), k.scalar("n", each, 0.2 + (each == 1))
    place = f"&{'near' if is_local else 'out'}[{k.expression(['a[i * w + x]'], k.chance(0.5))} & {bins - 1}]"
    call = k.draw.choice([f"atomic_inc({place})", f"atomic_add({place}, x)", f"atomic_min({place}, x)"])
    body = k.loop("i", "n", f"{'if (a[x] & 3) ' * k.chance(0.3)}{call};\n")
    if is_local:
        body = f"int lx = get_local_id(0);\n{k.shared('near', bins)}if (lx < {bins}) near[lx] = 0;\n{_BARRIER}{body}"
        body += f"{_BARRIER}if (lx < {bins}) atomic_add(&out[lx], near[lx]);\n"
    return k.guarded(body, may_leave=not is_local)


def _blocks(k: Writer) -> str:
    side = k.draw.choice([4, 8, 8, 16])
    items = k.space(2, side * side)
    k.buffer("a", items), k.buffer("table", side * side), _out(k, items), k.scalar("B", side, 0.8)
    value = "a[(y / B * B + j) * w + x / B * B + i]"
    if k.chance(0.5):
        inner = k.loop("i", "B", _folded(k, "sum", f"{value} * table[x % B * B + i] * table[y % B * B + j]"))
        return k.guarded(f"{k.type} sum = 0;\n{k.loop('j', 'B', inner)}{_stored(k, 'sum')}")
    fill = k.loop("i", "B", f"own[i] = {k.expression([value, 'table[i]'])};\n")
    mix = k.loop("i", "B", _folded(k, "sum", k.expression(["own[i]", "own[B - 1 - i]"])))
    return k.guarded(f"{k.type} own[{side}], sum = 0;\n{k.loop('j', 'B', fill + mix)}{_stored(k, 'sum')}")


_WRITERS: tuple[Callable[[Writer], str], ...] = (
    *(_elementwise, _product, _stencil, _pairs, _tree, _window, _rows, _iteration),
    *(_tiles, _gather, _search, _permutation, _staged, _branches, _blocks, _counting),
)
FAMILIES = tuple(each.__name__[1:] for each in _WRITERS)


def generate(seed: int) -> tuple[str, str, Launch]:
    """A kernel's family, source and launch."""
    number, writer = seed % len(FAMILIES), Writer(Random(seed), f"k{seed}")
    return FAMILIES[number], *writer.finished(_WRITERS[number](writer))
