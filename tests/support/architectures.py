"""The four networks, with seeded random weights that keep every tensor near 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self._draw = np.random.default_rng(0)

    def constant(self, value: Any) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(value), f"w{len(self.weights)}"))
        return str(self.weights[-1].name)

    def weight(self, *shape: int, spread: float = 0.1, mean: float = 0) -> str:
        return self.constant(self._draw.standard_normal(shape, np.float32) * spread + mean)

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"{operator.lower()}{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def conv(self, x: str, given: int, made: int, size: int, stride: int = 1, has_bias: bool = True) -> str:
        weights = [self.weight(made, given, size, size, spread=(given * size * size) ** -0.5)]
        weights += [self.weight(made)] if has_bias else []
        return self.add("Conv", x, *weights, strides=[stride] * 2, pads=[size // 2] * 4)

    def pool(self, x: str, size: int = 2) -> str:
        return self.add("MaxPool", x, kernel_shape=[size] * 2, strides=[2, 2], pads=[size % 2] * 4)

    def dense(self, x: str, given: int, made: int) -> str:
        return self.add("Gemm", x, self.weight(made, given, spread=given**-0.5), self.weight(made), transB=1)

    def linear(self, x: str, given: int, made: int) -> str:
        return self.add("Add", self.add("MatMul", x, self.weight(given, made, spread=given**-0.5)), self.weight(made))

    def save(
        self, path: Path, shape: Sequence[int | str | None], *outputs: str, element: int = TensorProto.FLOAT
    ) -> Path:
        """Its input is x."""
        given, made = (
            helper.make_tensor_value_info("x", element, shape),
            map(helper.make_empty_tensor_value_info, outputs),
        )
        graph = helper.make_graph(self.nodes, path.stem, [given], list(made), self.weights)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=9), path)
        return path


def lenet(path: Path) -> Path:
    """With 32 and 64 filters and 1,024 hidden units: the variant of 13.88 million multiply-adds."""
    b, x = Builder(), "x"
    for given, made in (1, 32), (32, 64):
        x = b.pool(b.add("Relu", b.conv(x, given, made, 5)))
    x = b.add("Relu", b.dense(b.add("Flatten", x), 3136, 1024))
    return b.save(path, [1, 1, 28, 28], b.dense(x, 1024, 10))


def vgg_front(path: Path, side: int = 224) -> Path:
    """VGG-19's first ten convolutions, and the two with which OpenPose narrows them."""
    b, x, given = Builder(), "x", 3
    for number, block in enumerate([(64, 64), (128, 128), (256,) * 4, (512, 512, 256, 128)]):
        x = b.pool(x) if number else x
        for made in block:
            x, given = b.add("Relu", b.conv(x, given, made, 3)), made
    return b.save(path, [1, 3, side, side], x)


def resnet(path: Path, side: int = 224) -> Path:
    b = Builder()

    def normalised(x: str, given: int, made: int, size: int, stride: int) -> str:
        statistics = [b.weight(made, mean=mean) for mean in (0.8, 0, 0, 1)]
        return b.add("BatchNormalization", b.conv(x, given, made, size, stride, False), *statistics)

    x, given = b.pool(b.add("Relu", normalised("x", 3, 64, 7, 2)), 3), 64
    for made in 64, 64, 128, 128, 256, 256, 512, 512:
        inner = normalised(b.add("Relu", normalised(x, given, made, 3, made // given)), made, made, 3, 1)
        x, given = b.add("Relu", b.add("Add", inner, x if made == given else normalised(x, given, made, 1, 2))), made
    return b.save(path, [1, 3, side, side], b.dense(b.add("Flatten", b.add("GlobalAveragePool", x)), 512, 1000))


def transformer(path: Path, blocks: int = 4, length: int = 128, width: int = 256, heads: int = 4) -> Path:
    """An encoder over embedded frames, which ends in ten classes."""
    b = Builder()

    def normalised(x: str) -> str:
        return b.add("LayerNormalization", x, b.weight(width, mean=1), b.weight(width))

    def by_head(x: str, *order: int) -> str:
        parted = b.add("Reshape", b.linear(x, width, width), b.constant([1, length, heads, -1]))
        return b.add("Transpose", parted, perm=order)

    x = b.add("Add", "x", b.weight(length, width))
    for _ in range(blocks):
        inner = normalised(x)
        scores = b.add("MatMul", by_head(inner, 0, 2, 1, 3), by_head(inner, 0, 2, 3, 1))
        shares = b.add("Softmax", b.add("Mul", scores, b.constant(np.float32(1 / math.sqrt(width // heads)))))
        mixed = b.add("Transpose", b.add("MatMul", shares, by_head(inner, 0, 2, 1, 3)), perm=(0, 2, 1, 3))
        x = b.add("Add", x, b.linear(b.add("Reshape", mixed, b.constant([1, length, width])), width, width))
        x = b.add("Add", x, b.linear(b.add("Gelu", b.linear(normalised(x), width, 4 * width)), 4 * width, width))
    pooled = b.add("ReduceMean", normalised(x), b.constant([1]), keepdims=0)
    return b.save(path, [1, length, width], b.dense(pooled, width, 10))
