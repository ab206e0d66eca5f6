"""A function's cost under a few made-up calls, and how two builds of it compare.

The emitted code is followed at several lengths, and once with all arrays in one place. So each guard, prologue, kernel,
epilogue and remainder counts as often as it would run. An integer that is loaded from memory is taken to be a length.
"""

from __future__ import annotations

import itertools
import math
import re
from typing import NamedTuple

from ccwrap.hexagon.code import packets
from ccwrap.hexagon.code.machine import Lost
from ccwrap.hexagon.code.walk import BUDGET, Code, Cost
from ccwrap.program.module import Function

# A trip count that is no constant is not known. So the integer arguments get each of these series in turn, as a first
# value and a step, and whatever is loaded gets the first. The last call is made again with all arrays in one place.
LENGTHS = ((16, 8), (45, -6), (256, -32))
_DEEP_LENGTH = (64, -8)  # in place of the last, where a third loop must be followed round by round
SHORT_LENGTHS = (4, 8)
OVERLAP_TOLL = 1.15  # what a check that fails may cost
# A test for few trips costs a packet or two, and the registers that the planned loop needs are saved before it.
_TEST_CYCLES, _FRAME_CYCLES, _TEST_TOLL = 2, 2, 1.1
_ROUGHLY = 1.01
_BRIEF = 1500  # packets followed in one of a build's calls; past the first, a call that needs more is not made
_ADDRESSES, APART = 0x1000_0000, 3 << 20
_PARAMETER = re.compile(r"[(,] ?(ptr|i\d+|double|float)\b(?:[^%(]|\([^%]*?\))*(%[-\w.]+)")
_FIELD = re.compile(r"(%[-\w.]+) = (?:load ptr, ptr (%[-\w.]+)|getelementptr [\w ]*i8, ptr (%[-\w.]+), i32 (\d+))")
_UNKNOWN = re.compile(r"\t[vq]\d+[ :.]|vmem|<unknown>")


class Estimate(NamedTuple):
    costs: tuple[Cost | None, ...]  # for each of LENGTHS, and then with overlap
    failure: str = ""  # why one is missing
    short: tuple[Cost | None, ...] = ()  # for each of SHORT_LENGTHS, in a build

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

    def losing_length(self, plain: Estimate) -> int:
        """The longest of the short lengths at which it loses more than a test for that would cost, or 0."""
        rows = zip(SHORT_LENGTHS, self.short, plain.short, strict=False)
        return max(
            (n for n, ours, theirs in rows if theirs and not _is_within(ours, theirs, 1, _TEST_CYCLES)), default=0
        )

    def is_worth_keeping(self, plain: Estimate) -> bool:
        """As `is_no_worse`, but at short lengths too, and allowing any call the cost of a test for few trips."""
        tolls = (*[_TEST_TOLL] * len(LENGTHS), OVERLAP_TOLL, *[_TEST_TOLL] * len(SHORT_LENGTHS))
        rows = zip(self.costs + self.short, plain.costs + plain.short, tolls, strict=False)
        more = _TEST_CYCLES + _FRAME_CYCLES
        return self.gain(plain) >= 0 and all(_is_within(a, b, toll, more) for a, b, toll in rows if b)


def _is_within(ours: Cost | None, theirs: Cost, toll: float, more: int) -> bool:
    return bool(ours and ours.cycles <= toll * theirs.cycles + more and ours.packets <= toll * theirs.packets + more)


def made_up_call(function: Function, first: int, step: int, apart: int = APART) -> tuple[list[int], dict[int, int]]:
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


class _Calls:
    def __init__(self, function: Function, listing: str) -> None:
        self._function, self._code, self.failure = function, Code(packets.read(listing)), ""
        longest = _DEEP_LENGTH if any(loop.height > 2 for loop in function.flow.loops) else LENGTHS[-1]
        self.lengths = (*LENGTHS[:-1], longest)

    def cost(self, length: tuple[int, int], budget: int, apart: int = APART) -> Cost | None:
        words, memory = made_up_call(self._function, *length, apart)
        try:
            return self._code.cost(words, length[0], memory, budget)
        except Lost as lost:
            self.failure = str(lost)
            return None


def _obstacle(listing: str | None) -> str:
    if listing is None:
        return "it is not in the object"
    return "" if is_known(listing) else "it holds HVX or other instructions whose latencies are not known"


def estimate(function: Function, listing: str | None) -> Estimate:
    """At every length, however long that takes. `listing` is its part of the disassembly."""
    if why := _obstacle(listing):
        return Estimate.missing(why)
    calls = _Calls(function, listing or "")
    costs = [calls.cost(length, BUDGET) for length in calls.lengths]
    return Estimate((*costs, calls.cost(calls.lengths[-1], BUDGET, 0)), calls.failure)


def loses(function: Function, listing: str | None, plain: str | None) -> bool:
    """Whether one call is seen to need more packets than in `plain`. It is quick, and no proof of the opposite."""
    if _obstacle(listing) or _obstacle(plain):
        return False
    ours, theirs = (_Calls(function, each or "") for each in (listing, plain))
    for length in reversed(LENGTHS[:2]):
        if (before := theirs.cost(length, 2 * _BRIEF)) and (after := ours.cost(length, 4 * _BRIEF)):
            return after.packets > _ROUGHLY * before.packets
    return False


class Brief:
    """Estimates for a build. A function's first is its reference, and settles which calls are worth their time."""

    def __init__(self) -> None:
        self.references: dict[str, Estimate] = {}

    def __call__(self, function: Function, listing: str | None) -> Estimate:
        reference = self.references.get(function.name)
        why = _obstacle(listing)
        found = Estimate.missing(why) if why else self._estimate(_Calls(function, listing or ""), reference)
        self.references.setdefault(function.name, found)
        return found

    @staticmethod
    def _estimate(calls: _Calls, reference: Estimate | None) -> Estimate:
        costs = list[Cost | None]()
        for number, length in enumerate(calls.lengths):
            if reference:
                cost = reference.costs[number] and calls.cost(length, 12 * _BRIEF)
            else:
                cost = calls.cost(length, _BRIEF if costs else 3 * _BRIEF)
            if not cost:
                break
            costs.append(cost)
        if not costs:
            return Estimate.missing(calls.failure)
        overlap = calls.cost(calls.lengths[len(costs) - 1], 12 * _BRIEF, 0)
        short = tuple(calls.cost((length, 0), 12 * _BRIEF) for length in SHORT_LENGTHS)
        return Estimate((*costs, *[None] * (len(LENGTHS) - len(costs)), overlap), "", short)
