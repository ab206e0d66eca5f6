"""Operations, memory traffic and output bytes of each layer, for inputs of one size.

A layer's traffic is all that it reads and writes, weights included. A cache serves it only if all the model's weights
fit too. An operator with no rule is timed, and counts as the operations that fit into that time at peak.
"""

from __future__ import annotations

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, helper, parser

from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.measure.roofline import Profile
from ccwrap.split import operations
from ccwrap.split.graph import reads, writes
from ccwrap.split.network import Network
from ccwrap.split.tensors import Array, Tensors

_TIMED, _LEAST = 0.05, 1e-7  # seconds


@dataclass(frozen=True)
class Layer:
    tensor: str  # its first output
    operator: str
    operations: int  # if it was measured, those that the measuring machine does in that time at its peak
    multiply_adds: int
    memory_bytes: int
    output_bytes: int
    measured_seconds: float | None = None  # for an operator without a rule


@dataclass(frozen=True)
class Costs:
    layers: tuple[Layer, ...]
    weight_bytes: int
    traffic: Mapping[int, tuple[int, int]]  # for each cut that is possible, the bytes sent and those that come back

    @functools.cached_property
    def traffic_columns(self) -> Array:
        """The cuts, the bytes sent and those that come back."""
        return np.array([(cut, *sizes) for cut, sizes in self.traffic.items()]).T.copy()

    def cumulative(self, profile: Profile, whole: float | None = None) -> Array:
        """By cut, the seconds of the layers before it. If the `whole` was timed, the roofline gives only the shares."""
        each = (profile.seconds(e.operations, e.memory_bytes, self.weight_bytes + e.memory_bytes) for e in self.layers)
        found = np.cumsum([0.0, *each])
        return found if whole is None else found * (whole / (found[-1] or 1))


def sample(network: Network, dimensions: Mapping[str, int]) -> Tensors:
    """Made-up inputs. A dimension without a name is called INPUT:AXIS."""
    found, draw, used = {}, np.random.default_rng(0), set()
    for name, each in network.inputs.items():
        if each.shape is None:
            raise UserError(f"the model does not give the shape of its input {name!r}; give an example with --input")
        shape = []
        for axis, size in enumerate(each.shape):
            if not isinstance(size, int):
                used.add(label := size or f"{name}:{axis}")
                if label not in dimensions:
                    raise UserError(f"the dimension {label!r} of the input {name!r} is unknown; give --dim {label}=N")
                size = dimensions[label]
            shape.append(size)
        is_real = each.element.startswith("float")
        try:
            found[name] = np.asarray(draw.random(shape) if is_real else np.ones(shape), each.element)
        except (MemoryError, ValueError):
            raise UserError(f"the input {name!r} does not fit into memory at the shape {shape}") from None
    for label in sorted(dimensions.keys() - used):
        raise UserError(unknown("dimension", label, used) if used else f"--dim {label}: the inputs have fixed shapes")
    return found


def fastest(work: Callable[[], object]) -> float:
    """The seconds of the fastest of at least two runs, the first of which warms up."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < _TIMED and len(times) < 100):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(network: Network, feeds: Tensors) -> float:
    """The whole model's seconds on this machine."""
    session = network.half(network.last, False)
    return fastest(lambda: network.run(session, feeds))


def _bytes(value: Any) -> int:
    return sum(map(_bytes, value)) if isinstance(value, list) else int(getattr(value, "nbytes", 0))


def _values(network: Network, feeds: Tensors, names: Iterable[str]) -> dict[str, Any]:
    if not (wanted := [name for name in names if name not in feeds]):
        return dict(feeds)
    return feeds | network.run(network.session(network.revealing(wanted), is_optimised=False), feeds)


def _enclosed(network: Network, number: int) -> tuple[list[str], list[str]]:
    """What to feed and fetch to time this layer: its own tensors, or if numpy lacks their type, the nearest cuts'."""
    graph, node = network.graph, network.graph.layers[number]
    given, made = [name for name in reads(node) if name in graph.born], writes(node)
    if all(each.can_travel or not each.is_tensor for each in network.types_of([*given, *made]).values()):
        return given, made
    before = max((cut for cut in network.cuts if cut <= number), default=0)
    after = min(cut for cut in network.cuts if cut > number)
    later = (*graph.crossing(after), *graph.outputs)
    return graph.crossing(before), [name for name in later if before < graph.born.get(name, 0) <= after]


def _measured(network: Network, feeds: Tensors, numbers: Sequence[int]) -> dict[int, float]:
    """Each layer's seconds in a session of its own, less those of a session that does nothing."""

    def seconds(given: Mapping[str, Array], made: Sequence[str]) -> float:
        session = network.session(network.between(given, made))
        return fastest(lambda: network.run(session, given))

    ends = {number: _enclosed(network, number) for number in numbers}
    values = _values(network, feeds, (name for given, _ in ends.values() for name in given))
    idle = _idle_seconds(network) if numbers else 0
    return {n: max(_LEAST, seconds({name: values[name] for name in a}, b) - idle) for n, (a, b) in ends.items()}


def _idle_seconds(network: Network) -> float:
    graph = parser.parse_graph("idle (float[1] x) => (float[1] y) { y = Neg (x) }")
    session = network.session(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]))
    given = {"x": np.zeros(1, np.float32)}
    return fastest(lambda: network.run(session, given))


def of(network: Network, feeds: Tensors, here: Callable[[], Profile]) -> Costs:
    """`here` gives this machine's profile. The model is run only for shapes that its file leaves open."""
    graph, types = network.graph, network.types
    shapes = {name: each.fixed for name, each in types.items() if each.is_tensor and each.fixed is not None}
    shapes |= network.shapes([name for name, each in types.items() if each.is_tensor and name not in shapes], feeds)
    sizes = {name: math.prod(shape) * types[name].bits // 8 for name, shape in shapes.items()}
    sizes |= {name: _bytes(value) for name, value in _values(network, feeds, types.keys() - shapes.keys()).items()}
    counts = [operations.count(operations.Call(node, shapes)) for node in graph.layers]
    measured = _measured(network, feeds, [number for number, count in enumerate(counts) if not count])

    def layer(node: NodeProto, count: tuple[int, int] | None, seconds: float | None) -> Layer:
        read, written = (sum(sizes[name] for name in names) for names in (reads(node), writes(node)))
        if count and node.op_type in operations.SELECTING:
            read += written - sizes[node.input[0]]
        traffic = 0 if count and node.op_type in operations.RENAMING else read + written
        done, products = count or (math.ceil((seconds or 0) * here().compute), 0)
        operator = f"{node.domain}.{node.op_type}".lstrip(".")
        return Layer(writes(node)[0], operator, done, products, traffic, written, seconds)

    def total(names: Iterable[str]) -> int:
        return sum(sizes[name] for name in names)

    return Costs(
        tuple(map(layer, graph.layers, counts, map(measured.get, itertools.count()))),
        total(graph.constants & sizes.keys()),
        {cut: (total(graph.crossing(cut)), total(graph.returned(cut))) for cut in network.cuts},
    )
