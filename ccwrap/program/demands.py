"""What a loop asks of the processor: footprints, operations per byte, chains of latency, and checks for overlap.

Trip counts that are not constants are given two nominal values, so these are a model's features and no more.
"""

from __future__ import annotations

import math
from collections import Counter

from ccwrap.program.accesses import Access, Stride
from ccwrap.program.evolution import constant
from ccwrap.program.features import Analysis, Features, operation
from ccwrap.program.flow import Loop
from ccwrap.program.values import Value

_NOMINAL_TRIPS = {"short": 32, "long": 1000}
_CYCLES = {
    "phi": 0, "sext": 0, "zext": 0, "trunc": 0, "address": 0, "load": 5, "mul": 3, "div": 14, "fadd": 3, "fmul": 3,
    "fmuladd": 6, "fcmp": 3, "convert": 4, "fdiv": 12, "sqrt": 16, "call": 30, "memory": 30,
}  # fmt: skip
_FLOATING = ("fadd", "fmul", "fmuladd", "fdiv", "sqrt", "fcmp")
_COUNTS = (
    "streams", "loaded_bases", "named_bases", "overlap_checks", "variable_stride", "conflicting_stride", "clamps",
    "saturations", "float_selects", "conditional_stores", "conditional_loads", "invariants", "loaded_bound",
    "chain", "chain_selects", "critical_path", "memory_chain",
)  # fmt: skip
_OWN = (
    *_COUNTS, "latency_bound", "floating_share", "own_share", "narrowest", "widest", "widest_arithmetic",
    *(f"share_{stride.name.lower()}" for stride in Stride),
    *(f"{name}_{size}" for name in ("footprint", "trip_footprint", "intensity", "work") for size in _NOMINAL_TRIPS),
)  # fmt: skip
DEMAND_NAMES = (*_OWN, *(f"leaf_{name}" for name in _OWN))


def _cycles(value: Value, operand: Value) -> int:
    name = operation(value)
    return _CYCLES["fadd"] if name == "fmuladd" and operand is value.operands[2] else _CYCLES.get(name, 1)


def _longest(body: list[Value], starts: list[Value]) -> dict[Value, int]:
    """For each value that depends on one of `starts` within an iteration, the cycles that it must wait."""
    ready = dict.fromkeys(starts, 0)
    for value in body:
        if value not in ready and (waits := [ready[o] + _cycles(value, o) for o in value.operands if o in ready]):
            ready[value] = max(waits)
    return ready


