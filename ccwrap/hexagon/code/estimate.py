"""A function's cost under a few made-up calls, and how two builds of it compare.

The emitted code is followed at three lengths, and once with all arrays in one place. So each guard, prologue, kernel,
epilogue and remainder counts as often as it would run. An integer that is loaded from memory is taken to be a length.
"""

from __future__ import annotations

import itertools
import math
import re
from typing import NamedTuple

from ccwrap.hexagon.code import packets
from ccwrap.hexagon.code.machine import Lost
from ccwrap.hexagon.code.walk import Code, Cost
from ccwrap.program.module import Function

# A trip count that is no constant is not known. So the integer arguments get each of these series in turn, as a first
# value and a step, and whatever is loaded gets the first. The last call is made again with all arrays in one place.
LENGTHS = ((16, 8), (45, -6), (256, -32))
_DEEP_LENGTH = (64, -8)  # in place of the last, where a third loop must be followed round by round
OVERLAP_TOLL = 1.15  # what a check that fails may cost
_ADDRESSES, _APART = 0x1000_0000, 3 << 20
_PARAMETER = re.compile(r"[(,] ?(ptr|i\d+|double|float)\b(?:[^%(]|\([^%]*?\))*(%[-\w.]+)")
_FIELD = re.compile(r"(%[-\w.]+) = (?:load ptr, ptr (%[-\w.]+)|getelementptr [\w ]*i8, ptr (%[-\w.]+), i32 (\d+))")
_UNKNOWN = re.compile(r"\t[vq]\d+[ :.]|vmem|<unknown>")


class Estimate(NamedTuple):
    costs: tuple[Cost | None, ...]  # for each of LENGTHS, and then with overlap
    failure: str = ""  # why one is missing

    @classmethod
    def missing(cls, failure: str) -> Estimate:
        return cls((None,) * (len(LENGTHS) + 1), failure)

    def gain(self, plain: Estimate) -> float:
        """The mean logarithm of the speed-up in cycles, without overlap."""
        pairs = [pair for pair in zip(self.costs[:-1], plain.costs, strict=False) if pair[1]]
        gains = [math.log(theirs.cycles / ours.cycles) if ours and theirs else -math.inf for ours, theirs in pairs]
        return sum(gains) / len(gains) if gains else -math.inf

    def is_no_worse(self, plain: Estimate) -> bool:
        """In cycles and in packets, under every call that has an estimate for `plain`."""
        tolls = (*[1.0] * len(LENGTHS), OVERLAP_TOLL)
        return any(plain.costs[:-1]) and all(
            ours and ours.cycles <= toll * theirs.cycles and ours.packets <= toll * theirs.packets
            for ours, theirs, toll in zip(self.costs, plain.costs, tolls, strict=True)
            if theirs
        )


def made_up_call(function: Function, first: int, step: int, apart: int = _APART) -> tuple[list[int], dict[int, int]]:
    """The words of its arguments, and the pointers in the records that they point to."""
    lengths, places = itertools.count(first, step), itertools.count(_ADDRESSES, apart)
    words: list[int] = []
    addresses, memory = {}, dict[int, int]()
    for kind, name in _PARAMETER.findall(function.header[function.header.index("@") : function.parameters_end]):
        if kind == "ptr":
            addresses[name] = next(places)
        word = addresses.get(name) or (1 if kind in ("float", "double", "i1") else max(1, next(lengths)))
        words += [0] * (len(words) % 2) + [word, 0] if kind in ("i64", "double") else [word]
    for name, holder, base, offset in _FIELD.findall(function.text):
        if holder in addresses:
            addresses[name] = memory.setdefault(addresses[holder], next(places))
        elif base in addresses:
            addresses[name] = addresses[base] + int(offset)
    return words, memory


def is_known(listing: str) -> bool:
    return not _UNKNOWN.search(listing)


def estimate(function: Function, listing: str) -> Estimate:
    """`listing` is its part of the disassembly."""
    if not is_known(listing):
        return Estimate.missing("it holds HVX or other instructions whose latencies are not known")
    code, costs, failure = Code(packets.read(listing)), list[Cost | None](), ""
    longest = _DEEP_LENGTH if any(loop.height > 2 for loop in function.flow.loops) else LENGTHS[-1]
    for (first, step), apart in *zip((*LENGTHS[:-1], longest), itertools.repeat(_APART)), (longest, 0):
        words, memory = made_up_call(function, first, step, apart)
        try:
            costs.append(code.cost(words, first, memory))
        except Lost as lost:
            costs, failure = [*costs, None], str(lost)
    return Estimate(tuple(costs), failure)
