"""The values worth trying for a parameter or field, likeliest first, by its name and type."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccwrap.train.real.recipe import DOMINANT, INDEX, ROW_STARTS, SIZE, Fill, constant, linear, uniform

Hints = Sequence[tuple[str, tuple[Fill, ...]]]  # a pattern for the whole name in lower case, and its values


def constants(*values: float) -> tuple[Fill, ...]:
    return tuple(map(constant, values))


def _letters(text: str) -> tuple[Fill, ...]:
    return constants(*text.encode())


REAL_DATA = (uniform(-1, 1), uniform(0.125, 1), DOMINANT)
_INTEGER_DATA = {"b": (-128, 128), "B": (0, 256), "h": (-1024, 1024), "H": (0, 1024), "i": (-1024, 1024)}
_INTEGER_DATA |= {"I": (0, 1 << 32), "q": (-1024, 1024), "Q": (0, 1 << 32)}
_LETTERS: Hints = (
    ("trans.?", _letters("NT")),
    ("uplo", _letters("UL")),
    ("side", _letters("LR")),
    ("diag", _letters("NU")),
    ("norm", _letters("M1I")),
    ("direct", _letters("FB")),
    ("pivot", _letters("VTB")),
    ("storev", _letters("CR")),
    ("type", _letters("GLU")),
)
_SCALARS: Hints = (
    (r"inc_?[a-z]?\d?|.*_inc|.*incr(ement)?", constants(1, 2)),
    (r"ld[a-z]{1,4}", (SIZE,)),
    (r".*(stride|pitch|wpl|linesize).*", (linear(1, 64),)),
    (r".*step.*", constants(1, 2, 16)),
    (r"bd|.*bit_?depth", constants(10, 8)),
    (r".*(shift|bits|prec|log2|exp).*|q|q_.*", constants(3, 8, 1)),
    (r".*(chan|comps|components).*|nch", constants(2, 1, 3)),
    (r".*order|lpcrdr", (constant(10), SIZE)),
    (r".*(flag|mode|type|enable|dummy|info|overflow).*|(is|use|do|has)_.*", constants(0, 1, 2, 3)),
    (r".*(start|first|begin|offset|index|idx).*|.*(off|pos)|[ij]?lo", constants(0, 1)),
)
_SCALAR_BY_ADDRESS = re.compile(r"[mnk]\d?|n[a-z]{1,3}|k[lu]|i(lo|hi)|lwork|inc.|ld[a-z]{1,4}|.*(len|size|count)")
_ROW_STARTS = re.compile(r"i|i[a-z]|.*_i|.*(ptrs|starts)")
_INDICES = re.compile(r"j|j[a-z]|.*_j|p|.*(ind|idx|perm|piv|map|rowvals).*")


def _hinted(name: str, hints: Hints) -> tuple[Fill, ...]:
    return next((fills for pattern, fills in hints if re.fullmatch(pattern, name)), ())


def scalar(name: str, type_: str, hints: Hints) -> tuple[Fill, ...]:
    name = name.lower()
    if type_ in "fd":
        return constants(0.75, 1.5)
    return _hinted(name, (*hints, *_SCALARS)) or (SIZE, *constants(0, 1, 2, 8))


def array(name: str, type_: str, hints: Hints) -> tuple[Fill, ...]:
    """What a pointer leads to may also be one number, as in code translated from Fortran."""
    name = name.lower()
    if type_ in "fd":
        return REAL_DATA
    data = uniform(*_INTEGER_DATA[type_])
    if type_ in "bB":
        return (_hinted(name, _LETTERS) if type_ == "b" else ()) or (data, uniform(0, 4))
    if _SCALAR_BY_ADDRESS.fullmatch(name):
        return scalar(name, type_, hints)[:3]
    if type_ in "iq" and _ROW_STARTS.fullmatch(name):
        return ROW_STARTS, INDEX, data
    if _INDICES.fullmatch(name) and (type_ in "iq" or len(name) > 2):
        return INDEX, data, uniform(1, 5)
    return data, uniform(1, 5), uniform(0, 256)
