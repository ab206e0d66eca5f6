"""What a tensor must look like, and tensors as the bytes of a request or a reply."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ccwrap.core.errors import UserError

Array = NDArray[Any]
Tensors = dict[str, Array]
Dimension = int | str | None  # fixed, named or free
_HEADER = 512  # bytes, for each tensor besides its name


@dataclass(frozen=True)
class Type:
    element: str  # numpy's name; for what is no tensor of numbers, ONNX's
    shape: tuple[Dimension, ...] | None  # None when even the rank is unknown

    @property
    def can_travel(self) -> bool:
        return "(" not in self.element

    @property
    def is_tensor(self) -> bool:
        return self.can_travel or self.element.startswith("tensor(")

    @property
    def bits(self) -> int:
        """Of a tensor's element. A string counts as a pointer."""
        width = re.search(r"\d+", self.element)
        return 8 if self.element == "bool" else int(width[0]) if width else 64

    @property
    def fixed(self) -> tuple[int, ...] | None:
        sizes = tuple(each for each in self.shape or () if isinstance(each, int))
        return sizes if sizes == self.shape else None

    def admits(self, value: Array) -> bool:
        shape = value.shape if self.shape is None else self.shape
        return (
            value.dtype == self.element
            and len(shape) == value.ndim
            and all(own == size or not isinstance(own, int) for own, size in zip(shape, value.shape, strict=True))
        )

    def __str__(self) -> str:
        sizes = ["..."] if self.shape is None else ["?" if each is None else str(each) for each in self.shape]
        return f"{self.element}[{', '.join(sizes)}]"


def check(given: Mapping[str, Array], types: Mapping[str, Type], kind: str) -> None:
    for name in sorted(given.keys() - types.keys()):
        raise UserError(f"there is no {kind} {name!r}; the {kind}s are {', '.join(map(repr, types))}")
    for name, wanted in types.items():
        if name not in given:
            raise UserError(f"the {kind} {name!r} is missing; it is {wanted}")
        if not wanted.admits(value := given[name]):
            raise UserError(f"the {kind} {name!r} must be {wanted}, and is {Type(str(value.dtype), value.shape)}")


def most_bytes(types: Mapping[str, Type]) -> float:
    """Of their encoding. It is infinite if a shape is not fixed."""
    return _HEADER + sum(
        _HEADER + len(json.dumps(name)) + math.prod(each.fixed) * each.bits // 8 if each.fixed is not None else math.inf
        for name, each in types.items()
    )


def encode(tensors: Mapping[str, Array]) -> bytes:
    return safetensors.numpy.save({name: np.require(value, requirements="C") for name, value in tensors.items()})


def decode(data: bytes, types: Mapping[str, Type]) -> Tensors:
    try:
        found = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"the body is not in the safetensors format: {error}") from None
    check(found, types, "tensor")
    return found
