"""The words that tokens are made of. None of them is a name that a user chose."""

from __future__ import annotations

import math
import re

from ccwrap.program.syntax.library import Kind, Library, Type

# By CXCursorKind. Any other kind is an "expression" or a "statement".
KINDS = {
    109: "string", 113: "subscript", 116: "select", 119: "list", 121: "statements", 131: "null", 132: "this",
    133: "throw", 134: "new", 135: "delete", 144: "lambda", 201: "label", 202: "block", 203: "case", 204: "case",
    205: "if", 206: "switch", 207: "while", 208: "do", 209: "for", 210: "goto", 211: "goto", 212: "continue",
    213: "break", 214: "return", 215: "asm", 223: "catch", 224: "try", 225: "range_for", 230: "empty",
    231: "declarations",
}  # fmt: skip
# By CXTypeKind. Integers and the types that are not listed are left to `coarse_type`.
TYPES = {
    2: "void", 3: "bool", 21: "f32", 22: "f64", 23: "wide_float", 24: "ptr", 30: "wide_float", 31: "f16", 32: "f16",
    39: "f16", 100: "complex", 101: "ptr", 102: "ptr", 105: "record", 110: "ptr", 111: "ptr", 112: "array",
    113: "vector", 114: "array", 115: "array", 116: "array", 117: "ptr", 176: "vector",
    1: "dependent", 25: "dependent", 26: "dependent", 118: "dependent",
}  # fmt: skip
_INTEGERS = frozenset({*range(4, 21), 106})
_REFERENCES = (103, 104)

_CALLS = {
    "abs": "abs labs llabs fabs copysign",
    "minmax": "min max fmin fmax fdim clamp",
    "round": "floor ceil trunc round lround llround rint lrint llrint nearbyint",
    "root": "sqrt cbrt hypot",
    "fma": "fma",
    "remainder": "fmod remainder remquo modf frexp ldexp scalbn",
    "exponential": "exp exp2 exp10 expm1 log log2 log10 log1p logb pow",
    "trigonometric": "sin cos tan sincos asin acos atan atan2 sinh cosh tanh asinh acosh atanh",
    "special": "erf erfc tgamma lgamma j0 j1 jn y0 y1 yn",
    "classify": "isnan isinf isinf_sign isfinite isnormal signbit fpclassify",
    "memory": "memcpy memmove memset memcmp",
    "assertion": "__assert_fail",
}
CALLS = {name: group for group, names in _CALLS.items() for name in names.split()}
ASSIGNMENTS = frozenset("= += -= *= /= %= &= |= ^= <<= >>=".split())
STEPS = frozenset({"++", "--"})
_OPERATOR = re.compile(r"operator(<=>|<<=?|>>=?|->\*?|\+\+|--|&&|\|\||\(\)|\[\]|[-+*/%&|^<>=!]=?|[~,])")

# The token of a variable that is declared outside the loops starts with one of these.
STORAGE = {Kind.PARAMETER: "parameter", Kind.FIELD: "field", Kind.TEMPLATE_VALUE: "constant"}


def coarse_type(library: Library, type_: Type) -> str:
    """Typedefs, qualifiers, references and signs make no difference."""
    type_ = library.canonical(type_)
    if type_.kind in _REFERENCES:
        return coarse_type(library, library.pointee(type_))
    if type_.kind in _INTEGERS:
        size = library.size_of(type_)
        return f"i{8 * size}" if size > 0 else "dependent"
    return TYPES.get(type_.kind, "other")


def bucket(value: float | None) -> str:
    if value is None:
        return "unknown"
    if (value := abs(value)) in (0, 1, 2):
        return str(int(value))
    if math.frexp(value)[0] == 0.5 and (isinstance(value, float) or value.bit_count() == 1):
        return "power"
    return "small" if value < 32 else "large"


def overloaded_operator(name: str) -> str:
    """The symbol in an operator function's name. Empty for any other function."""
    match = _OPERATOR.match(name)
    return match[1] if match else ""


def call_class(name: str) -> str:
    """The class of a library function, in any of its precisions. Empty for one that has none."""
    name = name.removeprefix("__builtin_")
    return CALLS.get(name) or (CALLS.get(name[:-1], "") if name.endswith(("f", "l")) else "")
