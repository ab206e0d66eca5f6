"""A function as a graph of its blocks, from a scan of its text. Every function of a file gets one, so it is cheap."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from ccwrap.program.module import Function

_KINDS = {
    "load": "load",
    "store": "store",
    "address": "getelementptr",
    "call": "call invoke",
    "phi": "phi",
    "compare": "icmp fcmp",
    "select": "select",
    "sum": "add sub",
    "product": "mul shl udiv sdiv urem srem",
    "bits": "and or xor lshr ashr",
    "cast": "zext sext trunc sitofp uitofp fptosi fptoui fpext fptrunc ptrtoint inttoptr bitcast",
    "real": "fadd fsub fmul fdiv fneg",
    "other": "",
}
_KIND_OF = {opcode: number for number, opcodes in enumerate(_KINDS.values()) for opcode in opcodes.split()}
_WORDS = (
    *(opcode for opcodes in _KINDS.values() for opcode in opcodes.split()),
    *"alloca br switch ret unreachable landingpad extractvalue tail volatile".split(),
    *"i1 i8 i16 i32 i64 ptr float double x null 0 1".split(),
    *"@llvm.memcpy @llvm.memset @llvm.fmuladd @llvm.lifetime @llvm.smin @llvm.smax @llvm.umin @llvm.umax".split(),
)
_MEMORY = ("updates", "recurrences", "neighbours", "bases", "literal bounds", "short bounds")
_COLUMNS = {word: number for number, word in enumerate(_WORDS, len(_MEMORY))}
_SHAPE = (
    "successors",
    "predecessors",
    "depth",
    "header",
    "innermost",
    "entry",
    "imports",
    "exports",
    "globals",
    "wide",
)
SELECT_CONDITION = re.compile(r"= select (?:\w+ )*?i1 (%[-\w.]+)")
BRANCH_CONDITION = re.compile(r"^  (?:br i1|switch i\d+) (%[-\w.]+)", re.M)
_INVARIANT = {
    "invariant branches": BRANCH_CONDITION,
    "invariant selects": SELECT_CONDITION,
    "invariant addresses": re.compile(r"^  (?:store|\S+ = load) .*?, ptr (%[-\w.]+), align", re.M),
}
FEATURES = (*_MEMORY, *_WORDS, *(f"{maker}>{user}" for maker in _KINDS for user in _KINDS), *_SHAPE, *_INVARIANT)
EDGE_TYPES = ("next", "previous", "uses", "used by")

_INSTRUCTION = re.compile(r"^  (?:(%[-\w.]+) = )?(?:(?:must|no)?tail )?([a-z]+)(.*?)(?:, align \d+)?(?:, !.*)?$", re.M)
_WORD = re.compile(r"@llvm\.[a-z]+|[%@#!]?[-\w.]+")
_BASE = re.compile(r", ptr ([%@][-\w.]+)")
_VALUE = re.compile(r"%[-\w.]+")


class Blocks(NamedTuple):
    counts: list[Counter[int]]  # of each block, by the number of a feature
    edges: list[tuple[int, int, int]]  # from, to and type


def _memory(rows: list[tuple[str, str, str]], bases: dict[str, str]) -> list[int]:
    """The counts that `_MEMORY` names. A recurrence is a load from elsewhere in an array that the block writes."""

    def base(address: str) -> str:
        for _ in range(4):
            address = bases.get(address, address)
        return address

    loaded, stored = (
        {rest.rpartition(" ")[2] for _, opcode, rest in rows if opcode == way} for way in ("load", "store")
    )
    written, read = set(map(base, stored)), set(map(base, loaded))
    bounds = [int(last) for _, opcode, rest in rows if opcode == "icmp" and (last := rest.rpartition(" ")[2]).isdigit()]
    shared = [
        len(loaded & stored),
        sum(base(address) in written for address in loaded - stored),
        len(loaded) - len(read),
    ]
    return [*shared, len(read | written), sum(bound > 1 for bound in bounds), sum(1 < bound <= 32 for bound in bounds)]


def graph(function: Function) -> Blocks:
    flow, kinds = function.flow, len(_KINDS)
    blocks = [[row for row in _INSTRUCTION.findall(text) if "@llvm.experimental" not in row[2]] for text in flow.blocks]
    made = {name: (at, _KIND_OF.get(opcode, kinds - 1)) for at, rows in enumerate(blocks) for name, opcode, _ in rows}
    addresses = (
        (name, _BASE.search(rest)) for rows in blocks for name, opcode, rest in rows if opcode == "getelementptr"
    )
    bases = {name: match[1] for name, match in addresses if match}
    counts = [Counter(dict(enumerate(_memory(rows, bases)))) for rows in blocks]
    shape = {name: FEATURES.index(name) for name in _SHAPE}
    edges: dict[tuple[int, int, int], None] = {}
    for at, (rows, own) in enumerate(zip(blocks, counts, strict=True)):
        for _, opcode, rest in rows:
            words = _WORD.findall(rest)
            own.update(_COLUMNS[word] for word in (opcode, *words) if word in _COLUMNS)
            own[shape["globals"]] += rest.count("@")
            own[shape["wide"]] += opcode in ("call", "invoke") and rest.count(",") > 3
            for home, kind in (made[name] for name in _VALUE.findall(rest) if name in made):
                own[len(_MEMORY) + len(_WORDS) + kind * kinds + _KIND_OF.get(opcode, kinds - 1)] += 1
                if home != at:
                    own[shape["imports"]] += 1
                    counts[home][shape["exports"]] += 1
                    edges[at, home, 2] = edges[home, at, 3] = None
        for successor in flow.successors[at]:
            edges[at, successor, 0] = edges[successor, at, 1] = None
        loop = flow.loop_of.get(at)
        facts = [len(flow.successors[at]), len(flow.predecessors[at])]
        facts += [len(loop.nest), loop.header == at, not loop.children] if loop else [0, 0, 0]
        own.update(dict(zip(shape.values(), [*facts, at == 0], strict=False)))
    for name, pattern in _INVARIANT.items() if flow.loops else ():
        for own, count in zip(counts, flow.invariant_uses(pattern), strict=True):
            own[FEATURES.index(name)] = count
    return Blocks(counts, list(edges))
