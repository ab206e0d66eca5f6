"""Just enough of a Hexagon to follow a function's branches: registers, the stack and the two hardware loops."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

from ccwrap.hexagon.code.operations import COUNT, PREDICATES, WORD, Expression, Registers, expression, place, signed

STACK = 0xF000_0000  # its pointer on entry
STACK_START = STACK - (1 << 24)
WIDTHS = {"b": 1, "h": 2, "w": 4, "d": 8}
_SP, _FP, _IN_REGISTERS = 29, 30, 6
CALL, RETURN = -1, -2  # in place of a jump's address
SPILLERS = ("__save_r", "__restore_r")  # the run-time library's parts of a prologue and an epilogue
_CONDITION = re.compile(r"if \((.*?)\) (.*)")
_ASSIGNMENT = re.compile(r"(\S+) ([-+&|^]?)= (.*)")
_MEMORY = re.compile(r"mem(u?[bhwd])\w*\((.*)\)")
_LOOP = re.compile(r"loop([01])\((\w+),(.*)\)")
_COMBINED = {"+": operator.add, "-": operator.sub, "&": operator.and_, "|": operator.or_, "^": operator.xor}


class Lost(Exception):
    """The walk cannot tell where the function goes. The message says why."""


class Machine:
    """A load gives `loaded`, unless it reads an argument, a word of `memory`, or one that was stored on the stack."""

    def __init__(self, arguments: Sequence[int], loaded: int, memory: Mapping[int, int]) -> None:
        before: list[Any] = [*arguments[:_IN_REGISTERS], *[0] * COUNT][:COUNT]
        before[_SP] = STACK
        self.registers = Registers(before + before)
        self.memory: dict[int, Any] = {STACK + 4 * n: word for n, word in enumerate(arguments[_IN_REGISTERS:])}
        self.memory |= memory
        self.loaded = loaded
        self.loops: list[tuple[int, int] | None] = [None, None]  # the start and count of one that has just been set up
        self.jump: int | None = None

    def load(self, at: Any, kind: str) -> Any:
        """`kind` is as in the instruction's name, such as `uh`. A double word is loaded as two words."""
        return self.memory.get(at, min(self.loaded, 127 if kind[-1] == "b" else WORD))

    def store(self, at: Any, kind: str, value: Any) -> None:
        if at and at > STACK_START:
            self.memory[at] = value and value & WORD
            if kind == "d":
                self.memory[at + 4] = value and value >> 32 & WORD


Action = Callable[[Machine], None]


def _value(source: Expression, machine: Machine) -> Any:
    try:
        return source(machine.registers)
    except (TypeError, ValueError, AttributeError):
        return None


def _needed(source: Expression, machine: Machine) -> int:
    if (value := _value(source, machine)) is None:
        raise Lost("a branch or trip count comes from an instruction that the estimate does not know")
    return int(value)


def _write(machine: Machine, number: int, is_pair: bool, value: Any) -> None:
    mask = 1 if number >= PREDICATES else WORD
    machine.registers[COUNT + number] = value and value & mask
    if is_pair:
        machine.registers[COUNT + number + 1] = value and value >> 32 & WORD


def _addressing(text: str) -> Callable[[Machine], Any]:
    """It also steps or sets the base register, where the mode does."""
    base, mode, rest = re.split(r"(\+\+|=|$)", text.partition(":")[0], maxsplit=1)
    terms = [
        expression("asl({},{})".format(*term.split("<<")) if "<<" in term else term)
        for term in (rest if mode == "=" else base).split("+")
    ]
    whole = reduce(lambda a, b: lambda r: a(r) + b(r), terms)
    changed = place(base) if mode else None
    step = expression(f"add({base},{rest})" if mode == "++" else rest or "#0")

    def address(machine: Machine) -> Any:
        if changed:
            _write(machine, *changed, _value(step, machine))
        return (at := _value(whole, machine)) and at & WORD

    return address


def _store(kind: str, where: str, how: str, source: Expression) -> Action:
    address = _addressing(where)

    def store(machine: Machine) -> None:
        at, value = address(machine), _value(source, machine)
        if how:
            old = machine.load(at, kind)
            value = None if old is None or value is None else _COMBINED[how](old, value)
        machine.store(at, kind, value)

    return store


