"""One function's loop parameters as a grid, with the register and cache constraints on it.

The values that a jammed or interleaved body carries must fit the target's registers. A tile's elements must fit this
machine's second-level cache.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ccwrap.core.plan import COUNTS, WHOLE_FUNCTION, FunctionPlan, Hint, Jam, Tiling
from ccwrap.measure import machine
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function
from ccwrap.search.problem import Grid, Point
from ccwrap.speed import legality

_VALUES: dict[str, tuple[Any, ...]] = {
    "jam": (0, 2, 4, 8, 16, 32),
    "vector": (False, True),
    "unroll": (None, 1, 2, 3, 4, 8, 16),
    "interleave": (None, 1, 2, 4, 8),
    "width": (None, 1, 2, 4, 8, 16, 32),
    "tile": (0, 8, 16, 32, 64, 128, 256),
    "inner tile": (8, 16, 32, 64, 128, 256, 1024),
    "strip": (1, 4, 8, 16, 32),
    "pad": (0, 1, 2, 4, 8, 16, 32, 64),
    "clone": ("", "avx2"),
    "reassociate": (False, True),
    "align": (0, 32, 64),
    "align_loops": (0, 32, 64),
    "conditions": ("branch", "", "select"),
    "counts": ("", *COUNTS),
    **dict.fromkeys(("convert", "search", "extremes", "pack", "fixed_point"), (False, True)),
}
SWITCHES = WHOLE_FUNCTION
_ACCESS = re.compile(r"(?:= load|  store) (?:volatile )?(double|float|ptr|i\d+)\b")
_BITS = {"double": 64, "float": 32, "ptr": 64}


@cache
def cache_bytes() -> int:
    """Of this machine's second level, which is the one that tiles are cut for."""
    return 1024 * (sizes[1] if (sizes := machine.caches()) else 256)


class _Body:
    """What one iteration of the innermost loops in a nest keeps in registers."""

    def __init__(self, function: Function, nest: Loop) -> None:
        flow = function.flow
        inner = [loop for loop in flow.loops if not loop.children and nest in loop.nest]
        # One of a header's phis is the counter, which copies of the body share.
        self.carried = max(1, max(flow.blocks[loop.header].count(" = phi ") for loop in inner) - 1)
        types = [_ACCESS.findall("".join(flow.blocks[block] for block in loop.blocks)) for loop in inner]
        self.accesses = max(1, *map(len, types))
        self.bits = min((_BITS.get(name) or int(name[1:]) for names in types for name in names), default=32)


def related(function: Function, one: int, other: int) -> bool:
    loops = function.flow.loops
    return loops[one] in loops[other].nest or loops[other] in loops[one].nest


def combined(function: Function, base: FunctionPlan, change: FunctionPlan) -> FunctionPlan:
    """`base` with `change` on top. A nest takes one jam or tiling, so the change's displaces the base's."""
    taken = [*change.jams, *change.nests]
    jams = {n: jam for n, jam in base.jams.items() if not any(related(function, n, other) for other in taken)}
    nests = [nest.number for nest in function.flow.nests(base.nests)] if base.tiling else []
    nests = sorted({*(n for n in nests if not any(related(function, n, other) for other in taken)), *change.nests})
    return replace(
        base,
        clone=(change.clone or base.clone) and "avx2",  # so that a change shows on a machine without AVX2 too
        tiling=(change.tiling or base.tiling) if nests else None,
        nests=tuple(nests),
        jams={**jams, **change.jams},
        loops={**base.loops, **change.loops},
        **{key: getattr(change, key) for key in (*SWITCHES, "passes") if getattr(change, key) and key != "clone"},
    )


