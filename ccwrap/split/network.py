"""A model with the type of each tensor: where it can be cut, its two halves, and running them."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import ModelProto, TensorProto, TypeProto, ValueInfoProto, helper

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.split import tensors
from ccwrap.split.graph import Graph, reads, writes
from ccwrap.split.tensors import Array, Tensors, Type

_INTEGERS = (f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
_ELEMENTS = {"float": "float32", "double": "float64"} | {name: name for name in ("float16", "bool", *_INTEGERS)}
_FREE_SIZES = (1, 32)  # tried in turn for the dimensions that the inputs leave open
_KEPT_HALVES = 6  # each holds a copy of its weights
Given = Array | Mapping[str, Array]


def _type(value: Any, declared: ValueInfoProto | None) -> Type:
    """onnxruntime knows every operator's types, but tells no scalar from a tensor of unknown rank."""
    element = _ELEMENTS.get(value.type.removeprefix("tensor(").removesuffix(")"), value.type)
    is_scalar = declared and declared.type.tensor_type.HasField("shape") and not declared.type.tensor_type.shape.dim
    return Type(element, tuple(value.shape) if value.shape or is_scalar else None)


def _container(text: str) -> TypeProto:
    """From a name such as `seq(map(int64,tensor(float)))`."""
    kind, _, inner = text.removesuffix(")").partition("(")
    if kind == "map":
        key, _, value = inner.partition(",")
        return helper.make_map_type_proto(TensorProto.DataType.Value(key.upper()), _container(value))
    if kind in ("seq", "optional"):
        return (helper.make_sequence_type_proto if kind == "seq" else helper.make_optional_type_proto)(
            _container(inner)
        )
    return helper.make_tensor_type_proto(TensorProto.DataType.Value((inner or kind).upper()), None)


