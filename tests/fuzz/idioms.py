"""Bodies of kernels for the rewrites that find their own loops: searches, extremes, records and conversions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeVar

_T = TypeVar("_T")


class Chooser(Protocol):
    element: str
    is_real: bool
    is_gated: bool

    def pick(self, options: Sequence[_T]) -> _T: ...


def _walk(draw: Chooser) -> tuple[str, str]:
    """A loop's head, in which `i` lies from -1 to 1,090, and the counter's declaration."""
    counter = draw.pick(["int", "long", "unsigned", "unsigned long", "int", "short"])
    bound = draw.pick(["n * m", "n * m", "(x & 63) * m", "n + m", "300"])
    head = draw.pick(
        ["i = 0; i < B; i++", "i = 0; i < B; i++", "i = n; i <= B; ++i", "i = B; i > 0; i--", "i = 0; i != B; i++"]
    )
    return f"for ({head.replace('B', f'({counter})({bound})')})", f"{counter} i;"


def search(draw: Chooser) -> str:
    draw.element, draw.is_real = (
        draw.pick(["unsigned char", "signed char", "int", "short", "long long", "unsigned"]),
        False,
    )
    head, declared = _walk(draw)
    tests = ["a[i] == 77", "a[i] != b[i]", "a[i] == (T)(m + 40)", "a[i] == 9 || a[i] == 32 || a[i] == 101"]
    tests += [
        "a[i] == 7 && b[i + 1] > 3",
        "(T)(a[i] ^ b[1090 - i]) == 5",
        "a[i] == b[3] && a[i]",
        "a[i] == (T)i && i > 9",
    ]
    test = draw.pick(tests)
    forms = [
        f"{head} if ({test}) break; c[0] = (T)i; c[1] = (T)(i >> 8);",
        f"{head} {{ if ({test}) {{ c[i] = 1; return; }} if (b[i] == 55) break; }} c[i] = 2;",
        "a[n * m] = 77; T *p = &a[0]; while (*p != 77) p++; p[1] = 3;",
        "a[-n * m] = 77; T *p = &a[0]; while (*p != 77 && *p != (T)(n + 30)) p--; p[1] = 3;",
        "a[n * m] = 77; T *p = &a[0], *q = &b[0]; while (*p != 77 && *p == *q) p++, q++; c[p - &a[0]] = (T)(*p ^ *q);",
        f"T *p = &a[0], *end = p + n * m; while (p {draw.pick(['<', '!='])} end && *p != (T)(m + 40)) ++p; c[end - p] = 5;",
        f"for (int r = 0; r < 3; r++) {{ {head} if ({test}) break; a[i] = b[i + r]; }}",
    ]
    return f"  {declared} {draw.pick(forms)}"


def extremes(draw: Chooser) -> str:
    head, declared = _walk(draw)
    values = [
        "a[i]",
        "a[i]",
        "a[1090 - i]",
        "(T)((W)a[i] - (W)b[i])",
        "(T)((W)a[i] * (W)b[0])",
        "(T)(a[i] > 9 ? 9 : a[i])",
    ]
    values += ["a[i] * 0", "a[i] < 0 ? -a[i] : a[i]"] * draw.is_real
    values += ["a[i] == 0 ? quiet : a[i]"] * (draw.is_real and draw.is_gated)
    beats = draw.pick([">", "<", ">=", "<="])
    forms = [f"if (v {beats} best) best = v, at = i;"] * 2 + [
        f"if (v {beats} best) best = v;",
        f"if (v {beats} 20) at = i;",
    ]
    forms += [f"if (!(best {beats} v)) best = v, at = i + 1;", f"if (v {beats} best) best = v, at = 2 * i, other = m;"]
    forms += [f"if (v {beats} best) best = v, at = i; if (v < least) least = v, other = i;"]
    first = draw.pick(["a[0]", "0", "100", *["quiet"] * (draw.is_real and draw.is_gated)])
    return f"""  {declared} T best = {first}, least = 50; long at = -1; int other = 3;
  {head} {{ T v = {draw.pick(values)}; {draw.pick(forms)} }}
  c[0] = best; c[1] = least; c[at + 3] = 1; c[other - 1200] = 2;"""


def records(draw: Chooser) -> str:
    """Neighbouring elements, by a loop over a few of them or written out."""
    width = draw.pick([4, 2, 3, 8, 4, 16])
    forms = ["C = (T)((W)C + (W)A * (W)k);", "C = (T)((W)A + (W)B);", "C = (T)((W)A * (W)b[i]);", "C = A > B ? A : B;"]
    forms += [
        "{ T u = C, v = A; C = (T)((W)u + (W)v); A = (T)((W)u - (W)v); }",
        "C = (T)((W)A + 1); B = (T)((W)C * (W)B);",
    ]
    forms += ["C = (T)((W)A * (W)k); k = (T)((W)k + 1);"]
    statement = draw.pick(forms)
    starts = {name: draw.pick(["i * N", "i * N", "i * N", "i * s", "i * N + m", "0", "(m & 7) * i"]) for name in "ABC"}
    arrays = {"A": draw.pick("aac"), "B": draw.pick("bbc"), "C": "c"}

    def spelled(count: str, field: object) -> str:
        places = {name: f"{arrays[name]}[{starts[name].replace('N', count)} + {field}]" for name in "ABC"}
        return "".join(places.get(letter, letter) for letter in statement)

    written = " ".join(spelled(str(width), field) for field in range(width))
    count = draw.pick(["m", "m", "(y & 7)", "(m / 8 + 1)"])
    looped = f"int w = {count}; for (I i = 0; i < n; i++) for (I j = 0; j < w; j++) {{ {spelled('w', 'j')} }}"
    body = draw.pick([f"for (I i = 0; i < n; i++) {{ {written} }}", looped, looped, f"I i = n; {written}"])
    return f"  typedef {draw.pick(['int', 'long'])} I; T k = b[1]; {body} c[-1] = k;"


def conversions(draw: Chooser) -> str:
    draw.element, draw.is_real = draw.pick(["float", "double"]), True
    name = draw.pick(["lrint", "lround", "llrint", "llround"]) + "f" * (draw.element == "float")
    value = draw.pick(["a[i] * 5", "a[i] / (T).6", "a[i] * (T)3e17", "a[i] * b[i]", "(T)i - (T).5 * m"])
    guard = draw.pick(["", "", "if (b[i] > 0) "])
    return f"  for (int i = 0; i < n; i++) {guard}c[i] = (T)(__builtin_{name}({value}) % 1000003);"


BODIES = {body.__name__: body for body in (search, extremes, records, conversions)}
MIXED = (*BODIES, "records", "records")  # which serve two rewrites, in many forms
