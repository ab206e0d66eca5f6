"""How many operations each ONNX operator does. A multiply-add is two, and any other arithmetic or function one."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from onnx import NodeProto, helper

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Call:
    """A layer, with the shapes of its tensors."""

    node: NodeProto
    shapes: Mapping[str, Shape]

    def shape(self, number: int) -> Shape:
        return self.shapes[self.node.input[number]]

    def size(self, number: int) -> int:
        return math.prod(self.shape(number))

    def has(self, number: int) -> bool:
        return any(self.node.input[number : number + 1])

    @property
    def made(self) -> int:
        return math.prod(self.shapes[self.node.output[0]])

    def attribute(self, name: str, default: Any = None) -> Any:
        return next((helper.get_attribute_value(each) for each in self.node.attribute if each.name == name), default)


Rule = Callable[[Call], int]


def _einsum(call: Call) -> int:
    terms = call.attribute("equation").decode().replace(" ", "").partition("->")[0].split(",")
    if len(terms) != 2 or "." in "".join(terms):
        raise KeyError("its cost depends on the order of the products")
    pairs = (pair for number, term in enumerate(terms) for pair in zip(term, call.shape(number), strict=True))
    return math.prod(dict(sorted(pairs)).values())


def _recurrent(call: Call) -> int:
    """Every weight is used once for each step of each sequence."""
    return math.prod(call.shape(0)[:2]) * (call.size(1) + call.size(2))


def _each(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


_MULTIPLY_ADDS: dict[str, Rule] = {
    **_each("Conv ConvInteger", lambda call: call.made * math.prod(call.shape(1)[1:])),
    "QLinearConv": lambda call: call.made * math.prod(call.shape(3)[1:]),
    "ConvTranspose": lambda call: call.size(0) * math.prod(call.shape(1)[1:]),
    **_each("MatMul MatMulInteger QLinearMatMul", lambda call: call.made * call.shape(0)[-1]),
    "Gemm": lambda call: call.made * call.shape(0)[not call.attribute("transA", 0)],
    "Einsum": _einsum,
    **_each("RNN GRU LSTM", _recurrent),
}
_BIASES = {"Conv": 2, "ConvTranspose": 2, "Gemm": 2, "QLinearConv": 8}  # the number of that input
_PER_ELEMENT = {
    1: "Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Cast CastLike "
    "Ceil Cos Cosh CumSum Div Equal Erf Exp Floor Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Log Mod Mul Neg "
    "Not Or Pow Reciprocal Relu Round Sign Sin Sinh Sqrt Sub Tan Tanh Where Xor",
    2: "BatchNormalization Clip DequantizeLinear LeakyRelu PRelu",
    3: "Sigmoid Softplus Softsign",
    4: "Celu Elu HardSigmoid QuantizeLinear RMSNormalization",
    5: "Gelu HardSwish LogSoftmax Mish Selu Softmax",
    7: "GroupNormalization InstanceNormalization LayerNormalization",
}
RENAMING = frozenset("Dropout Flatten Identity Reshape Shape Size Squeeze Unsqueeze".split())  # they move no data
SELECTING = frozenset("Gather GatherElements GatherND Slice".split())  # they read only as much as they write
_MOVING = "Concat ConstantOfShape DepthToSpace Expand Pad Range ScatterND SpaceToDepth Split Tile Transpose Trilu"
_REDUCING = "ArgMax ArgMin GlobalAveragePool GlobalMaxPool ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum"
_OTHERS: dict[str, Rule] = {
    **_each(" ".join([_MOVING, *RENAMING, *SELECTING]), lambda call: 0),
    **_each(_REDUCING, lambda call: call.size(0)),
    **_each("NonZero ReduceL1 ReduceL2 ReduceLogSumExp ReduceSumSquare", lambda call: 2 * call.size(0)),
    "DynamicQuantizeLinear": lambda call: 6 * call.size(0),  # the least and the greatest, then a QuantizeLinear
    **_each("AveragePool MaxPool", lambda call: call.made * math.prod(call.attribute("kernel_shape"))),
    **_each("Max Mean Min Sum", lambda call: call.made * (len(call.node.input) - 1)),
}
_FACTORS = {name: factor for factor, names in _PER_ELEMENT.items() for name in names.split()}


def count(call: Call) -> tuple[int, int] | None:
    """All operations, and the multiply-adds of products among them. None if there is no rule."""
    kind = call.node.op_type if call.node.domain in ("", "ai.onnx") else ""
    try:
        if kind in _MULTIPLY_ADDS:
            products = _MULTIPLY_ADDS[kind](call)
            return 2 * products + (call.made if kind in _BIASES and call.has(_BIASES[kind]) else 0), products
        return _FACTORS[kind] * call.made if kind in _FACTORS else _OTHERS[kind](call), 0
    except KeyError:  # also for a sequence, which has no shape
        return None
