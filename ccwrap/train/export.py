"""A network as an ONNX file, which stores the weights in half precision."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ccwrap.core import files
from ccwrap.predict.arrays import Inputs
from ccwrap.predict.card import Card

_HALF = ".half"


def _halved(content: bytes) -> bytes:
    """onnxruntime widens the weights again as it loads them."""
    model = onnx.load_from_string(content)
    for tensor in model.graph.initializer:
        name, narrow = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
        tensor.CopyFrom(onnx.numpy_helper.from_array(narrow, name + _HALF))
        model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return bytes(model.SerializeToString())


def exported(model: nn.Module, example: Inputs, outputs: Mapping[str, str]) -> bytes:
    """`outputs` names what the second axis of each one counts."""
    axes = {name: {0: f"{name}_count"} for name in example} | {name: {1: f"{of}_count"} for name, of in outputs.items()}
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # that a newer exporter exists, which needs more packages
        torch.onnx.export(
            model,
            ({name: torch.from_numpy(array) for name, array in example.items()}, {}),
            file,
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return _halved(file.getvalue())


def weights_of(content: bytes) -> dict[str, Tensor]:
    graph = onnx.load_from_string(content).graph
    weights = {t.name.removesuffix(_HALF): torch.tensor(onnx.numpy_helper.to_array(t)) for t in graph.initializer}
    copies = (node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights)
    return weights | {node.output[0]: weights[node.input[0]] for node in copies}  # equal ones are stored once


def publish(content: bytes, draft: Card, folder: Path, name: str) -> None:
    """The file, and its card with the checksum filled in."""
    folder.mkdir(parents=True, exist_ok=True)
    files.publish(str(folder / f"{name}.onnx"), content)
    replace(draft, checksum=files.digest(content)).write(str(folder), name)
