"""Refuse functions whose floating-point results depend on what the optimiser does to them.

LLVM may evaluate some operations differently when it folds them than when the program runs them.
Unrolling, peeling and tiling all change which operands are known constants, in both directions.
"""

from __future__ import annotations

import re
from collections import defaultdict

from ccwrap.program.module import Function
from ccwrap.program.values import Value, users_of
from ccwrap.transform.unrolling import Kept

# Calls whose result is fully defined, so that folding them gives the same bits.
_EXACT = re.compile(
    r"(llvm\.)?(sqrt|fabs|floor|ceil|trunc|l?l?round(even)?|l?l?rint|nearbyint|copysign|fmod|fma|ldexp|frexp"
    r"|minnum|maxnum|minimum|maximum|expect|vector)[fl]?(\..*)?$"
)
# LLVM folds or rewrites only its intrinsics and the C library's functions, never a library's own.
_KNOWN_TO_LLVM = re.compile(
    r"llvm\..*|_*c?(a?(sin|cos|tan)(h|pi)?|atan2|sincos(pi)?|exp(2|10|m1)?|log(2|10|1p|b)?|pow|cbrt|hypot|abs|erfc?"
    r"|[lt]gamma|fdim|remainder|remquo|scalbl?n|modf|next(after|toward)|sqrt)[fl]?(_finite|_stret)?$"
)
_EITHER_ZERO = re.compile(r"(llvm\.(minnum|maxnum|vector\.reduce\.f(min|max))\.|f(min|max)[fl]?$)")
_EQUALITY = re.compile(r"= [if]cmp (?:\w+ )*?[ou]?(?:eq|ne) ")
_NOT_ROUNDING = ("llvm.is.fpclass", "llvm.fpto")
_COPIES = ("llvm.memcpy", "llvm.memmove")
_LEFT_TO_OPTIMISER = re.compile(r" (fast|reassoc) ")


def may_fold_differently(callee: str) -> bool:
    """Given that it works on floating-point numbers."""
    inexact = _KNOWN_TO_LLVM.match(callee) and not (_EXACT.match(callee) or callee.startswith(_NOT_ROUNDING))
    return bool(inexact or _EITHER_ZERO.match(callee))


def _field(address: Value) -> int | None:
    """An address's offset in its object, or None when it varies."""
    if address.opcode != "getelementptr":
        return None if address.opcode in ("phi", "select") else 0
    inner, indices = _field(address.operands[0]), [index.number for index in address.operands[1:]]
    if inner is None or None in indices:
        return None
    return inner + address.offset + sum((i or 0) * s for i, s in zip(indices, address.scales, strict=False))