class Network:
    def __init__(self, path: str | os.PathLike[str], threads: int = 0) -> None:
        self.graph, self.threads = Graph(path), threads
        self._weights = {name: onnxruntime.OrtValue.ortvalue_from_numpy(v) for name, v in self.graph.weights.items()}
        self.last = len(self.graph.layers)  # the cut that leaves all on the device
        used = (name for layer in self.graph.layers for name in reads(layer))
        model = self.revealing([*self.graph.born, *self.graph.outputs, *used])
        found = self.session(model, is_optimised=False).get_outputs()
        inferred = onnx.shape_inference.infer_shapes(model).graph
        declared = {each.name: each for each in (*inferred.output, *inferred.value_info, *self.graph.inputs.values())}
        self.types = {each.name: _type(each, declared.get(each.name)) for each in found}
        self.inputs = self.types_of(self.graph.inputs)
        for name in (name for name, each in self.inputs.items() if not each.can_travel):
            raise UserError(f"{path}: the input {name!r} is a {self.types[name].element}, and not a tensor of numbers")
        self._doubt_shapes()
        # A server takes all these, since its onnxruntime may fuse other layers than the device's.
        self.served = [cut for cut in range(self.last + 1) if not self._obstacle(cut)]
        self._loading, self._loaded = threading.Lock(), functools.lru_cache(_KEPT_HALVES)(self._load)

    def _doubt_shapes(self) -> None:
        """onnxruntime does not always make the sizes that it infers. One run shows those, and they are left free."""
        made = {name: each for name, each in self.types.items() if each.shape and name not in self.inputs}
        names = [name for name, each in made.items() if each.can_travel and self.graph.born.get(name)]
        for free in _FREE_SIZES:
            feeds = {
                name: np.ones([size if isinstance(size, int) else free for size in each.shape or ()], each.element)
                for name, each in self.inputs.items()
            }
            try:
                shapes = self.shapes(names, feeds)
            except UserError:
                continue
            for name, real in shapes.items():
                inferred = made[name].shape or ()
                pairs = zip(inferred, real, strict=False)
                sizes = tuple(None if isinstance(own, int) and own != size else own for own, size in pairs)
                self.types[name] = Type(made[name].element, sizes if len(inferred) == len(real) else None)
            return

    def types_of(self, names: Iterable[str]) -> dict[str, Type]:
        return {name: self.types[name] for name in names}

    @functools.cached_property
    def cuts(self) -> list[int]:
        return [cut for cut in self.served if not self.refusal(cut)]

    def refusal(self, cut: int) -> str:
        """To undo a fusion changes last bits, and a later rounding to 8 bits would make whole steps of those."""
        if (why := self._obstacle(cut)) or not 0 < cut <= self._last_rounding:
            return why
        for name in self.graph.crossing(cut):
            if self.types[name].element.startswith("float") and name not in self._unfused:
                return f"{name!r} lies inside a fused operator of a quantised model, whose results a cut would change"
        return ""

    @functools.cached_property
    def _last_rounding(self) -> int:
        """The last cut that a quantisation follows."""
        return max((cut for cut, layer in enumerate(self.graph.layers) if "Quantize" in layer.op_type), default=0)

    @functools.cached_property
    def _unfused(self) -> set[str]:
        """The tensors that still exist when onnxruntime has optimised the whole model."""
        with files.Scratch() as scratch:
            self.session(self.head(self.last), saved_as=scratch / "optimised.onnx")
            nodes = onnx.load(scratch / "optimised.onnx", load_external_data=False).graph.node
        return {*self.inputs, *(name for node in nodes for name in writes(node))}

    def _obstacle(self, cut: int) -> str:
        crossing = self.graph.crossing(cut)
        for name in (name for name in (*crossing, *self.graph.returned(cut)) if not self.types[name].can_travel):
            return f"{name!r} is a {self.types[name].element}, which cannot be sent"
        # onnxruntime runs an operator between these two on integers, and in floating point once they are parted.
        for name in (name for name in crossing if self.graph.born[name]):
            if name in self._quantised or self.graph.layers[self.graph.born[name] - 1].op_type == "DequantizeLinear":
                return f"{name!r} lies inside a quantised operator, whose results a cut would change"
        return ""

    @functools.cached_property
    def _quantised(self) -> set[str]:
        """What is to be quantised, and whatever leads to that through activations that onnxruntime folds in."""
        found: set[str] = set()
        for layer in reversed(self.graph.layers):
            if layer.op_type == "QuantizeLinear" or (layer.op_type in ("Relu", "Clip") and layer.output[0] in found):
                found.add(layer.input[0])
        return found

    def cut_at(self, name: str) -> int:
        """Just after the tensor is made. `local` and `remote` name the two ends."""
        if (cut := (self.graph.born | {"local": self.last, "remote": 0}).get(name)) is None:
            raise UserError(f"{self.graph.path}: {unknown('tensor', name, ['local', 'remote', *self.graph.born])}")
        if why := self.refusal(cut):
            raise UserError(f"{self.graph.path} cannot be cut at {name!r}: {why}")
        return cut

    def name_of(self, cut: int) -> str:
        return "local" if cut == self.last else writes(self.graph.layers[cut - 1])[0] if cut else "remote"

    def feeds(self, given: Given) -> Tensors:
        """A checked copy, so that the caller may use its arrays again."""
        if not isinstance(given, Mapping):
            if len(self.inputs) != 1:
                raise UserError(f"the model's inputs are {', '.join(map(repr, self.inputs))}; give each by name")
            given = dict.fromkeys(self.inputs, given)
        try:
            found = {name: np.array(value, order="C") for name, value in given.items()}
        except ValueError as error:
            raise UserError(f"an input is no array: {error}") from None
        tensors.check(found, self.inputs, "input")
        return found

    def _declared(self, name: str) -> ValueInfoProto:
        if not (own := self.types[name]).can_travel:
            declared = ValueInfoProto(name=name)
            declared.type.CopyFrom(_container(own.element))
            return declared
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(own.element)), own.shape)

    def revealing(self, names: Iterable[str]) -> ModelProto:
        """The model that has these tensors as its outputs."""
        return self.graph.part([*self.graph.inputs.values()], [ValueInfoProto(name=n) for n in dict.fromkeys(names)])

    def shapes(self, names: Sequence[str], feeds: Tensors) -> dict[str, tuple[int, ...]]:
        """Of these tensors, by one run."""
        if not names:
            return {}
        model = self.revealing(names)
        del model.graph.output[:]
        for name in names:
            model.graph.node.append(helper.make_node("Shape", [name], [f"the shape of {name}"]))
            model.graph.output.add(name=f"the shape of {name}")
        found = self.run(self.session(model, is_optimised=False), feeds).values()
        return {name: tuple(shape.tolist()) for name, shape in zip(names, found, strict=True)}

    def between(self, inputs: Iterable[str], outputs: Iterable[str]) -> ModelProto:
        return self.graph.part([*map(self._declared, inputs)], [*map(self._declared, dict.fromkeys(outputs))])

    def head(self, cut: int) -> ModelProto:
        """It makes what crosses the cut, and the outputs that the tail does not."""
        early = (name for name in self.graph.outputs if self.graph.born.get(name, 0) <= cut)
        return self.between(self.inputs, [*self.graph.crossing(cut), *early])

    def tail(self, cut: int) -> ModelProto:
        return self.between(self.graph.crossing(cut), self.graph.returned(cut))

    def session(self, model: ModelProto, is_optimised: bool = True, saved_as: str = "") -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self.threads, 4
        options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would slow the next session
        options.optimized_model_filepath = saved_as
        if not is_optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            # It runs once. This order takes a tensor's shape at once, so that the tensor can be freed.
            options.execution_order, options.enable_cpu_mem_arena = onnxruntime.ExecutionOrder.PRIORITY_BASED, False
            options.add_session_config_entry("session.disable_prepacking", "1")
        names = [each.name for each in model.graph.initializer if each.name in self._weights]
        try:
            if names:
                options.add_external_initializers(names, [self._weights[name] for name in names])
            return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        except Exception as error:
            raise UserError(f"{self.graph.path} is damaged, or beyond this onnxruntime: {error}") from None

    def _load(self, cut: int, is_tail: bool) -> Any:
        return self.session(self.tail(cut) if is_tail else self.head(cut))

    def half(self, cut: int, is_tail: bool) -> Any:
        """Its session."""
        with self._loading:
            return self._loaded(cut, is_tail)

    def run(self, session: Any, given: Mapping[str, Array]) -> Tensors:
        try:
            return dict(zip((each.name for each in session.get_outputs()), session.run(None, given), strict=True))
        except Exception as error:
            raise UserError(f"{self.graph.path} fails on this input: {error}") from None
