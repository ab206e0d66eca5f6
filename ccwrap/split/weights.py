"""Read an ONNX file, and keep its large weights once, outside the model.

A model is copied whenever it is cut, typed or handed to onnxruntime. With its weights inside, those copies would take
ten times the file's size, which a board does not have.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from onnx import ModelProto, TensorProto, numpy_helper

from ccwrap.split.tensors import Tensors

_LARGE = 1 << 14  # bytes; shapes are inferred from the values of smaller tensors, and of wider integers
_KINDS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.INT8, TensorProto.UINT8)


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


def _set_aside(model: ModelProto) -> Tensors:
    found = {}
    for tensor in model.graph.initializer:
        if tensor.data_type in _KINDS and (value := numpy_helper.to_array(tensor)).nbytes >= _LARGE:
            found[tensor.name] = value
            tensor.CopyFrom(TensorProto(name=tensor.name, data_type=tensor.data_type, dims=tensor.dims))
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="memory")
    return found


def load(path: Path) -> tuple[ModelProto, Tensors, str]:
    """The model, the weights that it only names, and a hash of the file with what it keeps in other files."""
    content = path.read_bytes()
    model, state = onnx.load_model_from_string(content), hashlib.sha256(content)
    del content
    if not model.graph.output:
        raise ValueError("it has no graph")
    for tensor in _tensors(model):
        if tensor.data_location == TensorProto.EXTERNAL:
            _take_in(tensor, path.parent)
            state.update(tensor.raw_data)
    weights = _set_aside(model)
    if model.ByteSize() + sum(each.nbytes for each in weights.values()) >= 1 << 31:
        raise ValueError("with its weights it is over 2 GiB")
    # A message frees nothing until all of it is dropped.
    return ModelProto.FromString(model.SerializeToString()), weights, state.hexdigest()


def standalone(model: ModelProto, weights: Tensors) -> bytes:
    """A file that holds its weights."""
    whole = ModelProto()
    whole.CopyFrom(model)
    for tensor in whole.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name], tensor.name))
    return bytes(whole.SerializeToString())