class Space:
    """Only what is known to apply gets a dimension: `jammed`, `hinted` and `tiled` are loop numbers."""

    def __init__(
        self,
        function: Function,
        jammed: Sequence[int],
        hinted: Sequence[int],
        tiled: Sequence[int],
        switches: Collection[str],
    ) -> None:
        self.function, self.jammed, self.hinted, self.tiled = function, jammed, hinted, tiled
        self.knobs = [(name, loop) for loop in jammed for name in ("jam", "vector")]
        self.knobs += [(name, loop) for loop in hinted for name in ("unroll", "interleave", "width")]
        self.knobs += [(name, -1) for name in ("tile", "inner tile", "strip") if tiled]
        self.knobs += [(name, -1) for name in SWITCHES if name in switches]
        self.grid = Grid(tuple(len(_VALUES[name]) for name, _ in self.knobs), self._violation)
        self._bodies = {n: _Body(function, function.flow.loops[n]) for n in (*jammed, *hinted, *tiled)}

    def plan(self, point: Point) -> FunctionPlan:
        given = {knob: _VALUES[knob[0]][index] for knob, index in zip(self.knobs, point, strict=True)}
        hints = {n: Hint(given["unroll", n], given["interleave", n], given["width", n]) for n in self.hinted}
        switches = {name: given[name, -1] for name in SWITCHES if (name, -1) in given}
        plan = FunctionPlan(loops={n: hint for n, hint in hints.items() if hint != Hint()}, **switches)
        if given.get(("tile", -1)):
            sizes = given["tile", -1], given["inner tile", -1]
            plan = replace(plan, tiling=Tiling(sizes, given["strip", -1]), nests=tuple(sorted(self.tiled)))
        for loop in reversed(self.jammed):  # in one nest, the first wins
            if given["jam", loop]:
                jam = Jam(given["jam", loop], given["vector", loop])
                plan = combined(self.function, plan, FunctionPlan(jams={loop: jam}))
        return plan

    def point(self, plan: FunctionPlan) -> Point:
        """The nearest."""
        given: dict[tuple[str, int], Any] = {(name, -1): getattr(plan, name) for name in SWITCHES}
        given["clone", -1] = plan.clone and "avx2"
        for loop, jam in plan.jams.items():
            given |= {("jam", loop): jam.factor, ("vector", loop): jam.vector}
        for loop, hint in plan.loops.items():
            given |= {(name, loop): value for name, value in hint.to_data().items()}
        if tiling := plan.tiling:
            given |= {("tile", -1): tiling.sizes[0], ("inner tile", -1): tiling.sizes[-1], ("strip", -1): tiling.strip}

        def index(knob: tuple[str, int]) -> int:
            values, value = _VALUES[knob[0]], given.get(knob)
            if value in values or not value:
                return values.index(value) if value in values else 0
            return min(range(1, len(values)), key=lambda i: abs(values[i] - value))

        return tuple(map(index, self.knobs))

    def _violation(self, point: Point) -> float:
        plan, features = self.plan(point), self.function.features
        registers = 32 if "avx512f" in features else self.function.module.target.vector_registers
        register_bits = 256 if plan.clone or "avx2" in features else 128

        def vectors(lanes: int, body: _Body) -> int:
            return math.ceil(lanes * body.bits / register_bits)

        loads = [0.0]  # each a demand over its capacity
        for loop, jam in plan.jams.items():
            body = self._bodies[loop]
            loads.append(body.carried * (vectors(jam.factor, body) if jam.vector else jam.factor) / registers)
        for loop, hint in plan.loops.items():
            body = self._bodies[loop]
            copies = (hint.interleave or 1) * vectors(hint.width or 1, body)
            if copies > 1:
                loads.append(body.carried * copies / registers)
            # Unrolled copies run in turn, so only a part of what they load is live at once.
            if (hint.unroll or 1) > 2:
                loads.append((hint.unroll or 1) * copies * body.accesses / (4 * registers))
        if plan.tiling:
            elements = plan.tiling.sizes[0] * plan.tiling.sizes[-1]
            loads += [
                elements * self._bodies[n].accesses * self._bodies[n].bits / 8 / cache_bytes() for n in plan.nests
            ]
        if max(loads) > 1:
            return 1 - 1 / max(loads)
        return 0.5 if self.function.flow.loops and legality.plan_refusal(self.function, plan) else 0
