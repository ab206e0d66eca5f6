"""Read one function with llvmlite into plain objects, so that analyses need not cross into LLVM."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import llvmlite.binding as llvm

from ccwrap.errors import Fallback
from ccwrap.program.module import Function, encode

_INSTRUCTION = re.compile(r"^  (?![ \]]).*", re.M)
_ADDRESSING = re.compile(r"= getelementptr (?:inbounds |nusw |nuw )*(.*)")
_FLOATS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}


@dataclass(eq=False)
class Value:
    """An instruction, or a leaf whose opcode is `argument`, `constant` or `global`."""

    opcode: str
    kind: str = "other"  # int, float, pointer, vector, void or other
    bits: int = 0
    block: int = -1
    text: str = ""
    number: int | None = None  # an integer constant's value
    operands: list[Value] = field(default_factory=list)
    incoming: list[int] = field(default_factory=list)  # a phi's block for each operand
    scales: list[int] = field(default_factory=list)  # a getelementptr's bytes per index; 0 for a field
    offset: int = 0  # and the bytes that its fields add

    @property
    def callee(self) -> str:
        """Empty unless this calls a function that is defined elsewhere, or an intrinsic."""
        direct = self.opcode in ("call", "invoke") and self.operands[-1].opcode == "global"
        name = self.operands[-1].text.rpartition("@")[2] if direct else ""
        return "" if name.startswith("ccwrap.") else name


def _leading_type(operands: str) -> str:
    """Up to the first comma outside braces. Named types were given plain names by `standalone`."""
    depth = 0
    for position, character in enumerate(operands):
        depth += (character == "{") - (character == "}")
        if character == "," and not depth:
            return operands[:position]
    return operands


def read(function: Function) -> list[Value]:
    """The function's instructions, in the order of its text."""
    text = encode(function.standalone).decode(errors="replace")
    # llvmlite does not expose a getelementptr's element type, so a global of that type stands in for it.
    elements = list(dict.fromkeys(map(_leading_type, _ADDRESSING.findall(text))))
    stand_ins = "".join(f"\n@ccwrap.element.{i} = external global {name}" for i, name in enumerate(elements))
    context = llvm.create_context()
    try:
        module = llvm.parse_assembly(text + stand_ins, context)
    except RuntimeError as error:
        raise Fallback("unreadable-ir", f"{function.name}: {' '.join(str(error).split())[:200]}") from None
    with context, module, llvm.create_target_data(function.module.layout) as layout:
        types = {
            name: module.get_global_variable(f"ccwrap.element.{i}").global_value_type for i, name in enumerate(elements)
        }
        instructions = _read_body(module.get_function("ccwrap.function"), text)
        for value in instructions:
            if value.opcode == "getelementptr" and (operands := _ADDRESSING.search(value.text)):
                _measure_indices(value, types[_leading_type(operands[1])], layout)
    return instructions


def _typed(opcode: str, reference: llvm.ValueRef) -> Value:
    name = str(reference.type)
    if name in _FLOATS:
        return Value(opcode, "float", _FLOATS[name])
    if name[0] == "i":
        return Value(opcode, "int", int(name[1:]))
    if name.startswith("ptr"):
        return Value(opcode, "pointer", 64)
    return Value(opcode, "void" if name == "void" else "vector" if name[0] == "<" else "other")


def _leaf(reference: llvm.ValueRef, text: str) -> Value:
    kind = reference.value_kind.name
    if kind in ("function", "global_variable"):
        qualifier = "constant " if f"@{reference.name} = external constant" in text else ""
        return Value("global", "pointer", 64, text=f"{qualifier}@{reference.name}")
    leaf = _typed("argument" if kind in ("argument", "inline_asm") else "constant", reference)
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
            values[reference] = value = _typed(reference.opcode, reference)
            value.block, value.text = index, next(lines)
    instructions = list(values.items())
    for reference, value in instructions:
        for operand in reference.operands:
            if operand not in blocks:
                if operand not in values:
                    values[operand] = _leaf(operand, text)
                value.operands.append(values[operand])
        if value.opcode == "phi":
            value.incoming = [blocks[block] for block in reference.incoming_blocks]
    return [value for _, value in instructions]


def _measure_indices(value: Value, element: llvm.TypeRef, layout: llvm.TargetData) -> None:
    value.scales = [layout.get_abi_size(element)]
    for index in value.operands[2:]:
        if element.is_struct:
            value.offset += layout.get_element_offset(element, index.number or 0)
            value.scales.append(0)
            element = list(element.elements)[index.number or 0]
        else:
            element = next(iter(element.elements))
            value.scales.append(layout.get_abi_size(element))
