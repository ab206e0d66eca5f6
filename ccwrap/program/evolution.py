"""Integers and addresses as polynomials over loop counters and opaque values.

This ignores overflow, so it serves as a model's features and never as proof.
"""

from __future__ import annotations

from ccwrap.program.flow import ControlFlow, Loop
from ccwrap.program.values import Value

Atom = Loop | Value  # a loop stands for its counter, which runs from 0
Polynomial = dict[tuple[Atom, ...], int]
_CASTS = frozenset({"sext", "zext", "trunc", "freeze", "ptrtoint", "inttoptr"})
_MAX_TERMS = 24


def add(first: Polynomial, second: Polynomial, factor: int = 1) -> Polynomial:
    total = dict(first)
    for term, coefficient in second.items():
        total[term] = total.get(term, 0) + factor * coefficient
    return {term: coefficient for term, coefficient in total.items() if coefficient}


def multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for term, coefficient in first.items():
        shifted = {tuple(sorted(term + other, key=id)): value for other, value in second.items()}
        total = add(total, shifted, coefficient)
    return total


def constant(polynomial: Polynomial) -> int | None:
    return polynomial.get((), 0) if set(polynomial) <= {()} else None


class Evolution:
    def __init__(self, flow: ControlFlow, instructions: list[Value]) -> None:
        self.flow = flow
        self._known: dict[Value, Polynomial] = {}
        self.inductions: set[Value] = set()
        rank = {block: position for position, block in enumerate(flow.order)}
        for value in sorted(instructions, key=lambda value: rank.get(value.block, len(rank))):
            if value.kind in ("int", "pointer"):
                found = self._induction(value) if value.opcode == "phi" else self._compute(value, self._known)
                if found is not None and len(found) <= _MAX_TERMS and all(len(term) < 6 for term in found):
                    self._known[value] = found

    def of(self, value: Value, known: dict[Value, Polynomial] | None = None) -> Polynomial:
        if value.number is not None:
            return {(): value.number} if value.number else {}
        return (known or {}).get(value, self._known.get(value, {(value,): 1}))

    def varies(self, atom: Atom, loop: Loop) -> bool:
        """Whether an opaque value is computed anew in the loop."""
        return isinstance(atom, Value) and atom.block in loop.blocks

    def stride(self, polynomial: Polynomial, loop: Loop) -> Polynomial | None:
        """The change per iteration of the loop, or None when it is irregular."""
        step: Polynomial = {}
        for term, coefficient in polynomial.items():
            if term.count(loop) > 1 or any(self.varies(atom, loop) for atom in term):
                return None
            if loop in term:
                step[tuple(atom for atom in term if atom is not loop)] = coefficient
        return step

    def _compute(self, value: Value, known: dict[Value, Polynomial]) -> Polynomial | None:
        opcode = value.opcode
        parts = [self.of(operand, known) for operand in value.operands]
        if opcode in _CASTS or (opcode == "and" and value.operands[1].number in (2**31 - 1, 2**32 - 1)):
            return parts[0]
        if opcode in ("add", "sub") or (opcode == "or" and " disjoint " in value.text):
            return add(parts[0], parts[1], -1 if opcode == "sub" else 1)
        if opcode == "xor" and value.operands[1].number == -1:
            return add({(): -1}, parts[0], -1)
        if opcode == "mul":
            return multiply(parts[0], parts[1])
        if opcode == "shl" and (shift := value.operands[1].number) is not None and 0 <= shift < 32:
            return add({}, parts[0], 1 << shift)
        if opcode == "getelementptr":
            total = add(parts[0], {(): value.offset})
            for index, scale in zip(parts[1:], value.scales, strict=False):
                total = add(total, index, scale)
            return total
        return None

    def _induction(self, phi: Value) -> Polynomial | None:
        loop = self.flow.loop_of.get(phi.block)
        inputs = list(zip(phi.operands, phi.incoming, strict=True))
        if len(inputs) == 1:
            return self.of(phi.operands[0])
        if not loop or loop.header != phi.block:
            return None
        starts = {operand for operand, block in inputs if block not in loop.blocks}
        nexts = {operand for operand, block in inputs if block in loop.blocks}
        if len(starts) != 1 or len(nexts) != 1:
            return None
        step = add(self._ahead(nexts.pop(), loop, {}, 6), {(phi,): 1}, -1)
        if self.stride(step, loop) != {}:
            return None
        self.inductions.add(phi)
        return add(self.of(starts.pop()), multiply(step, {(loop,): 1}))

    def _ahead(self, value: Value, loop: Loop, known: dict[Value, Polynomial], depth: int) -> Polynomial:
        """A value of the loop's body that the forward walk has not reached yet."""
        if depth and value.block in loop.blocks and value.opcode != "phi" and value not in known:
            for operand in value.operands:
                self._ahead(operand, loop, known, depth - 1)
            found = self._compute(value, known)
            known[value] = {(value,): 1} if found is None else found
        return self.of(value, known)
