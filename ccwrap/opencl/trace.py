"""Follow the integers and addresses of one work-item from the middle of a launch, to see its trips and strides.

It ignores overflow and knows no loaded value, so it serves as a model's features and never as proof.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ccwrap.opencl.kernel import Kernel
from ccwrap.opencl.work import Work
from ccwrap.program.flow import Loop
from ccwrap.program.values import Value

Numbers = dict[Value, int]
_MAX_SIMULATED = 32
_GUESS = 48  # for an argument that is not known
_BINARY: dict[str, Callable[[int, int], int]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "xor")},
    "and": operator.and_,
    "or": operator.or_,
    "shl": lambda a, b: a << b % 64,
    **dict.fromkeys(("lshr", "ashr"), lambda a, b: a >> b % 64),
    **dict.fromkeys(("sdiv", "udiv"), lambda a, b: a // (b or 1)),
    **dict.fromkeys(("srem", "urem"), lambda a, b: a % (b or 1)),
    **dict.fromkeys(("min", "smin", "umin"), min),
    **dict.fromkeys(("max", "smax", "umax"), max),
    "mul24": operator.mul,
}
_SAME = ("sext", "zext", "trunc", "freeze", "bitcast", "addrspacecast", "ptrtoint", "inttoptr", "clamp", "abs")
_PREDICATE = re.compile(r"icmp (?:samesign )?[su]?(eq|ne|[lg][te]) ")
_MANGLED = re.compile(r"_Z(\d+)(\w+)")


def operation(value: Value) -> str:
    """Its opcode, or the plain name of the built-in function that it calls."""
    if found := _MANGLED.match(value.callee):
        return found[2][: int(found[1])]
    return value.callee.split(".")[1] if value.callee.startswith("llvm.") else value.opcode


class Trace:
    def __init__(self, kernel: Kernel, work: Work) -> None:
        self.flow, self._work = kernel.function.flow, work
        rank = {block: position for position, block in enumerate(self.flow.order)}
        self.instructions = sorted((v for v in kernel.instructions if v.block in rank), key=lambda v: rank[v.block])
        self.names = {value: operation(value) for value in self.instructions}
        self._numeric = [value for value in self.instructions if value.kind in ("int", "pointer")]
        self._arguments = {n: work.arguments.get(name, _GUESS) for n, name in enumerate(kernel.parameters)}
        self._ids = [size // 2 + (size > 4) for size in (*work.whole, 1, 1)[:3]]
        self.first = self._run(self._numeric, {}, self._ids)
        self.beside = [self._run(self._numeric, {}, [n + (d == e) for e, n in enumerate(self._ids)]) for d in (0, 1)]
        self.turn = cache(self._turn)

    def of(self, value: Value, numbers: Numbers) -> int | None:
        if value.block >= 0:
            return numbers.get(value)
        return 0 if value.kind == "pointer" else self._arguments.get(value.parameter, value.number)

    def _asked(self, name: str, along: int, ids: Sequence[int]) -> int | None:
        whole, group, own = ((*each, 1, 1)[along] for each in (self._work.whole, self._work.group, ids))
        answers = {"global_id": own, "local_id": own % group, "group_id": own // group, "global_offset": 0}
        return (answers | {"global_size": whole, "local_size": group, "num_groups": whole // group}).get(name[4:])

    def _compute(self, value: Value, numbers: Numbers, ids: Sequence[int]) -> int | None:
        name, given = self.names[value], [self.of(operand, numbers) for operand in value.operands]
        if name == "phi":  # a loop's start is known before its next value is
            return next((each for each in given if each is not None), None)
        if name == "select" and given[0] is not None:
            return given[2 - given[0] % 2]
        if len(known := [each for each in given if each is not None]) < len(given) or name == "alloca":
            return 0 if name == "alloca" else None
        if name in _BINARY:
            return (_BINARY[name](*known[:2]) + 2**63) % 2**64 - 2**63
        if name == "getelementptr":
            return known[0] + value.offset + sum(a * b for a, b in zip(known[1:], value.scales, strict=False))
        if name == "icmp" and (predicate := _PREDICATE.search(value.text)):
            return int(getattr(operator, predicate[1])(*known))
        if name.startswith("get_") and known[0] in range(3):
            return self._asked(name, known[0], ids)
        return known[0] * known[1] + known[2] if name == "mad24" else known[0] if name in _SAME else None

    def _run(self, values: Sequence[Value], numbers: Numbers, ids: Sequence[int]) -> Numbers:
        for value in values:
            if (number := self._compute(value, numbers, ids)) is not None:
                numbers[value] = number
        return numbers

    def _turn(self, loop: Loop, count: int) -> Numbers:
        """The numbers after so many trips of this loop, with every other loop at its first."""
        if not count:
            return self.first
        before, numbers = (
            self.turn(loop, count - 1),
            {v: n for v, n in self.first.items() if v.block not in loop.blocks},
        )
        inside = [value for value in self._numeric if value.block in loop.blocks]
        carried = [value for value in inside if value.opcode == "phi" and value.block == loop.header]
        for phi in carried:
            latest = next(own for own, block in zip(phi.operands, phi.incoming, strict=True) if block in loop.blocks)
            if (number := self.of(latest, before)) is not None:
                numbers[phi] = number
        return self._run([value for value in inside if value not in carried], numbers, self._ids)

    def tests(self, loop: Loop) -> Iterator[Value]:
        """The comparisons that decide whether it ends."""
        exits = self.flow.exits(loop)
        pending = [v.operands[0] for v in self.instructions if v.block in exits and v.opcode == "br" and v.operands]
        for test in pending:
            if test.opcode in ("and", "or", "select"):
                pending += [each for each in test.operands if each.block >= 0 and each not in pending]
            else:
                yield test

    def trips(self, loop: Loop, test: Value) -> float | None:
        """Until this comparison changes."""
        pairs = [[self.of(side, self.turn(loop, count)) for side in test.operands] for count in range(3)]
        gaps = [a - b for a, b in pairs if a is not None and b is not None] if test.opcode == "icmp" else []
        if len(gaps) < 3 or gaps[0] == gaps[1] == gaps[2]:
            return None
        if gaps[1] - gaps[0] == gaps[2] - gaps[1]:
            return max(0, gaps[0] / (gaps[0] - gaps[1])) + 1
        changes = (n for n in range(1, _MAX_SIMULATED) if self.turn(loop, n).get(test) != self.first.get(test))
        return next(changes, _MAX_SIMULATED) + 1

    def step(self, address: Value, later: Numbers) -> int | None:
        first, second = self.of(address, self.first), self.of(address, later)
        return None if first is None or second is None else second - first

    def varying(self, dimension: int) -> set[Value]:
        """The values that may differ between neighbours along it."""
        found = {
            value
            for value, name in self.names.items()
            if name == "alloca"
            or (name in ("get_global_id", "get_local_id") and value.operands[0].number in (None, dimension))
        }
        while more := {v for v in self.instructions if v not in found and not found.isdisjoint(v.operands)}:
            found |= more
        return found
