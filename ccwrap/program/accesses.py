"""How each load and store moves through memory as the loops around it advance."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ccwrap.program.evolution import Evolution, Polynomial, add, constant
from ccwrap.program.flow import Loop
from ccwrap.program.values import Value


class Stride(IntEnum):
    INVARIANT = 0
    UNIT = 1
    REVERSED = 2
    SHORT = 3  # a constant below a cache line
    LONG = 4  # a larger constant, or a run-time value such as a row's length
    IRREGULAR = 5


@dataclass(frozen=True, eq=False)
class Access:
    instruction: Value
    is_store: bool
    element: Value  # the value that is loaded or stored
    address: Polynomial
    base: Value | None
    strides: dict[Loop, Stride]  # for every loop around it

    def distance(self, other: Access) -> Polynomial:
        return add(self.address, other.address, -1)


def _classify(step: Polynomial | None, size: int) -> Stride:
    if step is None:
        return Stride.IRREGULAR
    amount = constant(step)
    if amount is None:
        return Stride.LONG
    named = {0: Stride.INVARIANT, size: Stride.UNIT, -size: Stride.REVERSED}
    return named.get(amount, Stride.SHORT if abs(amount) < 64 else Stride.LONG)


def accesses(instructions: list[Value], evolution: Evolution) -> list[Access]:
    """The loads and stores that stand in a loop."""
    found = []
    for value in instructions:
        innermost = evolution.flow.loop_of.get(value.block)
        if innermost and value.opcode in ("load", "store"):
            element = value.operands[0] if value.opcode == "store" else value
            address = evolution.of(value.operands[-1])
            atoms = (term[0] for term in address if len(term) == 1)
            base = next((atom for atom in atoms if isinstance(atom, Value) and atom.kind == "pointer"), None)
            size = max(element.bits // 8, 1)
            strides = {loop: _classify(evolution.stride(address, loop), size) for loop in innermost.nest}
            found.append(Access(value, value.opcode == "store", element, address, base, strides))
    return found
