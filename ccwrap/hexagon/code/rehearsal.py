"""Run two builds of a function on the same made-up data, and compare what they store, pass on and return.

LLVM's pipeliner miscompiles some loops, in more ways than a rule could list. So a build is compared with one of the
same IR without it. Those two hold the same instructions, so an operation that is not known may give a hash.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from ccwrap.hexagon.code import packets
from ccwrap.hexagon.code.estimate import APART, is_known, made_up_call
from ccwrap.hexagon.code.machine import CALL, RETURN, SPILLERS, STACK, STACK_START, WIDTHS, Lost, Machine, return_from
from ccwrap.hexagon.code.operations import signed
from ccwrap.hexagon.code.walk import ENDLESS, Code
from ccwrap.program.module import Function

# For each unroll factor, these give the unrolled loop and its remainder from one to five rounds.
_LENGTHS = (1, 2, 3, 4, 5, 6, 7, 9, 13, 18, 27, 35, 43, 52, 69, 86)
_INNER_START = re.compile(r"loop0\((0x\w+)")
_ENOUGH = 9  # a longer one may pass the budget
_BUDGET = 12_000  # packets of one call
_OUTER_ROUNDS, _MOST_COUNTS = 3, 24
_LEAST_ROUNDS, _SKIPPED_ROUNDS = 45, 64  # the pipeliner takes a few rounds from a count; this rarely matters to it


class _Stage(Machine):
    """Memory holds noise, but about the length at `counts`. Without those, so does all that no inner loop reads."""

    def __init__(self, function: Function, apart: int, length: int, counts: Collection[int] | None) -> None:
        words, pointers = made_up_call(function, length, 0, apart)
        super().__init__(words, length, pointers)
        self.registers.is_exact, self.is_in_loop, self.steps = True, False, 0
        self.counts, self.small = counts, dict[int, None]()
        self.found, self.written, self.calls = dict[int, int](), dict[int, int](), list[tuple[str, list[int | None]]]()
        self.ended = set[int]()  # the addresses at which it has ended a trip of an inner loop
        for at, word in self.memory.items():
            self.found.update(enumerate(word.to_bytes(4, "little"), at))

    def load(self, at: Any, kind: str) -> Any:
        size, at, value = WIDTHS[kind[-1]], at or 0, 0
        if at not in self.found and (not self.is_in_loop if self.counts is None else at in self.counts):
            self.small[at] = None
            self.found.update(enumerate((self.loaded + at // size % 3).to_bytes(size, "little"), at))
        for place in range(at, at + size):
            byte = self.written.get(place, self.found.get(place))
            value |= (hash((place, self.loaded)) >> 24 & 255 if byte is None else byte) << 8 * (place - at)
        return value if kind[0] == "u" else signed(value, 8 * size)

    def store(self, at: Any, kind: str, value: Any) -> None:
        for offset in range(WIDTHS[kind[-1]]):
            self.written[(at or 0) + offset] = (value or 0) >> 8 * offset & 255

    def effects(self, returned: int) -> object:
        stored = {at: byte for at, byte in self.written.items() if not _is_on_stack(at)}
        return stored, self.calls, self.registers[:returned]


def _is_on_stack(value: Any) -> bool:
    """The two builds lay their frames out differently."""
    return bool(value and STACK_START < value < STACK + 1024)


def _argument_registers(function: Function, callee: str) -> list[int]:
    if call := re.search(rf"@{re.escape(callee)}(\(.*)", function.text):
        found: list[int] = []
        for kind in re.findall(r"[(,] ?(ptr|i\d+|double|float) (?!-?\d+, -?\d+\))", call[1]):
            free = found[-1] + 1 if found else 0
            found += [free + free % 2, free + free % 2 + 1] if kind in ("i64", "double") else [free]
        return [number for number in found if number < 6]
    return list(range(4 if callee.endswith(("di3", "df3")) else 2 if callee.endswith(("si3", "sf3")) else 0))


def _perform(function: Function, code: Code, stage: _Stage) -> object:
    registers, loops, at = stage.registers, {0: [0, 0], 1: [0, 0]}, 0
    for stage.steps in range(_BUDGET):
        if at >= len(code.packets):
            return stage.effects(0)
        packet = code.packets[at]
        stage.is_in_loop = bool(loops[0][1]) and packet.address >= loops[0][0]
        jump, at = code.perform(at, stage), at + 1
        for level in 0, 1:
            if started := stage.loops[level]:
                start, count = started
                shortened = _LEAST_ROUNDS + (count - _LEAST_ROUNDS) % _SKIPPED_ROUNDS
                loops[level], stage.loops[level] = [start, min(count, _OUTER_ROUNDS if level else shortened)], None
        if 0 in packet.ends:
            stage.ended.add(packet.address)
        for level in packet.ends:
            if jump is None and loops[level][1] > 0:
                loops[level][1] -= 1
                jump = loops[level][0] if loops[level][1] else None
        is_leaving = jump is not None and code.is_left(packet, jump)
        if is_leaving and jump != RETURN and not packet.callee.startswith(SPILLERS):
            given = (registers[number] for number in _argument_registers(function, packet.callee))
            stage.calls.append((packet.callee, [None if _is_on_stack(value) else value for value in given]))
        if jump == CALL:
            return_from(stage, packet.callee)
        elif is_leaving:
            kind = function.header.partition(" @")[0].rpartition(" ")[2]
            return stage.effects(0 if kind == "void" else 2 if kind in ("i64", "double") else 1)
        elif jump is not None:
            at = code.places[jump]
    raise Lost(ENDLESS)


def _counts(function: Function, apart: int, code: Code) -> set[int]:
    """The addresses that its trip counts are loaded from. Noise elsewhere hides no fault, as a small number can."""

    def steps(counts: Collection[int]) -> int | None:
        with contextlib.suppress(Lost):
            _perform(function, code, stage := _Stage(function, apart, _ENOUGH, counts))
            return stage.steps
        return None

    _perform(function, code, first := _Stage(function, apart, _ENOUGH, None))
    found = set(first.small) if steps(()) != first.steps else set()
    for at in list(first.small)[:_MOST_COUNTS] if found else ():
        if steps(found - {at}) == first.steps:
            found.remove(at)
    return found


def _inner_loops(code: Sequence[packets.Packet]) -> dict[int, str]:
    """By the address of its end, each one's instructions without their registers and numbers."""
    found, start = {}, 0
    for packet in code:
        start = next((int(m[1], 16) for each in packet.instructions if (m := _INNER_START.search(each))), start)
        if 0 in packet.ends:
            body = (sorted(map(_unnumbered, p.instructions)) for p in code if start <= p.address <= packet.address)
            found[packet.address] = str(list(body))
    return found