def _load(kind: str, where: str, number: int, is_pair: bool) -> Action:
    address = _addressing(where)

    def load(machine: Machine) -> None:
        at = address(machine)
        for half in range(1 + is_pair):
            _write(machine, number + half, False, machine.load(at and at + 4 * half, "w" if is_pair else kind))

    return load


def _both(first: Action, second: Action) -> Action:
    def both(machine: Machine) -> None:
        first(machine)
        second(machine)

    return both


def _assignment(target: str, how: str, text: str) -> Action:
    if memory := _MEMORY.match(target):
        return _store(memory[1], memory[2], how, expression(text))
    if "," in target:
        return reduce(_both, (_assignment(each, how, text) for each in target.split(",")))
    if not (known := place(target)):
        return lambda machine: None
    number, is_pair = known
    if memory := _MEMORY.match(text):
        return _load(memory[1], memory[2], number, is_pair)
    source = expression(text, is_pair)
    if target.endswith((".l", ".h")) or text.startswith("insert"):
        source = _inserted(target, text)
    elif how:
        own, change, combine = expression(target), source, _COMBINED[how]
        source = lambda r: combine(own(r), change(r))  # noqa: E731
    elif number < PREDICATES and (origin := place(text)) and origin[0] >= PREDICATES:
        source = expression(f"mux({text},#255,#0)")
    return lambda machine: _write(machine, number, is_pair, _value(source, machine))


def _inserted(target: str, text: str) -> Expression:
    halves = f"{text},#16,#{16 * target.endswith('.h')}"
    value, *field = map(expression, (text[7:-1] if text.startswith("insert") else halves).split(","))
    own = expression(target.partition(".")[0])

    def inserted(r: Registers) -> Any:
        width, at = (part(r) for part in field)
        mask = (1 << width) - 1 << at
        return own(r) & ~mask | value(r) << at & mask

    return inserted


def _frame(size: int) -> Action:
    def allocate(machine: Machine) -> None:
        _write(machine, _FP, False, machine.registers[_SP] - 8)
        _write(machine, _SP, False, machine.registers[_SP] - 8 - size)

    return allocate


def _jump(target: int) -> Action:
    def jump(machine: Machine) -> None:
        if machine.jump is None:  # of two in a packet, the first counts
            machine.jump = target

    return jump


def _unknown(machine: Machine) -> None:
    raise Lost("it jumps through a table")


def _control(text: str) -> Action:
    if loop := _LOOP.match(text):
        level, start, count = int(loop[1]), int(loop[2], 16), expression(loop[3])
        return lambda machine: machine.loops.__setitem__(level, (start, _needed(count, machine)))
    if text.startswith("jumpr"):
        return _jump(RETURN) if text.endswith("r31") else _unknown
    if text.startswith(("jump", "call")):
        return _jump(CALL if text.startswith("call") else int(text.split()[-1], 16))
    if text.startswith("allocframe"):
        return _frame(int(text.partition("#")[2].partition(")")[0], 0))
    return lambda machine: None


@lru_cache(maxsize=1 << 14)
def action(text: str) -> Action:
    if guarded := _CONDITION.match(text):
        condition, inner = expression(guarded[1]), action(guarded[2])
        decides = any(word in guarded[2] for word in ("jump", "return", "call"))
        written = place(guarded[2].partition(" ")[0])

        def conditional(machine: Machine) -> None:
            holds = _needed(condition, machine) if decides else _value(condition, machine)
            if holds is None and written:
                _write(machine, *written, None)
            elif holds:
                inner(machine)

        return conditional
    if "dealloc_return" in text:
        return _jump(RETURN)
    parts = _ASSIGNMENT.match(text)
    return _assignment(*parts.groups()) if parts else _control(text)


def return_from(machine: Machine, callee: str) -> None:
    """The run-time library's divisions are carried out. Any other function returns what a load would."""
    a, b = machine.registers[:2]
    result: int | None = machine.loaded
    if callee.startswith(SPILLERS):
        return
    if division := re.fullmatch(r"__hexagon_(u?)(div|mod)si3", callee):
        result = None if a is None or not b else _divided(a, b, not division[1])[division[2] == "mod"] & WORD
    machine.registers[0] = machine.registers[COUNT] = result


def _divided(a: int, b: int, is_signed: bool) -> tuple[int, int]:
    a, b = (signed(a), signed(b)) if is_signed else (a, b)
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient, a - quotient * b
