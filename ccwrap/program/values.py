"""Instructions and their operands as plain objects, so that analyses need not cross into LLVM."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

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
    parameter: int = field(default=-1, repr=False)  # an argument's position, if `reader.parse` read it

    @property
    def callee(self) -> str:
        """Empty unless this calls a function that is defined elsewhere, or an intrinsic."""
        direct = self.opcode in ("call", "invoke") and self.operands[-1].opcode == "global"
        name = self.operands[-1].text.rpartition("@")[2] if direct else ""
        return "" if name.startswith("ccwrap.") else name


def users_of(instructions: list[Value]) -> defaultdict[Value, list[Value]]:
    users = defaultdict(list)
    for value in instructions:
        for operand in value.operands:
            users[operand].append(value)
    return users


def typed(opcode: str, name: str) -> Value:
    """A value of the type that the IR spells so."""
    if name in _FLOATS:
        return Value(opcode, "float", _FLOATS[name])
    if name[0] == "i":
        return Value(opcode, "int", int(name[1:]))
    if name.startswith("ptr"):
        return Value(opcode, "pointer", 64)
    return Value(opcode, "void" if name == "void" else "vector" if name[0] == "<" else "other")