def _unnumbered(instruction: str) -> str:
    return re.sub(r"(?<=[rp#:])-?(?:0x\w+|\d+)", "", instruction)


def _are_all_seen(ours: Code, reached: Collection[int], others: Callable[[], Iterable[str]]) -> bool:
    """Whether each loop was rehearsed, or else is also in one of the other builds."""
    unseen = {body for address, body in _inner_loops(ours.packets).items() if address not in reached}
    return not (unseen and unseen - {body for each in others() for body in _inner_loops(packets.read(each)).values()})


def _played(function: Function, apart: int, codes: Sequence[Code]) -> list[_Stage] | None:
    """The second build's calls, or None if one of them differs from the first's. Raises Lost."""
    counts, played = _counts(function, apart, codes[0]), []
    for length in _LENGTHS:
        stages = [_Stage(function, apart, length, counts) for _ in codes]
        stages[1].found = stages[0].found  # which may load a word that the first read in halves
        try:
            expected = _perform(function, codes[0], stages[0])
        except Lost:
            if length > _ENOUGH:
                break
            raise
        try:
            if _perform(function, codes[1], stages[1]) != expected:
                return None
        except Lost:
            if length > _ENOUGH:
                break
            return None
        played.append(stages[1])
    return played


def agree(function: Function, reference: str, listing: str, plain: Callable[[], str]) -> bool:
    """Each is its part of a disassembly, and `plain` gives clang's own. Raises Lost if it cannot be told."""
    codes = [Code(packets.read(each)) for each in (reference, listing)]
    if [each.instructions for each in codes[0].packets] == [each.instructions for each in codes[1].packets]:
        return True
    if not is_known(listing):
        raise Lost("it holds HVX or other instructions that are not known")
    reached, why = set[int](), "the made-up data does not reach one of its loops"
    # A separate loop's other copy runs only when arrays overlap, which `restrict` forbids.
    for apart in (APART,) if " noalias " in function.header else (APART, 0):
        try:
            if (played := _played(function, apart, codes)) is None:
                return False
            if any(None in given for stage in played for _, given in stage.calls):
                raise Lost("it hands a local array on")
            reached.update(at for stage in played for at in stage.ended)
        except Lost as lost:
            why, played = str(lost), None
        if _are_all_seen(codes[1], reached, lambda: (reference, plain())):
            return True
        if not played:
            break
    raise Lost(why)
