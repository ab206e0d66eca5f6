"""A kernel's IR graph, and what one work-item of a launch does, counted by kind."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np

from ccwrap.opencl.kernel import Kernel
from ccwrap.opencl.trace import Trace
from ccwrap.opencl.work import Work
from ccwrap.program import graph
from ccwrap.program.flow import Loop
from ccwrap.program.syntax.tokens import call_class
from ccwrap.program.values import Value
from ccwrap.program.views import View, Views

_USUAL_TRIPS = 12
_KINDS = {
    "real": "fadd fsub fmul fneg fmuladd fma mad fcmp sitofp uitofp fptosi fptoui fpext fptrunc",
    "division": "fdiv frem sdiv udiv srem urem sqrt rsqrt length distance normalize recip divide",
    "branch": "br switch",
    "barrier": "barrier work_group_barrier",
    "free": "phi sext zext trunc freeze bitcast ret alloca lifetime assume getelementptr",
    "load": "load vload2 vload3 vload4 vload8 vload16",
    "store": "store vstore2 vstore3 vstore4 vstore8 vstore16",
}
_KIND = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_OPERATIONS = {"free": 0, "division": 6, "costly": 40, "atomic": 20, "barrier": 4}  # that each counts as; else one
_STEPS = ("still", "unit", "short", "long", "irregular")
_MARKS = (
    *(*_KINDS, "integer", "costly", "builtin", "atomic"),
    *("varies0", "varies1", "diverges0", "diverges1", "looped", "carried", "vector", "double", "narrow"),
    *("local", "private", "conflicts"),
    *(f"{along}_{step}" for along in ("item0", "item1", "trip") for step in _STEPS),
)
_OF_LOOP = ("trips", "size", "depth", "leaves0", "leaves1", "is_unknown", "is_constant", "has_break", "has_barrier")
NODE_NAMES = ("count", *_MARKS, *_OF_LOOP)
KERNEL_NAMES = (
    "operations",
    "instructions",
    "loops",
    "waits",
    "guesses",
    *_OF_LOOP,
    *_MARKS,
    *(f"{m}_share" for m in _MARKS),
)
_VECTOR = re.compile(r"<(\d+) x (\w+)>")
_BYTES = {"i8": 1, "i16": 2, "half": 2, "i64": 8, "double": 8}


def _kind(value: Value, name: str) -> str:
    name = name.removeprefix("native_").removeprefix("half_")
    if name in _KIND or name.startswith(("get_", "atom")):
        return _KIND.get(name, "atomic" if name[0] == "a" else "free")
    if call_class(name) in ("exponential", "trigonometric", "special", "remainder"):
        return "costly"
    return "builtin" if value.opcode == "call" and not value.callee.startswith("llvm.") else "integer"


def _shape(value: Value) -> tuple[int, int]:
    """The lanes of what it makes or stores, and the bytes of each."""
    if found := _VECTOR.search(value.text):
        return int(found[1]), _BYTES.get(found[2], 4)
    return 1, max(1, (value.operands[0] if value.opcode == "store" else value).bits // 8)


def _step(distance: int | None, size: int, may_move: bool) -> str:
    if distance is None or not distance:
        return "still" if not may_move else "irregular" if distance is None else "short"
    return "unit" if abs(distance) == size else "short" if abs(distance) < 64 else "long"


class Counts:
    """`operations` and `traffic` are one item's, for a roofline. `scattered` is the traffic that neighbours spread."""

    def __init__(self, kernel: Kernel, work: Work) -> None:
        self.kernel, self._trace = kernel, (trace := Trace(kernel, work))
        self._guesses = not kernel.integers <= work.arguments.keys()
        self._varying = [trace.varying(dimension) for dimension in (0, 1)]
        self._kinds = {value: _kind(value, name) for value, name in trace.names.items()}
        self._loops = {loop: self._of_loop(loop) for loop in trace.flow.loops}
        self._marks = {value: self._marked(value) for value in trace.instructions}
        self._totals, self.operations, self.traffic, self.scattered = dict.fromkeys(_MARKS, 0.0), 1.0, 1.0, 0.0
        for value, marks in self._marks.items():
            count, (lanes, size), kind = self._count(value.block), _shape(value), self._kinds[value]
            self.operations += count * lanes * _OPERATIONS.get(kind, 1)
            if kind in ("load", "store") and marks.isdisjoint(("local", "private", "item0_still")):
                self.traffic += count * lanes * size
                self.scattered += count * lanes * size * (not marks.isdisjoint(("item0_long", "item0_irregular")))
            for mark in marks if kind != "free" else marks & {"carried"}:
                self._totals[mark] += count

    def _count(self, block: int) -> float:
        loop = self._trace.flow.loop_of.get(block)
        return min(1e12, math.prod(2 ** (4 * self._loops[each]["trips"]) for each in loop.nest)) if loop else 1

    def _of_loop(self, loop: Loop) -> dict[str, float]:
        trace, tests = self._trace, list(self._trace.tests(loop))
        known = [trips for test in tests if (trips := trace.trips(loop, test))]
        inside = [value for value in trace.instructions if value.block in loop.blocks]
        has_break = 0 < len(known) < len(tests)
        return {
            "trips": math.log2(min(max(1, min(known, default=_USUAL_TRIPS) / (1 + has_break)), 2**30)) / 4,
            "size": math.log2(len(inside)) / 4,
            "depth": min(len(loop.nest), 3) / 2,
            **{f"leaves{d}": not self._varying[d].isdisjoint(tests) for d in (0, 1)},
            "is_unknown": not known,
            "is_constant": any(side.number for test in tests for side in test.operands),
            "has_break": has_break,
            "has_barrier": any(self._kinds[value] == "barrier" for value in inside),
        }

    def _marked(self, value: Value) -> set[str]:
        trace, (lanes, size), kind = self._trace, _shape(value), self._kinds[value]
        loop, is_access = trace.flow.loop_of.get(value.block), value.opcode in ("load", "store")
        facts = {
            kind: True,
            **{f"varies{d}": value in self._varying[d] for d in (0, 1)},
            **{f"diverges{d}": kind == "branch" and value in self._varying[d] for d in (0, 1)},
            "looped": bool(loop),
            "carried": value.opcode == "phi" and value.kind != "int" and bool(loop and loop.header == value.block),
            "vector": lanes > 1,
            "double": "double" in value.text,
            "narrow": is_access and size < 4,
            "local": is_access and "addrspace(3)" in value.text,
            "private": is_access and "addrspace" not in value.text,
        }
        if is_access:
            address = value.operands[-1]
            for d in 0, 1:
                distance = trace.step(address, trace.beside[d])
                facts[f"item{d}_{_step(distance, lanes * size, address in self._varying[d])}"] = True
            if loop:
                distance = trace.step(address, trace.turn(loop, 1))
                facts[f"trip_{_step(distance, lanes * size, address.block in loop.blocks)}"] = True
                facts["conflicts"] = bool(distance and distance % 1024 == 0)
        return {name for name, holds in facts.items() if holds}

    def _ir(self) -> View:
        """Node 0 is the kernel, and a node for each loop follows."""
        trace, flow = self._trace, self._trace.flow
        rows: list[Mapping[str, float]] = [{}, *self._loops.values()]
        node = {value: len(rows) + number for number, value in enumerate(trace.instructions)}
        rows += [dict.fromkeys(self._marks[v], 1) | {"count": math.log2(self._count(v.block)) / 8} for v in node]
        first, last = (
            {value.block: node[value] for value in reversed(node)},
            {value.block: node[value] for value in node},
        )
        pairs = {
            "next": [(node[a], node[b]) for a, b in pairwise(node) if a.block == b.block],
            "data": [(node[operand], node[value]) for value in node for operand in value.operands if operand in node],
            "control": [(last[block], first[later]) for block in flow.order for later in flow.successors[block]],
            "member": [(node[v], 1 + flow.loop_of[v.block].number if v.block in flow.loop_of else 0) for v in node],
            "nested": [(1 + loop.number, 1 + loop.parent.number if loop.parent else 0) for loop in flow.loops],
        }
        tokens = [f"{trace.names[v] if v.opcode != 'call' else self._kinds[v]}:{v.kind}" for v in node]
        return View(
            ["kernel", *["loop"] * len(flow.loops), *tokens],
            np.array([[row.get(name, 0) for name in NODE_NAMES] for row in rows], np.float32),
            graph.edges(pairs),
            np.zeros(1, np.int64),
            np.array([(0, number) for number in range(len(rows))], np.int64),
        )

    @cached_property
    def views(self) -> Views:
        """The kernel takes the place of a function's one loop."""
        flow, heat = self._trace.flow, Counter[Loop]()
        for value in self._marks:
            if loop := flow.loop_of.get(value.block):
                heat[loop] += round(self._count(value.block))
        total = 1 + sum(self._count(value.block) for value, kind in self._kinds.items() if kind != "free")
        found = {
            "operations": math.log2(self.operations) / 8,
            "instructions": math.log2(len(self._marks)) / 6,
            "loops": min(len(flow.loops), 4) / 2,
            "guesses": self._guesses,
            "waits": self._totals["barrier"] > 0,
            **(self._loops[heat.most_common(1)[0][0]] if heat else {}),
            **{mark: math.log2(1 + count) / 8 for mark, count in self._totals.items()},
            **{f"{mark}_share": math.sqrt(count / total) for mark, count in self._totals.items()},
        }
        row = np.array([[found.get(name, 0) for name in KERNEL_NAMES]], np.float32)
        return Views(row, [-1], 0, {"ir": self._ir(), "ast": self.kernel.tree})
