"""Random arithmetic that stays finite, normal and free of overflow."""

from collections.abc import Sequence

from .builder import Builder
from .scalars import Scalar

# Integer leaves are at most _LEAF in magnitude, and no subexpression exceeds _LIMIT.
_LEAF = 256
_LIMIT = 1 << 17


def extreme(b: Builder, scalar: Scalar, which: str, left: str, right: str) -> str:
    """The "min" or "max" of two values, through a macro or an inline function."""
    kind, sign = scalar.promoted, "<" if which == "min" else ">"
    if b.style.macros:
        b.define(f"#define {which.upper()}(a, b) ((a) {sign} (b) ? (a) : (b))")
        return f"{which.upper()}({left}, {right})"
    name = f"{which}_{kind.tag}"
    b.define(f"static inline {kind} {name}({kind} a, {kind} b) {{ return a {sign} b ? a : b; }}")
    return f"{name}({left}, {right})"


def clamp(b: Builder, scalar: Scalar, value: str, low: float, high: float) -> str:
    kind = scalar.promoted
    b.define(
        f"static inline {kind} clamp_{kind.tag}({kind} v, {kind} lo, {kind} hi) "
        "{ return v < lo ? lo : v > hi ? hi : v; }"
    )
    return f"clamp_{kind.tag}({value}, {kind.literal(low)}, {kind.literal(high)})"


def magnitude(scalar: Scalar, value: str) -> str:
    return scalar.libm("fabs", value) if scalar.real else f"abs((int)({value}))"


def square(b: Builder, scalar: Scalar, value: str) -> str:
    kind = scalar.promoted
    b.define(f"static inline {kind} square_{kind.tag}({kind} v) {{ return v * v; }}")
    return f"square_{kind.tag}({value})"


def transcendental(b: Builder, scalar: Scalar, value: str) -> str:
    """A square root or libm call that is defined and normal for any finite `value`."""
    size, one = magnitude(scalar, value), scalar.literal(1)
    name = b.pick("sqrt", "sqrt", "sqrt", "exp", "log", "sin", "cos", "tanh")
    if name == "exp":
        return scalar.libm(name, "-" + extreme(b, scalar, "min", size, scalar.literal(8)))
    return scalar.libm(name, f"{one} + {size}" if name in ("sqrt", "log") else value)


def _real_unary(b: Builder, scalar: Scalar, value: str) -> str:
    match b.rng.randrange(8):
        case 0:
            return magnitude(scalar, value)
        case 1:
            return extreme(b, scalar, "max", value, scalar.literal(0))
        case 2:
            return clamp(b, scalar, value, -0.5, 0.75)
        case 3 | 4:
            return f"({value} + {b.coefficient(scalar)})"
        case _:
            return f"({b.coefficient(scalar)} * {value})"


def _real_binary(b: Builder, scalar: Scalar, left: str, right: str) -> str:
    operator = b.pick("+", "+", "+", "+", "-", "-", "*", "*", "*", "*", "/", "extreme")
    if operator == "/":
        return f"({left} / ({scalar.literal(1)} + {magnitude(scalar, right)}))"
    if operator == "extreme":
        return extreme(b, scalar, b.pick("min", "max"), left, right)
    return f"({left} {operator} {right})"


def _integer_unary(b: Builder, scalar: Scalar, value: str, bound: int) -> tuple[str, int]:
    match b.rng.randrange(6):
        case 0:
            return f"({value} >> {b.rng.randint(1, 4)})", bound
        case 1:
            return f"({value} & {b.pick(15, 63, 127)})", _LEAF
        case 2:
            return clamp(b, scalar, value, 0, 255), _LEAF
        case 3 | 4 if 7 * bound <= _LIMIT:
            return f"({b.coefficient(scalar)} * {value})", 7 * bound
        case _:
            return f"({value} / {b.pick(2, 3, 5, 10)})", bound


def _integer_binary(b: Builder, scalar: Scalar, left: tuple[str, int], right: tuple[str, int]) -> tuple[str, int]:
    larger = max(left[1], right[1])
    operator = b.pick("+", "+", "+", "-", "*", "*", "^", "extreme")
    bound = {"*": left[1] * right[1], "^": 2 * larger}.get(operator, left[1] + right[1])
    if operator == "extreme" or bound > _LIMIT:
        return extreme(b, scalar, b.pick("min", "max"), left[0], right[0]), larger
    return f"({left[0]} {operator} {right[0]})", bound


def tree(b: Builder, scalar: Scalar, leaves: Sequence[str], *, calls: float = 0.0) -> str:
    """A random expression that uses every leaf. `calls` is the chance that a real one calls libm."""
    terms = [(leaf, _LEAF) for leaf in leaves]
    steps = ["binary"] * (len(terms) - 1) + ["unary"] * (b.pick(0, 0, 1, 1, 2, 3) or len(terms) == 1)
    if scalar.real and b.chance(calls):
        steps.append("call")
    for step in b.shuffled(steps):
        term = terms.pop(b.rng.randrange(len(terms)))
        if step == "call":
            term = transcendental(b, scalar, term[0]), 0
        elif step == "unary":
            term = (_real_unary(b, scalar, term[0]), 0) if scalar.real else _integer_unary(b, scalar, *term)
        elif scalar.real:
            term = _real_binary(b, scalar, term[0], terms.pop(0)[0]), 0
        else:
            term = _integer_binary(b, scalar, term, terms.pop(0))
        terms.append(term)
    return terms[0][0]


def distance(b: Builder, scalar: Scalar, left: str, right: str) -> str:
    """One coordinate's share of a squared or absolute distance."""
    difference = f"{left} - {right}"
    return square(b, scalar, difference) if b.chance(0.6) else magnitude(scalar, difference)


def condition(b: Builder, scalar: Scalar, value: str) -> str:
    """A test of a default-filled element that holds for some of the data, most of it or little."""
    threshold = b.pick(-0.9, 0, 0.5, 0.9) if scalar.real else b.pick(5, 50, 90)
    return f"{value} {b.pick('<', '>')} {scalar.literal(threshold)}"


def activation(b: Builder, scalar: Scalar, value: str) -> str:
    """Post-processes a finished sum without letting an integer one grow."""
    zero, one = scalar.literal(0), scalar.literal(1)
    match b.rng.randrange(6):
        case 0 | 1:
            return extreme(b, scalar, "max", value, zero)
        case 2:
            return clamp(b, scalar, value, 0, 6 if scalar.real else 255)
        case 3 if scalar.real and b.chance(0.5):
            return transcendental(b, scalar, value)
        case 3 if scalar.real:
            return f"({value}) / ({one} + {magnitude(scalar, value)})"
        case _:
            return f"{b.coefficient(scalar)} * ({value})" if scalar.real else f"({value}) >> {b.pick(4, 7, 8)}"
