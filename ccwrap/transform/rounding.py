"""Refuse functions whose floating-point results depend on what the optimiser does to them.

LLVM may evaluate some operations differently when it folds them than when the program runs them.
Unrolling, peeling and tiling all change which operands are known constants, in both directions.
"""

from __future__ import annotations

import re
from collections import defaultdict

from ccwrap.program.module import Function
from ccwrap.program.reader import Value

# Calls whose result is fully defined, so that folding them gives the same bits.
_EXACT = re.compile(
    r"(llvm\.)?(sqrt|fabs|floor|ceil|trunc|l?l?round(even)?|l?l?rint|nearbyint|copysign|fmod|fma|ldexp|frexp"
    r"|minnum|maxnum|minimum|maximum|expect|vector)[fl]?(\..*)?$"
)
_EITHER_ZERO = re.compile(r"(llvm\.(minnum|maxnum)\.|f(min|max)[fl]?$)")
_COPIES = ("llvm.memcpy", "llvm.memmove")
_LEFT_TO_OPTIMISER = re.compile(r" (fast|reassoc) ")


def _bases(pointer: Value) -> set[Value | None]:
    """The objects that an address may point into. None stands for all whose address was itself loaded."""
    seen, pending = set(), [pointer]
    bases: set[Value | None] = set()
    while pending:
        value = pending.pop()
        if value not in seen:
            seen.add(value)
            if value.opcode in ("getelementptr", "phi", "select", "freeze"):
                pending += [operand for operand in value.operands if operand.kind == "pointer"]
            else:
                bases.add(value if value.opcode in ("argument", "global", "alloca") else None)
    return bases


def may_be_constant(instructions: list[Value]) -> set[Value]:
    """The values that could become a constant in some copy of some iteration. It errs towards yes."""
    users = defaultdict(list)
    for value in instructions:
        for operand in value.operands:
            users[operand].append(value)
    found = {leaf for leaf in users if leaf.opcode == "constant" or leaf.text.startswith("constant ")}
    readers = [v for v in instructions if v.opcode == "load" or v.callee.startswith(_COPIES)]
    written: set[Value | None] = set()  # objects from which a stored constant could reach a load

    def holds_constant(address: Value) -> bool:
        return address in found or not written.isdisjoint(_bases(address))

    def becomes_constant(value: Value) -> bool:
        if value.opcode == "load":
            return holds_constant(value.operands[0])
        if value.opcode in ("phi", "select"):
            choices = value.operands[1:] if value.opcode == "select" else value.operands
            return any(choice in found for choice in choices)
        arguments = value.operands[:-1] if value.opcode in ("call", "invoke") else value.operands
        return value.opcode != "alloca" and bool(arguments) and all(operand in found for operand in arguments)

    def constant_destination(value: Value) -> Value | None:
        if value.opcode == "store":
            return value.operands[1] if value.operands[0] in found else None
        copied = value.callee.startswith(_COPIES) and holds_constant(value.operands[1])
        return value.operands[0] if copied or value.callee.startswith("llvm.memset") else None

    pending = list(instructions)
    while pending:
        value = pending.pop()
        if destination := constant_destination(value):
            if not (bases := _bases(destination)) <= written:
                written |= bases
                pending += readers
        elif value not in found and becomes_constant(value):
            found.add(value)
            pending += users[value]
    return found


def _is_exact_factor(value: Value) -> bool:
    """A power of two scales without rounding, so fusing the product changes nothing."""
    literal = value.opcode == "constant" and "e" in value.text and not value.text.startswith("0x")
    return literal and abs(float(value.text)) in (0.0, 1.0, 2.0, 4.0, 8.0, 0.5, 0.25, 0.125)


def refusal(function: Function, instructions: list[Value]) -> str | None:
    calls = [v for v in instructions if v.callee and v.kind in ("float", "vector")]
    calls = [call for call in calls if not _LEFT_TO_OPTIMISER.search(call.text)]
    if not calls:
        return None
    constants = may_be_constant(instructions)
    fuses = bool(function.features & {"fma", "fma4"})
    for call in calls:
        name, arguments = call.callee, call.operands[:-1]
        if name.startswith("llvm.fmuladd"):
            if function.module.architecture != "x86_64":
                return "on this target a multiply-add is fused or not according to the plan"
            # Folding fuses all three operands, and rounds a product of two constants by itself.
            known = all(argument in constants for argument in (arguments[:2] if fuses else arguments))
            if known and not any(map(_is_exact_factor, arguments[:2])):
                return "a multiply-add of constants rounds differently when folded; try -ffp-contract=off"
        elif _EITHER_ZERO.match(name):
            if " nsz " not in call.text and not any(argument.opcode == "constant" for argument in arguments):
                return "fmin or fmax may return either sign of zero; try -fno-signed-zeros"
        elif arguments and not _EXACT.match(name) and all(argument in constants for argument in arguments):
            return f"{name} of a constant may round differently when folded"
    return None