def _bytes(address: Value, element: Value | None) -> set[int | None]:
    offset = _field(address)
    if offset is None or not element or not element.bits:
        return {None}
    return set(range(offset, offset + (element.bits + 7) // 8))


def _bases(pointer: Value) -> set[object]:
    """The objects that an address may point into. A loaded pointer is named by its field's offset."""
    seen, pending = set(), [pointer]
    bases: set[object] = set()
    while pending:
        value = pending.pop()
        if value not in seen:
            seen.add(value)
            if value.opcode in ("getelementptr", "phi", "select", "freeze"):
                pending += [operand for operand in value.operands if operand.kind == "pointer"]
            elif value.opcode == "load":
                bases.add(_field(value.operands[0]))
            else:
                bases.add(None if value.opcode in ("constant", "inttoptr") else value)
    return bases


def _is_local(base: object) -> bool:
    return isinstance(base, Value) and base.opcode == "alloca"


def _is_zero(value: Value) -> bool:
    return value.opcode == "constant" and value.text in ("0", "0.000000e+00")


def _gains_constant(values: list[Value], constants: set[Value]) -> bool:
    """Whether one of these is no literal yet, but could become one."""
    return any(value in constants and value.opcode != "constant" for value in values)


def _closure(function: Function, instructions: list[Value], kept: Kept, constants: set[Value] | None) -> set[Value]:
    """The values that could become a constant in some copy of some iteration. It errs towards yes.

    Given that result as `constants`, the values among them that could be a constant other than 0.0.
    """
    users = users_of(instructions)
    found = {leaf for leaf in users if leaf.opcode == "constant" or leaf.text.startswith("constant ")}
    if constants is not None:
        found = {leaf for leaf in found if not (leaf.kind == "float" and _is_zero(leaf))}
    readers = [v for v in instructions if v.opcode == "load" or v.callee.startswith(_COPIES)]
    # For each object, the bytes from which a stored constant could reach a load. None stands for all.
    written: dict[object, set[int | None]] = defaultdict(set)

    def holds_constant(address: Value, element: Value | None, block: int) -> bool:
        read = _bytes(address, element)
        stored = (written[base] for base in _bases(address) if block not in kept.blocks or _is_local(base))
        return address in found or any(some and (None in some | read or some & read) for some in stored)

    def becomes_constant(value: Value) -> bool:
        if value.opcode == "load":
            return holds_constant(value.operands[0], value, value.block)
        arguments = value.operands[:-1] if value.opcode in ("call", "invoke") else value.operands
        if value in kept.counters:
            return False
        if value in kept.low_bits:
            return True
        if value.opcode == "phi" and value.kind == "int" and value.block not in kept.blocks:
            return True  # unrolling fixes a counter's low bits, wherever it starts
        if value.opcode in ("phi", "select"):
            return any(choice in found for choice in arguments[value.opcode == "select" :])
        if constants is not None:
            keeps_zero = value.opcode in ("fadd", "fsub", "fmul", "fpext", "fptrunc") or "fmuladd" in value.callee
            return value in constants and (not keeps_zero or any(a in found for a in arguments))
        if value.kind == "int" and _gains_constant(arguments, found):
            return True  # known bits can decide a mask, remainder or comparison by themselves
        return value.opcode != "alloca" and bool(arguments) and all(a in found for a in arguments)

    def constant_destination(value: Value) -> Value | None:
        if value.opcode == "store":
            return value.operands[1] if value.operands[0] in found else None
        if value.callee.startswith("llvm.memset"):
            return None if constants is not None and _is_zero(value.operands[1]) else value.operands[0]
        copied = value.callee.startswith(_COPIES) and holds_constant(value.operands[1], None, value.block)
        return value.operands[0] if copied else None

    pending = list(instructions)
    while pending:
        value = pending.pop()
        if destination := constant_destination(value):
            stored = _bytes(destination, value.operands[0] if value.opcode == "store" else None)
            for base in _bases(destination):
                if not stored <= written[base]:
                    written[base] |= stored
                    pending += readers
        elif _EQUALITY.search(value.text) and _gains_constant(value.operands, found):
            for equal in set(value.operands) - found:  # on one side of the branch, each replaces the other
                if equal.kind != "pointer" and equal.block in function.flow.loop_of:
                    found.add(equal)
                    pending += users[equal]
        if value not in found and becomes_constant(value):
            found.add(value)
            pending += users[value]
    return found


def _is_exact_factor(value: Value) -> bool:
    """A power of two scales without rounding, so fusing the product changes nothing."""
    literal = value.opcode == "constant" and "e" in value.text and not value.text.startswith("0x")
    return literal and abs(float(value.text)) in (0.0, 1.0, 2.0, 4.0, 8.0, 0.5, 0.25, 0.125)


def _may_be_negative_zero(value: Value, results: set[Value]) -> bool:
    if value.opcode == "constant":
        return value.text in ("", "-0.000000e+00")  # a vector has no text
    return value.block < 0 or value in results


def _negative_zeros(instructions: list[Value], fuses: bool) -> set[Value]:
    """The results that could be -0.0. A sum that starts from 0.0 cannot, unless a fused product underflows."""
    found: set[Value] = set()

    def yields(value: Value) -> bool:
        may = [_may_be_negative_zero(operand, found) for operand in value.operands]
        if value.opcode in ("phi", "select"):
            return any(may[value.opcode == "select" :])
        if value.opcode == "fadd":
            return all(may)
        if value.callee.startswith("llvm.fmuladd"):
            return fuses or may[2]
        return value.opcode not in ("sitofp", "uitofp") and not value.callee.startswith("llvm.fabs")

    known = -1
    while known != len(found):
        known = len(found)
        for value in instructions:
            if value not in found and yields(value):
                found.add(value)
    return found


def _has_one_answer(call: Value, negative_zeros: set[Value]) -> bool:
    """Whether an fmin or fmax gives the same zero however it is compiled."""
    arguments = call.operands[:-1]
    if " nsz " in call.text or not any(_may_be_negative_zero(argument, negative_zeros) for argument in arguments):
        return True
    literals = [a.text.lstrip("-") for a in arguments if a.opcode == "constant" and a.kind == "float"]
    # A tie goes to the literal, except in a vector that does not fill its register, as two floats do not.
    return any(call.bits != 32 or literal != "0.000000e+00" for literal in literals)


def refusal(function: Function, instructions: list[Value], kept: Kept | None = None) -> str | None:
    """Without `kept`, any loop may be unrolled or peeled."""
    kept = kept or Kept()
    calls = [v for v in instructions if v.callee and (v.kind in ("float", "vector") or "llvm.sincos" in v.callee)]
    calls = [call for call in calls if not _LEFT_TO_OPTIMISER.search(call.text)]
    if not calls:
        return None
    constants = _closure(function, instructions, kept, None)
    nonzero = _closure(function, instructions, kept, constants)
    is_hexagon = function.module.architecture == "hexagon" and not any("hvx" in name for name in function.features)
    fuses = is_hexagon or bool(function.features & {"fma", "fma4"})
    compares = any(_EITHER_ZERO.match(call.callee) for call in calls)
    negative_zeros = _negative_zeros(instructions, fuses) if compares else set()
    for call in calls:
        name, arguments = call.callee, call.operands[:-1]
        if name.startswith("llvm.fmuladd"):
            # Hexagon's scalar unit fuses every one of single precision.
            if function.module.architecture != "x86_64" and not (is_hexagon and name.endswith(".f32")):
                return "on this target a multiply-add is fused or not according to the plan"
            # Folding fuses all three operands, and rounds a product of two constants by itself.
            known = all(argument in nonzero for argument in (arguments[:2] if fuses else arguments))
            if known and not any(map(_is_exact_factor, arguments[:2])):
                return "a multiply-add of constants rounds differently when folded; try -ffp-contract=off"
        elif _EITHER_ZERO.match(name):
            if not _has_one_answer(call, negative_zeros):
                return "fmin or fmax may return either sign of zero; try -fno-signed-zeros"
        elif _KNOWN_TO_LLVM.match(name) and not _EXACT.match(name) and _gains_constant(arguments, constants):
            # One argument is enough: pow(x, 2) becomes x * x, and pow(10, x) becomes exp10(x).
            return f"{name} of a constant may round differently when folded"
    return None
