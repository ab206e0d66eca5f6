"""Named numbers that describe each instruction and each loop. A name that is absent stands for 0."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict

from ccwrap.program.accesses import Access, Stride, accesses
from ccwrap.program.evolution import Evolution, Polynomial, add, constant
from ccwrap.program.flow import ControlFlow, Loop
from ccwrap.program.values import Value

Features = dict[str, float]
LEVELS = range(2)  # loops around an access, counted from the innermost

_OPERATIONS = {
    "load": "load", "store": "store", "phi": "phi", "address": "getelementptr", "add": "add sub", "mul": "mul",
    "div": "sdiv udiv srem urem", "shift": "shl lshr ashr", "logic": "and or xor", "icmp": "icmp", "fcmp": "fcmp",
    "select": "select", "fadd": "fadd fsub fneg", "fmul": "fmul", "fdiv": "fdiv frem", "sext": "sext",
    "zext": "zext", "trunc": "trunc", "convert": "sitofp uitofp fptosi fptoui fpext fptrunc", "branch": "br",
    "switch": "switch", "call": "call invoke", "lanes": "insertelement extractelement shufflevector",
}  # fmt: skip
_CALLS = {
    "fmuladd": "llvm.fmuladd llvm.fma.", "memory": "llvm.mem", "sqrt": "llvm.sqrt sqrt",
    "minmax": "llvm.smin llvm.smax llvm.umin llvm.umax llvm.abs llvm.fabs llvm.minnum llvm.maxnum",
    "intrinsic": "llvm.",
}  # fmt: skip
_BY_OPCODE = {opcode: name for name, opcodes in _OPERATIONS.items() for opcode in opcodes.split()}
OPERATIONS = (*_OPERATIONS, *_CALLS, "other")
_TYPES = ("int1", "int8", "int16", "int32", "int64", "float32", "float64", "pointer64")
_PHIS = ("induction", "float_sum", "int_sum", "recurrence")
_ACCESSES = tuple(f"{way}_{stride.name.lower()}" for way in ("load", "store") for stride in Stride)

_KINDS = ("invariant", "unit", "unit", "short", "long", "irregular")  # by Stride, without the direction
_PAIRS = tuple(
    f"{way}_{a}_{b}" for way in ("load", "store") for a in dict.fromkeys(_KINDS) for b in dict.fromkeys(_KINDS)
)
# What an outer loop takes over from its largest innermost loop.
_INHERITED = (
    "size", "trip_constant", "trip_count", "trip_triangular", "trip_unknown", "branches", "data_branches",
    "carried", "maybe_carried", "n_store", "n_load", "n_call", "n_fdiv", "vectorisable", "lanes",
    *(f"n_{name}" for name in _PHIS),
)  # fmt: skip

INSTRUCTION_NAMES = (
    *OPERATIONS, *_TYPES, *_PHIS, "innermost", "conditional", "constant_operand", "may_wrap",
    *(f"level{level}_{stride.name.lower()}" for level in LEVELS for stride in Stride),
)  # fmt: skip
# These describe a loop and what is inside it, so that a nest looks the same within any outer loop.
LOOP_NAMES = (
    "loop", *(f"height{n}" for n in (1, 2, 3, 4)), "children", "blocks",
    "size", "exits", "trip_constant", "trip_count", "trip_invariant", "trip_triangular", "trip_unknown",
    "small_constant_inside", "unknown_trip_inside", "branches", "data_branches", "bases", "stored_bases",
    "carried", "maybe_carried", "narrow_index", "own_stores", "row_lengths", "vectorisable", "lanes",
    *(f"n_{name}" for name in (*OPERATIONS, *_PHIS)), *(f"data_{name}" for name in _TYPES),
    *(f"{view}_{name}" for view in ("here", "inner") for name in _ACCESSES), *_PAIRS,
    *(f"leaf_{name}" for name in _INHERITED),
)  # fmt: skip
# Where a loop stands. This tells how hot it is, and not what a plan does for it.
PLACE_NAMES = (*(f"depth{n}" for n in (1, 2, 3, 4)), "deepest")


@functools.lru_cache(maxsize=1024)
def _called(callee: str) -> str:
    return next((name for name, prefixes in _CALLS.items() if callee.startswith(tuple(prefixes.split()))), "call")


def operation(value: Value) -> str:
    name = _BY_OPCODE.get(value.opcode, "other")
    return _called(value.callee) if name == "call" else name


class Analysis:
    def __init__(self, flow: ControlFlow, instructions: list[Value]) -> None:
        self.flow = flow
        self.evolution = Evolution(flow, instructions)
        self.accesses = {access.instruction: access for access in accesses(instructions, self.evolution)}
        self.by_block: dict[int, list[Value]] = defaultdict(list)
        for value in instructions:
            self.by_block[value.block].append(value)
        self.trips = {loop: self._trip(loop) for loop in flow.loops}

    def _trip(self, loop: Loop) -> Polynomial | None:
        """About how many times the loop runs, when one exit compares a counter with a bound."""
        exits = self.flow.exits(loop)
        operands = self.by_block[exits[0]][-1].operands if len(exits) == 1 else []
        if not operands or operands[0].opcode != "icmp":
            return None
        left, right = map(self.evolution.of, operands[0].operands)
        gap = add(right, left, -1)
        step = self.evolution.stride(gap, loop)
        if not step:
            return None
        rest = {term: value for term, value in gap.items() if loop not in term}
        if (distance := constant(rest)) is not None and (amount := constant(step)):
            return {(): abs(distance // amount) + 1}
        return rest or None

    def _phi_kind(self, phi: Value) -> str | None:
        loop = self.flow.loop_of.get(phi.block)
        if phi.opcode != "phi" or not loop or loop.header != phi.block:
            return None
        if phi in self.evolution.inductions:
            return "induction"
        for value in phi.operands:
            for _ in range(4):
                name = operation(value)
                if value.block not in loop.blocks or name not in ("add", "fadd", "fmuladd", "minmax", "logic"):
                    break
                if phi in (value.operands[2:3] if name == "fmuladd" else value.operands):
                    return "float_sum" if phi.kind == "float" else "int_sum"
                value = value.operands[2 if name == "fmuladd" else 0]
        return "recurrence"

    def _may_wrap(self, access: Access) -> bool:
        """Whether a varying 32-bit index is widened, which hides the subscript's form from LLVM."""
        pending = [access.instruction.operands[-1]]
        seen: set[Value] = set()
        while pending and len(seen) < 40:
            value = pending.pop()
            if value not in seen and value.block in self.flow.loop_of and value.opcode not in ("phi", "load"):
                seen.add(value)
                pending += value.operands
        return any(value.opcode in ("sext", "zext", "and", "trunc") for value in seen)

    def instruction(self, value: Value) -> Features:
        loop = self.flow.loop_of.get(value.block)
        access = self.accesses.get(value)
        typed = access.element if access else value
        found = {
            operation(value): 1.0,
            f"{typed.kind}{typed.bits}": 1.0,
            "constant_operand": any(operand.opcode == "constant" for operand in value.operands),
            self._phi_kind(value) or "": 1.0,
        }
        if loop:
            found["innermost"] = not loop.children
            found["conditional"] = value.block != loop.header and value.block not in loop.latches
        if access:
            found["may_wrap"] = self._may_wrap(access)
            for level, stride in enumerate(access.strides.values()):
                found[f"level{level}_{stride.name.lower()}"] = 1.0
        return found

    def _dependences(self, loop: Loop, inside: list[Access]) -> tuple[int, int]:
        """How many stores surely, and how many perhaps, meet an access of another iteration."""
        sure = perhaps = 0
        for store in (access for access in inside if access.is_store):
            gaps = [store.distance(other) for other in inside if other.base is store.base]
            step = self.evolution.stride(store.address, loop)
            if step == {} or (step and any(gap in (step, add({}, step, -1)) for gap in gaps)):
                sure += 1
            elif step is None or any(gaps):
                perhaps += 1
        return sure, perhaps

    def loops(self) -> list[Features]:
        own = {loop: self._loop(loop) for loop in self.flow.loops}
        for loop, found in own.items():
            leaves = [own[leaf] for leaf in own if not leaf.children and loop in leaf.nest[1:]]
            largest = max(leaves, key=lambda leaf: leaf["size"], default={})
            found.update({f"leaf_{name}": largest.get(name, 0.0) for name in _INHERITED})
        return list(own.values())

    def _loop(self, loop: Loop) -> Features:
        flow = self.flow
        body = [value for block in sorted(loop.blocks) for value in self.by_block[block]]
        inside = [self.accesses[value] for value in body if value in self.accesses]
        nested = [other for other in flow.loops if loop in other.nest]
        counts: Counter[str] = Counter(f"n_{operation(value)}" for value in body)
        counts.update(f"n_{self._phi_kind(value)}" for value in self.by_block[loop.header])
        for access in inside:
            way = "store" if access.is_store else "load"
            counts[f"data_{access.element.kind}{access.element.bits}"] += 1
            innermost = flow.loop_of[access.instruction.block]
            if innermost.children:
                counts["own_stores"] += access.is_store
                continue
            here, inner = access.strides[loop], access.strides[innermost]
            counts.update([f"here_{way}_{here.name.lower()}", f"inner_{way}_{inner.name.lower()}"])
            counts[f"{way}_{_KINDS[here]}_{_KINDS[inner]}"] += bool(loop.children)
        forks = [block for block in sorted(loop.blocks) if len(flow.successors[block]) > 1]
        tests = [self.by_block[block][-1].operands[0] for block in forks]
        counts["branches"] = len(forks) - len(nested)
        counts["data_branches"] = sum(
            test.opcode != "icmp"
            or any(self.evolution.stride(self.evolution.of(o), loop) is None for o in test.operands)
            for test in tests
            if test.block in loop.blocks
        )
        counts["carried"], counts["maybe_carried"] = self._dependences(loop, inside)
        steps = (self.evolution.stride(access.address, other) or {} for access in inside for other in access.strides)
        counts.update(
            children=len(loop.children),
            blocks=len(loop.blocks),
            size=len(body),
            exits=len(flow.exits(loop)),
            bases=len({access.base for access in inside}),
            stored_bases=len({access.base for access in inside if access.is_store}),
            narrow_index=sum(map(self._may_wrap, inside)),
            row_lengths=len({term for step in steps for term in step if term}),
            unknown_trip_inside=sum(self.trips[other] is None for other in nested),
            small_constant_inside=sum(0 < (constant(self.trips[other] or {}) or 0) <= 16 for other in nested),
        )
        found = {name: math.log1p(max(count, 0)) for name, count in counts.items()}
        found.update({"loop": 1.0, f"depth{min(len(loop.nest), 4)}": 1.0, f"height{min(loop.height, 4)}": 1.0})
        found["deepest"] = len(loop.nest) + loop.height - 1 == max(len(other.nest) for other in flow.loops)
        # A guess at whether clang vectorises the loop by itself, which a plan around it would undo.
        obstacles = ("children", "n_float_sum", "n_recurrence", "carried", "n_call", "n_switch", "n_div")
        scattered = (f"here_{way}_{stride}" for way in ("load", "store") for stride in ("long", "irregular"))
        if self.trips[loop] and not any(counts[name] for name in (*obstacles, *scattered)):
            widest = max((access.element.bits for access in inside), default=64)
            found.update(vectorisable=1.0, lanes=math.log2(128 / max(widest, 8)) / 2)
        return found | self._trip_features(loop)

    def _trip_features(self, loop: Loop) -> Features:
        trip = self.trips[loop]
        if trip is None:
            return {"trip_unknown": 1.0}
        if count := constant(trip):
            return {"trip_constant": 1.0, "trip_count": math.log2(min(count, 1 << 16)) / 8}
        regular = all(self.evolution.stride(trip, outer) == {} for outer in loop.nest)
        return {"trip_invariant" if regular else "trip_triangular": 1.0}
