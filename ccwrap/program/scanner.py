"""Read the commonest IR straight from its text: scalars, plain operands and calls.

It gives exactly what llvmlite would, or nothing.
"""

from __future__ import annotations

import re

from ccwrap.program import addressing
from ccwrap.program.module import Function
from ccwrap.program.values import Value, typed

_TYPE = r"(i\d+|ptr|float|double)"
_ATOM = r"([%@][-\w.$]+|-?\d[-+.\w]*|true|false|null|undef|poison|getelementptr [a-z ]*\([^()]*\))"
_FLAGS = r"(?:[a-z]+ )*?"
_ATTRIBUTES = r"(?:(?:align \d+|[a-z_]+(?:\([^()]*\))?) )*?"
_LINE = re.compile(r"  (?:(%[-\w.$]+) = )?(?:tail |notail )?(\w+) ?(.*)")
_BINARY = re.compile(rf"{_FLAGS}{_TYPE} {_ATOM}, {_ATOM}")
_UNARY = re.compile(rf"{_FLAGS}{_TYPE} {_ATOM}(?: to {_TYPE})?")
_LOAD = re.compile(rf"{_TYPE}, ptr {_ATOM}, align \d+")
_PHI = re.compile(rf"{_FLAGS}{_TYPE} (\[.*)")
_INCOMING = re.compile(rf"\[ {_ATOM}, %([-\w.$]+) \]")
_CALL = re.compile(rf"{_ATTRIBUTES}(i\d+|ptr|float|double|void) (?:\([^()]*\) )?([%@][-\w.$]+)\((.*)\)")
_OPERAND = re.compile(rf"{_ATTRIBUTES}{_TYPE} {_ATTRIBUTES}{_ATOM}(?:, |$)")
_LABEL = re.compile(r"([-\w.$]+):")
_COMPARISONS = ("icmp", "fcmp")
_BINARIES = frozenset("add sub mul sdiv udiv srem urem shl lshr ashr and or xor fadd fsub fmul fdiv frem".split())
_UNARIES = frozenset("fneg freeze sext zext trunc sitofp uitofp fptosi fptoui fpext fptrunc bitcast ptrtoint".split())
_Operands = list[tuple[str, str]]  # types and atoms


class _Unusual(Exception):
    pass


def _match(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if found := pattern.fullmatch(text):
        return found
    raise _Unusual


def _listed(text: str) -> _Operands:
    operands, position = [], 0
    while position < len(text):
        if not (found := _OPERAND.match(text, position)):
            raise _Unusual
        operands.append((found[1], found[2]))
        position = found.end()
    return operands


def _parts(opcode: str, rest: str) -> tuple[str, _Operands]:
    """The result's type, and the operands in LLVM's order."""
    if opcode in _BINARIES or opcode in _COMPARISONS:
        kind, left, right = _match(_BINARY, rest).groups()
        return "i1" if opcode in _COMPARISONS else kind, [(kind, left), (kind, right)]
    if opcode in _UNARIES:
        kind, operand, result = _match(_UNARY, rest).groups()
        return result or kind, [(kind, operand)]
    if opcode == "load":
        kind, address = _match(_LOAD, rest).groups()
        return kind, [("ptr", address)]
    if opcode == "store":
        return "void", _listed(rest.rpartition(", align ")[0])
    if opcode == "getelementptr":
        return "ptr", _listed(rest[len(addressing.leading_type(rest)) + 2 :])
    if opcode == "select":
        operands = _listed(rest)
        return operands[1][0], operands
    if opcode == "phi":
        kind, pairs = _match(_PHI, rest).groups()
        if len(incoming := _INCOMING.findall(pairs)) != pairs.count("["):
            raise _Unusual
        return kind, [(kind, atom) for atom, _ in incoming]
    if opcode == "call":
        kind, callee, arguments = _match(_CALL, rest).groups()
        # llvmlite's LLVM drops the size that older ones give a lifetime marker.
        return kind, [*_listed(arguments)[-callee.startswith("@llvm.lifetime.") :], ("ptr", callee)]
    if opcode == "alloca" and ", i" not in rest and "addrspace" not in rest:
        return "ptr", [("i32", "1")]
    if opcode in ("br", "switch", "ret", "unreachable"):
        return "void", [] if rest.startswith(("label", "void")) else _listed(rest.partition(", label")[0])
    raise _Unusual


def _leaf(kind: str, atom: str, text: str) -> Value:
    if atom[0] == "@":
        return Value("global", "pointer", 64, text="constant " * (f"{atom} = external constant" in text) + atom)
    leaf = typed("argument" if atom[0] == "%" else "constant", kind)
    if atom[0] != "%" and kind != "ptr" and atom not in ("undef", "poison"):
        leaf.text = atom
        if leaf.kind == "int":
            leaf.number = int({"true": "1", "false": "0"}.get(atom, atom))
    return leaf


def scan(function: Function) -> list[Value] | None:
    text = function.standalone
    instructions: list[tuple[Value, _Operands]] = []
    results: dict[str, Value] = {}
    blocks: dict[str, int] = {}
    block = 0
    try:
        for line in text.partition(" @ccwrap.function(")[2].split("\n")[1:-1]:
            if line.startswith(("    i", "  ]")):  # a switch's cases, which are not among its operands
                continue
            if line.startswith(" "):
                name, opcode, rest = _match(_LINE, line).groups()
                kind, operands = _parts(opcode, rest)
                results[name] = value = typed(opcode, kind)
                value.block, value.text = block, line
                instructions.append((value, operands))
            elif line:
                blocks[_match(_LABEL, line)[1]] = block
            else:
                block += 1
    except _Unusual:
        return None
    leaves: dict[tuple[str, str], Value] = {}
    for value, operands in instructions:
        for operand in operands:
            found = results.get(operand[1]) or leaves.get(operand)
            value.operands.append(found or leaves.setdefault(operand, _leaf(*operand, text)))
        if value.opcode == "phi":  # only the entry can be without a label
            value.incoming = [blocks.get(label, 0) for _, label in _INCOMING.findall(value.text)]
    values = [value for value, _ in instructions]
    addressing.measure(values, text)
    return values
