"""An ONNX file as a sequence of layers. Cut N lies after the first N of them."""

from __future__ import annotations

import graphlib
import heapq
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto

from ccwrap.core.errors import UserError
from ccwrap.split import weights

_RANDOM = ("Random", "Bernoulli", "Multinomial")
# For each operator, the first of the inputs whose values decide the shape of its output.
_SIZING = dict.fromkeys("ConstantOfShape NonMaxSuppression NonZero Range Unique".split(), 0)
_SIZING |= dict.fromkeys("Compress Expand Pad Reshape Resize Slice Split Tile TopK".split(), 1)


def _subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _stored(graph: GraphProto) -> set[str]:
    return {each.name for each in graph.initializer} | {each.values.name for each in graph.sparse_initializer}


def reads(node: NodeProto) -> list[str]:
    """Its inputs, and what the bodies of an If, a Loop or a Scan take from outside."""
    found = list(node.input)
    for body in _subgraphs(node):
        own = _stored(body) | {each.name for each in body.input} | {name for each in body.node for name in each.output}
        used = [*(name for each in body.node for name in reads(each)), *(each.name for each in body.output)]
        found += [name for name in used if name not in own]
    return list(dict.fromkeys(filter(None, found)))


def writes(node: NodeProto) -> list[str]:
    return list(filter(None, node.output))


def _is_random(node: NodeProto, model: ModelProto) -> bool:
    """A Dropout's third input switches training on."""
    called = (each for each in model.functions if (each.domain, each.name) == (node.domain, node.op_type))
    inner = [*(each for body in _subgraphs(node) for each in body.node), *(each for f in called for each in f.node)]
    is_training = node.op_type == "Dropout" and any(node.input[2:])
    return is_training or node.op_type.startswith(_RANDOM) or any(_is_random(each, model) for each in inner)


def _in_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """The file's own order, where that is one in which they can run."""
    makers = {name: number for number, node in enumerate(nodes) for name in writes(node)}
    needs = {number: [makers[name] for name in reads(node) if name in makers] for number, node in enumerate(nodes)}
    sorter, ready, found = graphlib.TopologicalSorter(needs), list[int](), []
    sorter.prepare()
    while sorter.is_active():
        for number in sorter.get_ready():
            heapq.heappush(ready, number)
        sorter.done(number := heapq.heappop(ready))
        found.append(nodes[number])
    return found


class Graph:
    """What depends on no input, such as a transposed weight, is no layer. Each part that needs it gets a copy."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        try:
            self.model, self.weights, self.hash = weights.load(self.path)
            self._nodes = _in_order(self.model.graph.node)
            random = {id(node) for node in self._nodes if _is_random(node, self.model)}
        except OSError as error:
            raise UserError(f"{error.filename or path}: {error.strerror or error}") from None
        except Exception as error:
            raise UserError(f"{path} is damaged, or no ONNX model: {error}") from None
        self.constants = _stored(self.model.graph)
        self.inputs = {each.name: each for each in self.model.graph.input if each.name not in self.constants}
        self.outputs = list(dict.fromkeys(each.name for each in self.model.graph.output))
        self.layers: list[NodeProto] = []
        for node in self._nodes:
            if self.constants.issuperset(reads(node)) and id(node) not in random:
                self.constants.update(writes(node))
            else:
                self.layers.append(node)
        needed = {id(node) for node in self._behind(self.outputs, ())[0]}
        self.layers = [node for node in self.layers if id(node) in needed]
        # The first cut at which each tensor exists, and the last at which it is still to be read.
        self.born = dict.fromkeys(self.inputs, 0)
        self.born |= {name: cut for cut, node in enumerate(self.layers, 1) for name in writes(node)}
        needed_at = {name: cut for cut, node in enumerate(self.layers) for name in reads(node) if name in self.born}
        self._crossing: list[list[str]] = [[] for _ in range(len(self.layers) + 1)]
        for name, last in needed_at.items():
            for names in self._crossing[self.born[name] : last + 1]:
                names.append(name)

    def crossing(self, cut: int) -> list[str]:
        return list(self._crossing[cut])

    def returned(self, cut: int) -> list[str]:
        """The outputs that are made after the cut."""
        return [name for name in self.outputs if self.born.get(name, 0) > cut]

    def sized_by_values(self) -> str | None:
        """The first tensor whose shape depends on what the inputs hold, and not only on their shapes."""
        valued = set(self.inputs)
        for node in self.layers:
            if node.op_type in _SIZING and valued.intersection(node.input[_SIZING[node.op_type] :]):
                return writes(node)[0]
            if node.op_type not in ("Shape", "Size") and valued.intersection(reads(node)):
                valued.update(writes(node))
        return None

    def _behind(self, outputs: Collection[str], given: Collection[str]) -> tuple[list[NodeProto], set[str]]:
        wanted, found = set(outputs).difference(given), []
        for node in reversed(self._nodes):
            if wanted.intersection(node.output):
                found.append(node)
                wanted |= set(reads(node)).difference(given)
        return found[::-1], wanted

    def part(self, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]) -> ModelProto:
        """The model that makes `outputs` from `inputs`."""
        nodes, wanted = self._behind([each.name for each in outputs], {each.name for each in inputs})
        whole, part = self.model.graph, ModelProto(ir_version=max(4, self.model.ir_version), producer_name="ccwrap")
        part.opset_import.extend(self.model.opset_import)
        part.functions.extend(self.model.functions)
        part.graph.name = whole.name or "part"
        part.graph.node.extend(nodes)
        part.graph.input.extend(inputs)
        part.graph.output.extend(outputs)
        part.graph.initializer.extend(each for each in whole.initializer if each.name in wanted)
        part.graph.sparse_initializer.extend(each for each in whole.sparse_initializer if each.values.name in wanted)
        return part