class Demands:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.flow = analysis, analysis.flow
        self.own: dict[Loop, list[Value]] = {loop: [] for loop in self.flow.loops}
        for block in self.flow.order:
            if loop := self.flow.loop_of.get(block):
                self.own[loop] += analysis.by_block[block]
        # Accesses that differ by a constant walk the same lines of cache.
        self.streams: dict[Loop, dict[object, Access]] = {loop: {} for loop in self.flow.loops}
        for access in analysis.accesses.values():
            stream = frozenset(item for item in access.address.items() if item[0])
            self.streams[self.flow.loop_of[access.instruction.block]].setdefault(stream, access)

    def loops(self) -> list[Features]:
        found = {loop: self._loop(loop) for loop in self.flow.loops}
        for loop, features in found.items():
            leaves = [leaf for leaf in found if not leaf.children and loop in leaf.nest[1:]]
            if largest := max(leaves, key=lambda leaf: len(self.own[leaf]), default=None):
                features.update({f"leaf_{name}": found[largest].get(name, 0.0) for name in _OWN})
        return list(found.values())

    def _trips(self, loop: Loop, nominal: int) -> int:
        return min(constant(self.analysis.trips[loop] or {}) or nominal, 1 << 20)

    def _volumes(self, loop: Loop, nested: list[Loop], nominal: int) -> dict[str, float]:
        """Bytes touched by the loop and by one of its iterations, its instructions, and their ratio."""
        work = whole = once = 1.0
        for inner in nested:
            levels = inner.nest[: inner.nest.index(loop) + 1]
            work += len(self.own[inner]) * math.prod(self._trips(level, nominal) for level in levels)
            for access in self.streams[inner].values():
                spans = [self._trips(level, nominal) if access.strides[level] else 1 for level in levels]
                size = max(access.element.bits // 8, 1)
                whole += size * math.prod(spans)
                once += size * math.prod(spans[:-1])
        figures = {"footprint": whole, "trip_footprint": once, "work": work, "intensity": work / whole}
        return {name: math.log2(figure) / 16 for name, figure in figures.items()}

    def _chains(self, loop: Loop) -> dict[str, int]:
        body, evolution = self.own[loop], self.analysis.evolution
        carried = [v for v in body if v.opcode == "phi" and v.block == loop.header and v not in evolution.inductions]
        ready = _longest(body, carried)
        accesses = [self.analysis.accesses[value] for value in body if value in self.analysis.accesses]
        updated = {a.instruction.operands[-1] for a in accesses if a.is_store and not a.strides[loop]}
        loaded = _longest(body, [value for value in body if value.opcode == "load"])
        return {
            "chain": max((ready.get(operand, 0) for phi in carried for operand in phi.operands), default=0),
            "chain_selects": sum(operation(value) in ("select", "minmax", "intrinsic") for value in ready),
            "memory_chain": sum(not a.is_store and a.instruction.operands[0] in updated for a in accesses),
            "critical_path": max(loaded.values(), default=0),
        }

    def _memory(self, loop: Loop, inside: list[Access]) -> dict[str, int]:
        evolution = self.analysis.evolution
        bases = {access.base for access in inside if access.base}
        unnamed = [base for base in bases if base.opcode not in ("global", "alloca")]
        steps = [evolution.stride(access.address, loop) for access in inside]
        always = {block for each in self.flow.loops for block in (each.header, *each.latches)}
        guarded = [access.is_store for access in inside if access.instruction.block not in always]
        exits = (self.analysis.by_block[block][-1] for block in self.flow.exits(loop))
        bounds = [bound for branch in exits for test in branch.operands[:1] for bound in test.operands]
        return {
            "loaded_bases": sum(base.block in loop.blocks for base in bases),
            "named_bases": len(bases) - len(unnamed),
            "overlap_checks": len({access.base for access in inside if access.is_store}) * max(len(unnamed) - 1, 0),
            "variable_stride": sum(step is not None and constant(step) is None for step in steps),
            "conflicting_stride": sum(bool(step) and (constant(step or {}) or 1) % 512 == 0 for step in steps),
            "conditional_stores": sum(guarded),
            "conditional_loads": len(guarded) - sum(guarded),
            "loaded_bound": sum(evolution.stride(evolution.of(bound), loop) is None for bound in bounds),
        }

    def _loop(self, loop: Loop) -> Features:
        nested = [other for other in self.flow.loops if loop in other.nest]
        body = [value for other in nested for value in self.own[other]]
        inside = [self.analysis.accesses[value] for value in body if value in self.analysis.accesses]
        operations = [operation(value) for value in body]
        counts = self._chains(loop) | self._memory(loop, inside)
        counts.update(
            streams=sum(len(self.streams[other]) for other in nested),
            clamps=sum(
                n == "minmax" and v.operands[1].opcode == "constant" for n, v in zip(operations, body, strict=True)
            ),
            saturations=sum(".sat." in value.text for value in body),
            float_selects=sum(value.opcode == "select" and value.kind == "float" for value in body),
            invariants=len({o for v in body for o in v.operands if o.block not in loop.blocks and o.number is None}),
        )
        found = {name: math.log1p(count) / 2 for name, count in counts.items()}
        bits = [max(access.element.bits, 8) for access in inside] or [64]
        computed = [max(v.bits, 8) for v in body if any(o.opcode == "load" or "ext" in o.opcode for o in v.operands)]
        found.update(
            latency_bound=math.log1p(4 * counts["chain"] / len(self.own[loop])),  # at four instructions a cycle
            floating_share=sum(name in _FLOATING for name in operations) / len(body),
            own_share=len(self.own[loop]) / len(body),
            narrowest=math.log2(64 / min(bits)) / 2,
            widest=math.log2(64 / max(bits)) / 2,
            widest_arithmetic=math.log2(64 / max(computed, default=64)) / 2,
        )
        for stride, count in Counter(access.strides[loop] for access in inside).items():
            found[f"share_{stride.name.lower()}"] = count / len(inside)
        for size, nominal in _NOMINAL_TRIPS.items():
            found.update({f"{name}_{size}": figure for name, figure in self._volumes(loop, nested, nominal).items()})
        return found
