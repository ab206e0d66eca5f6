"""A function's arguments as data: blocks of memory, and how each field of their elements is filled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

SMALL_SIZES = range(4, 17)
# A field's type is its letter in Python's `struct`.
C_TYPES = {
    "b": "int8_t",
    "B": "uint8_t",
    "h": "int16_t",
    "H": "uint16_t",
    "i": "int32_t",
    "I": "uint32_t",
    "q": "int64_t",
    "Q": "uint64_t",
    "f": "float",
    "d": "double",
    "P": "void *",
}


class Fill(NamedTuple):
    """`fill_element` in arguments.h gives each kind its meaning."""

    kind: str
    a: float = 0
    b: float = 0


def constant(value: float) -> Fill:
    return Fill("c", 0, value)


def linear(factor: int, plus: int = 0) -> Fill:
    return Fill("c", factor, plus)


def uniform(low: float, high: float) -> Fill:
    return Fill("u", high - low, low)


def pointer(block: int) -> Fill:
    return Fill("p", 0, block)


SIZE = linear(1)
INDEX = Fill("x")
ROW_STARTS = Fill("r", 5)
DOMINANT = Fill("d")


class Field(NamedTuple):
    """`copies` values, `stride` bytes apart."""

    offset: int
    copies: int
    stride: int
    type: str
    fill: Fill


class Span(NamedTuple):
    """The elements that exist before a pointer, and from it on."""

    before: int = 0
    after: int = 0

    def union(self, other: Span) -> Span:
        return Span(max(self.before, other.before), max(self.after, other.after))


class Block(NamedTuple):
    """What one pointer field points to. Each copy of that field, such as each row of a table, gets its own memory."""

    size: int  # of an element, in bytes
    fields: tuple[Field, ...]
    restored: bool = False  # the function both reads and writes it
    spans: tuple[Span, ...] = ()  # at the small sizes, the moderate one and the large one


@dataclass(frozen=True)
class Recipe:
    """Block 0 has one element, with an 8-byte slot for each parameter."""

    result: str  # a field's type, or empty
    parameters: str  # a field's type each, or S for a structure that is passed by value
    blocks: tuple[Block, ...]
    period: int = 1  # the calls after which the restored blocks get their first contents again
    sizes: tuple[int, ...] = ()  # moderate and large
    calls: tuple[int, ...] = ()  # in a run, at the small sizes, the moderate one and the large one

    def target(self, parameter: int) -> int:
        """The block that a parameter points to, or holds by value."""
        return int(self.blocks[0].fields[parameter].fill.b)
