"""The loops that LLVM does not unroll completely unless a hint tells it to, so that they yield no constants."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.program.values import Value, users_of

# LLVM unrolls and peels up to 300 instructions, or four times that where most of them would fold.
_HUGE = 2000
_LONG_OUTER = 128  # iterations
_LONG_INNER = 1024  # vectorising divides these by up to 32 first


@dataclass
class Kept:
    # Directly in a huge loop, such as an interpreter's. What could be forwarded to its loads has been already.
    blocks: set[int] = field(default_factory=set)
    counters: set[Value] = field(default_factory=set)  # of long loops
    low_bits: set[Value] = field(default_factory=set)  # values that partial unrolling of those can still fix


def _is_long_counter(function: Function, loop: Loop, phi: Value, users: dict[Value, list[Value]]) -> bool:
    """Whether it counts from 0 in ones, to a large constant that leaves no remainder loop."""
    if len(phi.operands) != 2 or len(loop.latches) != 1 or function.flow.exits(loop) != loop.latches:
        return False
    step, start = phi.operands if phi.incoming[0] in loop.blocks else phi.operands[::-1]
    if start.number != 0 or step.opcode != "add" or step.operands[0] is not phi or step.operands[1].number != 1:
        return False
    for test in users[step]:
        if " icmp eq " in test.text and any(u.opcode == "br" and u.block in loop.latches for u in users[test]):
            trips = test.operands[1].number or 0
            if loop.children:
                return trips >= _LONG_OUTER
            return trips >= _LONG_INNER and trips % 64 == 0 and "avx512f" not in function.features
    return False


def _keeps_high_bits(value: Value) -> bool:
    if value.opcode == "shl":
        return value.operands[1].number in range(16)
    return value.opcode in ("add", "sub", "mul", "sext", "zext", "trunc") and value.bits >= 32


def kept_by_llvm(function: Function, instructions: list[Value]) -> Kept:
    loop_of, users = function.flow.loop_of, users_of(instructions)
    sizes: dict[Loop, int] = defaultdict(int)
    for value in instructions:
        for loop in loop_of[value.block].nest if value.block in loop_of else ():
            sizes[loop] += 1
    kept = Kept({block for block, loop in loop_of.items() if sizes[loop] > _HUGE})
    for value in instructions:
        own = loop_of.get(value.block)
        if (
            value.opcode == "phi"
            and own
            and own.header == value.block
            and _is_long_counter(function, own, value, users)
        ):
            kept.counters.add(value)
    seen, pending = set(kept.counters), list(kept.counters)
    while pending:
        for user in users[pending.pop()]:
            if user.kind == "int" and user not in seen:
                seen.add(user)
                if _keeps_high_bits(user):
                    pending.append(user)
                else:
                    kept.low_bits.add(user)
    return kept
