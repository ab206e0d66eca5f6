"""The integer operations that trip counts and branches are made of, as functions of the registers.

Registers are unsigned numbers. An operation that is not known here gives None, which spreads, or else a hash.
"""

from __future__ import annotations

import operator
import re
import zlib
from collections.abc import Callable
from typing import Any

WORD = (1 << 32) - 1
_SMALL = 1024
PREDICATES, COUNT = 32, 36  # the first predicate's place, and the registers in all


class Registers(list[Any]):
    """The values before a packet, and then those that it has written."""

    is_exact = False  # an unknown operation gives a hash of its text and operands


Expression = Callable[[Registers], Any]

_REGISTER = re.compile(r"([rp])(\d+)(?::(\d+))?(\.new|\.l|\.h)?$")
_OPERAND = re.compile(r"\b[rp]\d+(?::\d+)?(?:\.new|\.l|\.h)?")
_CALL = re.compile(r"([\w.]+)\((.*)\)(:.*)?$")
# These work on samples, whose values are not known anyway. They give 1.
_ON_DATA = re.compile(r"[sd]f|convert|v|cmpy|cround|round|sat|pmpy|brev|swiz|packhl|shuff|interleave|deinter|parity")


def signed(value: int, bits: int = 32) -> int:
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def _shifted(value: int, by: int) -> int:
    by = signed(by, 7)
    return value << by if by >= 0 else value >> -by


def _operations(bits: int) -> dict[str, Callable[..., int]]:
    """For a first operand of this width."""
    mask = (1 << bits) - 1

    def s(value: int) -> int:
        return signed(value, bits)

    def narrow(width: int) -> dict[str, Callable[..., int]]:
        name, low = f"cmp{'bh'[width // 16] if width < bits else ''}", (1 << width) - 1
        return {
            f"{name}.eq": lambda a, b: a & low == b & low,
            f"{name}.gt": lambda a, b: signed(a, width) > signed(b, width),
            f"{name}.gtu": lambda a, b: a & low > b & low,
        }

    return {
        **narrow(8), **narrow(16), **narrow(bits),
        "add": operator.add, "sub": operator.sub, "and": operator.and_, "or": operator.or_, "xor": operator.xor,
        "neg": operator.neg, "not": operator.invert, "mpyi": operator.mul, "mpyu": operator.mul,
        "mpy": lambda a, b: s(a) * s(b), "mpysu": lambda a, b: s(a) * b, "abs": lambda a: abs(s(a)),
        "min": lambda a, b: min(s(a), s(b)), "max": lambda a, b: max(s(a), s(b)), "minu": min, "maxu": max,
        "asl": lambda a, b: _shifted(s(a), b), "lsl": _shifted,
        "asr": lambda a, b: _shifted(s(a), -b), "lsr": lambda a, b: _shifted(a, -b),
        "rol": lambda a, b: a << b | a >> bits - b, "addasl": lambda a, b, c: a + (b << c),
        "aslh": lambda a: a << 16, "asrh": lambda a: s(a) >> 16,
        "sxtb": lambda a: signed(a, 8), "sxth": lambda a: signed(a, 16), "sxtw": s,
        "zxtb": lambda a: a & 255, "zxth": lambda a: a & 65535,
        "extractu": lambda a, n, at: a >> at & (1 << n) - 1, "extract": lambda a, n, at: signed(a >> at, n),
        "bitsplit": lambda a, n: a >> (n & 31) << 32 | a & (1 << (n & 31)) - 1,
        "setbit": lambda a, n: a | _shifted(1, n), "clrbit": lambda a, n: a & ~_shifted(1, n),
        "togglebit": lambda a, n: a ^ _shifted(1, n), "tstbit": lambda a, n: a & _shifted(1, n) != 0,
        "bitsclr": lambda a, b: a & b == 0, "bitsset": lambda a, b: a & b == b,
        "mux": lambda p, a, b: a if p & 1 else b, "combine": lambda a, b: (a & WORD) << 32 | b & WORD,
        "cl0": lambda a: bits - a.bit_length(), "ct0": lambda a: (a & -a).bit_length() - 1 if a else bits,
        "popcount": lambda a: (a & mask).bit_count(),
    }  # fmt: skip


_BY_WIDTH = {False: _operations(32), True: _operations(64)}


def place(name: str) -> tuple[int, bool] | None:
    """A register's number, and whether the next one goes with it."""
    if not (parts := _REGISTER.match(name)):
        return None
    return int(parts[3] or parts[2]) + PREDICATES * (parts[1] == "p"), bool(parts[3])


def _arguments(text: str) -> list[str]:
    found, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            found.append("")
        else:
            found[-1] += character
    return found


def _register(text: str, number: int, is_pair: bool) -> Expression:
    if is_pair:
        return lambda r: r[number + 1] << 32 | r[number]
    if text.endswith((".l", ".h")):
        shift = 16 * text.endswith(".h")
        return lambda r: signed(r[number] >> shift, 16)
    return operator.itemgetter(number + COUNT * text.endswith(".new"))


def _applied(function: Callable[..., int], operands: list[Expression]) -> Expression:
    if len(operands) == 2:
        first, second = operands
        return lambda r: function(first(r), second(r))
    return lambda r: function(*[operand(r) for operand in operands])


def _unknown(text: str, otherwise: int | None) -> Expression:
    salt = zlib.crc32(_OPERAND.sub("", text).encode())
    operands = [expression(name) for name in _OPERAND.findall(text)]
    return lambda r: hash((salt, *[each(r) or 0 for each in operands])) if r.is_exact else otherwise


def _while_small(text: str, plain: str, arguments: list[str]) -> Expression:
    """Some codecs saturate even their counts. Samples stay unknown, since one that saturates would hide a fault."""
    exact, unknown, operands = expression(plain), _unknown(text, 1), list(map(expression, arguments))
    return lambda r: (exact if all(abs(signed(each(r) or 0)) < _SMALL for each in operands) else unknown)(r)


def expression(text: str, is_wide: bool = False) -> Expression:
    """`is_wide` says that the result goes to a pair. It may raise TypeError, which stands for None."""
    if text.startswith("#"):
        number = int(text.lstrip("#"), 0)
        return lambda r: number
    if text.startswith(("+", "-")):
        unsigned, sign = expression(text[1:], is_wide), int(f"{text[0]}1")
        return lambda r: sign * unsigned(r)
    if text.startswith(("!", "~")):
        inner = expression(text[1:], is_wide)
        return (lambda r: ~inner(r) & 1) if text[0] == "!" else (lambda r: ~inner(r))
    if known := place(text):
        return _register(text, *known)
    if not (call := _CALL.match(text)):
        return (lambda r: 0) if text == "pc" else _unknown(text, None)
    name, arguments, modifiers = call[1], _arguments(call[2]), call[3] or ""
    if name == "sath" or (name in ("add", "sub") and modifiers == ":sat"):
        return _while_small(text, arguments[0] if name == "sath" else text.removesuffix(modifiers), arguments)
    if _ON_DATA.match(name) or ":sat" in modifiers or ":rnd" in modifiers or "<<" in modifiers:
        return _unknown(text, 1)
    if not (function := _BY_WIDTH[":" in arguments[0]].get(name)):
        return _unknown(text, None)
    result = _applied(function, [expression(argument) for argument in arguments])
    if name in ("mpy", "mpyu", "mpysu") and not is_wide and "." not in arguments[0]:
        return lambda r: result(r) >> 32
    if name == "combine" and not is_wide:
        return lambda r: (both := result(r)) >> 32 << 16 | both & 65535
    return result
