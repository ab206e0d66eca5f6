"""Evaluates the arithmetic of extents, loop bounds and trip counts."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
}


@lru_cache(maxsize=4096)
def _parse(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


def _value(node: ast.expr, values: Mapping[str, float]) -> float:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return number
        case ast.Name(id=name):
            return values[name]
        case ast.BinOp(left=left, op=op, right=right):
            return _OPERATORS[type(op)](_value(left, values), _value(right, values))
        case ast.Call(func=ast.Name(id="log2"), args=[argument]):
            return math.log2(_value(argument, values))
    raise ValueError(f"not a formula: {ast.unparse(node)}")


def evaluate(formula: str, values: Mapping[str, float]) -> float:
    """Supports `+`, `-`, `*`, `log2`, and `/` as C divides non-negative integers."""
    return _value(_parse(formula), values)
