"""Count the packets and stalls of one call, by following the emitted code with made-up arguments.

So each guard, prologue, kernel, epilogue and remainder loop counts as often as it would run. Of a long hardware
loop only a few rounds are followed, and the registers that step evenly are moved on.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ccwrap.hexagon.code import latencies
from ccwrap.hexagon.code.machine import CALL, Action, Lost, Machine, action, return_from
from ccwrap.hexagon.code.operations import COUNT, PREDICATES, WORD
from ccwrap.hexagon.code.packets import Packet

ENDLESS = "its loops are too long or too irregular to follow"
BUDGET = 40_000  # packets followed
_SAMPLED = 3  # rounds before the first leap
_SHORT = 2  # rounds that are left, and not worth a leap


class Cost(NamedTuple):
    packets: int
    stalls: int

    @property
    def cycles(self) -> int:
        return self.packets + self.stalls


@dataclass
class _Loop:
    start: int
    left: int
    states: list[dict[int, Any]] = field(default_factory=list)  # after each round; words of memory follow the registers
    steps: dict[int, int] = field(default_factory=dict)
    leapt: int = 0  # rounds that are yet to be paid for
    since: Cost = Cost(0, 0)


def _even_steps(states: Sequence[dict[int, Any]]) -> dict[int, int]:
    first, second, third = states
    known = (key for key in third if None not in (first.get(key), second.get(key), third[key]))
    steps = {key: third[key] - second[key] & WORD for key in known}
    return {key: step for key, step in steps.items() if step and step == second[key] - first[key] & WORD}


def _leap(machine: Machine, loop: _Loop, rounds: int) -> None:
    loop.left -= rounds
    registers, memory = machine.registers, machine.memory
    for key, step in loop.steps.items():
        if key >= PREDICATES and memory[key] is not None:
            memory[key] = memory[key] + rounds * step & WORD
        elif key < PREDICATES and registers[key] is not None:
            registers[key] = registers[COUNT + key] = registers[key] + rounds * step & WORD


def _after_round(machine: Machine, loop: _Loop, cost: Cost, is_inner: bool) -> Cost:
    """The round in the middle stands for all that are left out, which also suits a triangular nest."""
    if loop.leapt:
        _leap(machine, loop, rest := loop.left - 1)
        rounds, loop.leapt = loop.leapt + rest, 0
        return Cost(*(now + rounds * (now - before) for now, before in zip(cost, loop.since, strict=True)))
    if loop.left > _SHORT:
        loop.states.append(dict(enumerate(machine.registers[:PREDICATES])) | machine.memory)
        if len(loop.states) == _SAMPLED:
            loop.steps, loop.leapt = _even_steps(loop.states), loop.left // 2
            _leap(machine, loop, loop.leapt)
            if is_inner:  # whose rounds are alike, so the last one will do
                return _after_round(machine, loop, cost, is_inner)
    loop.since = cost
    return cost


def _lateness(instruction: str) -> int:
    """What reads a value of its own packet goes after what writes it, and jumps keep their order."""
    if "jump" in instruction or "return" in instruction:
        return 3
    return 2 if instruction.endswith(".new") else int(".new" in instruction)


class Code:
    def __init__(self, packets: Sequence[Packet]) -> None:
        self.packets = packets
        self.places = {packet.address: number for number, packet in enumerate(packets)}
        self._actions: dict[int, list[Action]] = {}  # of the packets that have been reached

    def perform(self, at: int, machine: Machine) -> int | None:
        """Carry out one packet. Returns where it jumps, if it does."""
        machine.jump = None
        if (actions := self._actions.get(at)) is None:
            actions = self._actions[at] = list(map(action, sorted(self.packets[at].instructions, key=_lateness)))
        for each in actions:
            each(machine)
        machine.registers[:COUNT] = machine.registers[COUNT:]
        return machine.jump

    def is_left(self, packet: Packet, jump: int) -> bool:
        """Whether the jump leads out of the function. One that the linker fills in points at its own packet."""
        return jump not in self.places or bool(packet.callee and jump == packet.address)

    def cost(self, arguments: Sequence[int], loaded: int, memory: Mapping[int, int], budget: int = BUDGET) -> Cost:
        """Of the function's own packets, without its callees'. Raises Lost."""
        machine, loops = Machine(arguments, loaded, memory), dict[int, _Loop]()
        before = tuple[str, ...]()
        at = packets = stalls = 0
        for _ in range(budget):
            if at >= len(self.packets):  # after a call that does not return
                return Cost(packets, stalls)
            packet, jump = self.packets[at], self.perform(at, machine)
            packets, stalls = packets + 1, stalls + latencies.stalls(before, packet.instructions)
            before, at = packet.instructions, at + 1
            for level in 0, 1:
                if started := machine.loops[level]:
                    loops[level], machine.loops[level] = _Loop(*started), None
            for level in packet.ends:
                if jump is None and (loop := loops.get(level)) and loop.left > 1:
                    loop.left -= 1
                    jump, (packets, stalls) = loop.start, _after_round(machine, loop, Cost(packets, stalls), not level)
            if jump == CALL:
                return_from(machine, packet.callee)
                before = ()
            elif jump is not None:
                if self.is_left(packet, jump):
                    return Cost(packets, stalls)
                at = self.places[jump]
        raise Lost(ENDLESS)
