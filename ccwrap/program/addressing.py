"""The bytes by which each index of a getelementptr moves its address. llvmlite lays out the types."""

from __future__ import annotations

import functools
import re

import llvmlite.binding as llvm

from ccwrap.core.errors import Fallback
from ccwrap.program.values import Value

OPERANDS = re.compile(r"= getelementptr (?:inbounds |nusw |nuw )*(.*)")
_DEFINITIONS = re.compile(r"(?:%type\.\d+ = type .*\n)*")


def leading_type(operands: str) -> str:
    """Up to the first comma outside braces. Named types were given plain names by `standalone`."""
    depth = 0
    for position, character in enumerate(operands):
        depth += (character == "{") - (character == "}")
        if character == "," and not depth:
            return operands[:position]
    return operands


@functools.lru_cache(maxsize=4096)
def _steps(layout: str, definitions: str, name: str, fields: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """Bytes per index, and the bytes that the fields add."""
    context = llvm.create_context()
    try:  # llvmlite can only be asked about the type of a value, so a global stands in
        module = llvm.parse_assembly(f"{layout}\n{definitions}@element = external global {name}", context)
    except RuntimeError as error:
        raise Fallback("unreadable-ir", " ".join(str(error).split())[:200]) from None
    with context, module, llvm.create_target_data(module.data_layout) as target:
        element = module.get_global_variable("element").global_value_type
        scales, offset = [target.get_abi_size(element)], 0
        for field in fields:
            if element.is_struct:
                offset += target.get_element_offset(element, field)
                scales.append(0)
                element = list(element.elements)[field]
            else:
                element = next(iter(element.elements))
                scales.append(target.get_abi_size(element))
    return tuple(scales), offset


def measure(instructions: list[Value], standalone: str) -> None:
    """Set `scales` and `offset` of each getelementptr."""
    layout, _, rest = standalone.partition("\n")
    definitions = found[0] if (found := _DEFINITIONS.match(rest)) else ""
    for value in instructions:
        if value.opcode == "getelementptr" and (operands := OPERANDS.search(value.text)):
            name = leading_type(operands[1])
            # A field's number is always an i32. Leaving other indices out lets many addresses share an answer.
            fields = tuple((index.bits == 32 and index.number) or 0 for index in value.operands[2:])
            scales, value.offset = _steps(layout, definitions if "%" in name else "", name, fields)
            value.scales = list(scales)
