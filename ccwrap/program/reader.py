"""Read one function into plain objects: by a scan of its text if that is simple enough, or else with llvmlite.

The scan is ten times as fast. llvmlite lays out the types in either case.
"""

from __future__ import annotations

import re

import llvmlite.binding as llvm

from ccwrap.core.errors import Fallback
from ccwrap.program import addressing, scanner
from ccwrap.program.module import Function, encode
from ccwrap.program.values import Value as Value
from ccwrap.program.values import typed

_INSTRUCTION = re.compile(r"^  (?![ \]]).*", re.M)


def read(function: Function) -> list[Value]:
    """The function's instructions, in the order of its text."""
    return scanner.scan(function) or parse(function)


def parse(function: Function) -> list[Value]:
    """As `read`, for any IR, at a tenth of the scanner's speed."""
    text = encode(function.standalone).decode(errors="replace")
    context = llvm.create_context()
    try:
        module = llvm.parse_assembly(text, context)
    except RuntimeError as error:
        raise Fallback("unreadable-ir", f"{function.name}: {' '.join(str(error).split())[:200]}") from None
    with context, module:
        instructions = _read_body(module.get_function("ccwrap.function"), text)
    addressing.measure(instructions, text)
    return instructions


def _leaf(reference: llvm.ValueRef, text: str) -> Value:
    kind = reference.value_kind.name
    if kind in ("function", "global_variable"):
        qualifier = "constant " if f"@{reference.name} = external constant" in text else ""
        return Value("global", "pointer", 64, text=f"{qualifier}@{reference.name}")
    leaf = typed("argument" if kind in ("argument", "inline_asm") else "constant", str(reference.type))
    if kind in ("constant_int", "constant_fp"):
        leaf.text = str(reference).partition(" ")[2]
        if leaf.kind == "int":
            leaf.number = int({"true": "1", "false": "0"}.get(leaf.text, leaf.text))
    return leaf


def _read_body(definition: llvm.ValueRef, text: str) -> list[Value]:
    lines = iter(_INSTRUCTION.findall(text))
    blocks = {block: index for index, block in enumerate(definition.blocks)}
    values: dict[llvm.ValueRef, Value] = {}
    for block, index in blocks.items():
        for reference in block.instructions:
            values[reference] = value = typed(reference.opcode, str(reference.type))
            value.block, value.text = index, next(lines)
    instructions = list(values.items())
    for position, reference in enumerate(definition.arguments):
        values[reference] = typed("argument", str(reference.type))
        values[reference].parameter = position
    for reference, value in instructions:
        for operand in reference.operands:
            if operand not in blocks:
                if operand not in values:
                    values[operand] = _leaf(operand, text)
                value.operands.append(values[operand])
        if value.opcode == "phi":
            value.incoming = [blocks[block] for block in reference.incoming_blocks]
    return [value for _, value in instructions]
