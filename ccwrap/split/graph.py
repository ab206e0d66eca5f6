"""An ONNX file as a sequence of layers. Cut N lies after the first N of them."""

from __future__ import annotations

import graphlib
import hashlib
import heapq
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto

from ccwrap.core.errors import UserError

_RANDOM = ("Random", "Bernoulli", "Multinomial")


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


def _tensors(message: Any) -> Iterator[TensorProto]:
    """All that it holds, however deep: in a body, an attribute, a function or a sparse tensor."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(each)


def _take_in(tensor: TensorProto, folder: Path) -> None:
    """ONNX's own reader refuses a link, which is how caches of models keep their files."""
    place = {each.key: each.value for each in tensor.external_data}
    if (name := Path(place["location"])).is_absolute() or ".." in name.parts:
        raise ValueError(f"its weights in {name} lie outside its folder")
    with open(folder / name, "rb") as file:
        file.seek(int(place.get("offset", 0)))
        tensor.raw_data = file.read(int(place.get("length", -1)))
    if len(tensor.raw_data) < int(place.get("length", 0)):
        raise ValueError(f"{name} is too short for the weights {tensor.name!r}")
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")


def _load(path: Path) -> tuple[ModelProto, str]:
    """And a hash of the file, with the weights that it keeps in other files."""
    content = path.read_bytes()
    model, state = onnx.load_model_from_string(content), hashlib.sha256(content)
    if not model.graph.output:
        raise ValueError("it has no graph")
    for tensor in _tensors(model):
        if tensor.data_location == TensorProto.EXTERNAL:
            _take_in(tensor, path.parent)
            state.update(tensor.raw_data)
    if model.ByteSize() >= 1 << 31:
        raise ValueError("with its weights it is over 2 GiB")
    return model, state.hexdigest()


class Graph:
    """What depends on no input, such as a transposed weight, is no layer. Each part that needs it gets a copy."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        try:
            self.model, self.hash = _load(self.path)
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
        self._needed = {name: cut for cut, node in enumerate(self.layers) for name in reads(node) if name in self.born}

    def crossing(self, cut: int) -> list[str]:
        return [name for name, last in self._needed.items() if self.born[name] <= cut <= last]

    def returned(self, cut: int) -> list[str]:
        """The outputs that are made after the cut."""
        return [name for name in self.outputs if self.born.get(name, 0) > cut]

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
