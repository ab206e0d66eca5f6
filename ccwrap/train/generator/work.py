"""Estimates a kernel's memory exactly and its time roughly.

Times are nanoseconds at clang -O3 on a recent x86-64 core with 128-bit vectors. They only choose sizes.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from .builder import Array, Builder
from .formulas import evaluate
from .syntax import Access, Axis, Block, Line, Loop, Node, accesses, names_in, rewrite

_L2_BYTES = 1 << 20


@dataclass(frozen=True)
class Costs:
    """Nanoseconds for one event of each kind, fitted jointly to 1400 programs timed on an AMD EPYC."""

    scalar_operation: float = 0.081
    vector_byte: float = 0.0061
    division: float = 0.079
    root: float = 0.46
    call: float = 5.8
    scalar_clamp: float = 0.41
    branch: float = 0.11
    misprediction: float = 2.0
    cached_misprediction: float = 0.69
    unrolled_operation: float = 0.036
    chained_operation: float = 0.33
    chained_division: float = 7.7
    integer_chain: float = 0.4
    integer_vector_byte: float = 0.011
    set_conflict: float = 0.7
    page_conflict: float = 0.69
    far_stream_stride: float = 0.13
    loop_entry: float = 1.3
    real_chain: float = 0.6
    memory_chain: float = 0.96
    stall: float = 0.87
    streamed_byte: float = 0.0084
    near_stride: float = 0.2
    far_stride: float = 0.52
    conflict: float = 2.3
    gather: float = 0.017
    restored_byte: float = 0.02


@dataclass(frozen=True)
class _Counts:
    operations: int
    divisions: int
    roots: int
    calls: int
    guesses: float
    clamps: int


def _guesses(bare: str) -> float:
    """Counts the tests of random data in a statement whose array elements read `x`."""
    even = len(re.findall(r"\bx [<>] (?:0|0\.[05]f?|50?)(?![\d.])|r2 < |x < x", bare))
    skewed = len(re.findall(r"\bx [<>] (?:-?0\.9|90)|x [=!]= |v [<>] x", bare))
    return (even + skewed / 3) * (1 if "if (" in bare else 0.5)


@lru_cache(maxsize=4096)
def _count(text: str) -> _Counts:
    bare = rewrite(text, lambda _: "x")
    operators = r" (?:[-+*^&|<>?]|<<|>>|[=!]=)=? |(?i:min|max|abs|square|clamp)"
    return _Counts(
        operations=len(re.findall(operators, bare)) + 2 * len(re.findall(r"clamp| / \d+\b", bare)),
        divisions=len(re.findall(r" /=? (?!\d+\b(?!\.))", bare)) + 6 * len(re.findall(r" % \D", bare)),
        roots=bare.count("sqrt"),
        calls=len(re.findall(r"\b(?:exp|log|sin|cos|tanh)f?\(", bare)),
        guesses=_guesses(bare),
        clamps=bare.count("clamp"),
    )


def _own_lines(nodes: Sequence[Node], values: Mapping[str, float]) -> Iterator[tuple[Line, float]]:
    """Yields the statements outside any inner loop, each with how often it runs."""
    for node in nodes:
        if isinstance(node, Line):
            yield node, 1.0
        elif isinstance(node, Block):
            yield Line(node.header), 1.0
            runs = evaluate(node.runs, values)
            yield from ((line, share * runs) for line, share in _own_lines(node.body, values))


def _inner_loops(nodes: Sequence[Node], values: Mapping[str, float]) -> Iterator[tuple[Loop, float]]:
    for node in nodes:
        if isinstance(node, Loop):
            yield node, 1.0
        elif isinstance(node, Block):
            runs = evaluate(node.runs, values)
            yield from ((inner, share * runs) for inner, share in _inner_loops(node.body, values))


def _carries_scalar(lines: Sequence[str]) -> bool:
    """Whether the statements assign a variable that is declared outside them."""
    text = "\n".join(lines)
    assigned = re.findall(r"^([a-z]\w*) [-+*]?= ", text, re.MULTILINE)
    return any(not re.search(rf"[\w,] {name} = ", text) for name in assigned)


def _carries_element(used: Sequence[Access], var: str) -> bool:
    """Whether an iteration reads what the one before it stored."""
    return any(
        store.array == load.array and load.indices == tuple(near if i == var else i for i in store.indices)
        for store in used
        if store.store and var in store.indices
        for load in used
        for near in (f"{var} - 1", f"{var} - 2")
    )


class Work:
    """The estimates for one kernel at one size."""

    def __init__(self, builder: Builder, size: int, costs: Costs) -> None:
        self._b = builder
        self._costs = costs
        self._extents: dict[str, float] = {"size": size, **builder.constants}
        for extent in builder.extent_parameters:
            self._extents[extent.name] = evaluate(extent.value, self._extents)
        self.bytes = sum(self._bytes(array) * (1 + array.reset) for array in builder.arrays.values())
        tabled = filter(builder.has_table, builder.arrays.values())
        self.bytes += sum(8 * evaluate(array.shape[0], self._extents) for array in tabled)

    def _bytes(self, array: Array, first_dimension: int = 0) -> float:
        return array.element_size * math.prod(evaluate(e, self._extents) for e in array.shape[first_dimension:])

    def _memory(self, access: Access, var: str, trips: float, values: Mapping[str, float]) -> tuple[float, bool]:
        """The cache cost of an access in a loop over `var`, and whether it lets the loop vectorise."""
        array, costs = self._b.lookup(access.array), self._costs
        far = self._bytes(array) > _L2_BYTES / 2
        if not names_in(" ".join(access.indices)) <= values.keys():
            return costs.gather * (1 + far), False
        moving = [place for place, index in enumerate(access.indices) if var in names_in(index)]
        if not moving:
            return 0.0, not access.store or not array.scalar.real
        stride = self._bytes(array, moving[0] + 1)
        if stride < 64:
            dense = stride == array.scalar.size and "*" not in access.indices[-1]
            return far * costs.streamed_byte * array.element_size, dense
        # Rows a multiple of a large power of two apart compete for a few cache sets.
        span = trips * min(4096, max(64, int(stride) & -int(stride)))
        cost = costs.near_stride * (span > 32768) + costs.far_stride * (far and trips > 256)
        cost += costs.conflict * (span > _L2_BYTES) + costs.far_stream_stride * far
        if span > 32768:
            cost += costs.set_conflict * (stride % 512 == 0) + costs.page_conflict * (stride % 4096 == 0)
        return cost * (1 + access.store), False

    def _iteration(self, body: Sequence[Node], axis: Axis, trips: float, values: Mapping[str, float]) -> float:
        costs, var = self._costs, axis.var
        lines = list(_own_lines(body, values))
        inner = list(_inner_loops(body, values))
        used = list(dict.fromkeys(access for line, _ in lines for access in accesses(line.text)))
        scalars = [self._b.lookup(access.array).scalar for access in used]
        real = any(scalar.real for scalar in scalars)
        unrolled = axis.stop.isdigit() and trips <= 16
        memory = [self._memory(access, var, trips, values) for access in used]
        counts = [(_count(line.text), share) for line, share in lines]
        arithmetic = sum(c.operations * share for c, share in counts)
        divisions = sum(c.divisions * share for c, share in counts)

        chain = costs.stall * sum(line.latency * share for line, share in lines)
        fixed_store = any(a.store and var not in names_in(" ".join(a.indices)) for a in used)
        if _carries_element(used, var):
            chain += costs.memory_chain if real else costs.integer_chain
            chain += arithmetic * costs.chained_operation + divisions * costs.chained_division
        elif real and not unrolled and (fixed_store or _carries_scalar([line.text for line, _ in lines])):
            chain += costs.real_chain * min(1, 0.3 + trips / 100)

        # A running minimum or maximum compiles to a select.
        branches = sum(bool(re.match(r"(?:else )?(?:if|while) \((?!v [<>] [a-z])", line.text)) for line, _ in lines)
        guess = costs.misprediction if self.bytes > _L2_BYTES else costs.cached_misprediction
        stalls = branches * costs.branch
        stalls += sum(n * (c.roots * costs.root + c.calls * costs.call + c.guesses * guess) for c, n in counts)
        operations = 1 + len(used) + arithmetic
        # An integer store may change the extents in a struct, so the loop reloads them and stays scalar.
        reloads = self._b.style.sizes_in_memory and not real and any(access.store for access in used)
        serial = stalls + divisions * costs.division + sum(c.clamps * n for c, n in counts) * costs.scalar_clamp
        # SSE2 has no 64-bit integer comparison.
        wide = any(re.search(r"int64_t v = |_[iu]64\(", line.text) for line, _ in lines)
        if unrolled:
            own = operations * costs.unrolled_operation + serial
        elif inner or stalls or chain or reloads or wide or trips < 8 or not all(dense for _, dense in memory):
            own = operations * costs.scalar_operation + serial
        else:
            byte = costs.vector_byte if real else costs.integer_vector_byte
            width = max([3, *(scalar.size for scalar in scalars)])
            own = width * (operations * byte + divisions * costs.division / 16)
        # Neighbouring elements of one array share their cache misses.
        misses = {access.array: cost for access, (cost, _) in zip(used, memory, strict=True)}
        for node, _ in inner:
            # A very short inner loop leaves the walk through memory to this one.
            if not node.axis.trips and evaluate(node.axis.stop, values) <= 4:
                within = {**values, node.axis.var: 0}
                for access in (a for line, _ in _own_lines(node.body, within) for a in accesses(line.text)):
                    misses[access.array] = self._memory(access, var, trips, within)[0]
        return max(own, chain) + sum(misses.values()) + sum(n * self._loop(node, values) for node, n in inner)

    def _loop(self, node: Loop, values: Mapping[str, float]) -> float:
        axis = node.axis
        if axis.trips:
            middle = trips = evaluate(axis.trips, values)
        else:
            start, stop = evaluate(axis.start, values), evaluate(axis.stop, values)
            middle, trips = (start + stop) / 2, max(0, stop - start) / evaluate(axis.step, values)
        entry = 0 if axis.stop.isdigit() else self._costs.loop_entry
        return entry + trips * self._iteration(node.body, axis, trips, {**values, axis.var: middle})

    def nanoseconds(self, body: Sequence[Node]) -> float:
        """The time for one call, including the driver's restoring of its inputs."""
        restored = sum(self._bytes(array) for array in self._b.arrays.values() if array.reset)
        return 5 + restored * self._costs.restored_byte + self._iteration(body, Axis("", ""), 1, self._extents)
