"""Collects the extents, arrays and parameters that a family declares for its kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from .scalars import INTEGERS, REALS, Scalar
from .style import random_style, revised_style

T = TypeVar("T")

# Bounds a multi-dimensional size, so that one axis of 17-bit terms sums within an int.
MAX_EXTENT = 8192
MAX_LENGTH = 1 << 23

_ARRAY_NAMES = "ABCDEFGHJKLMPQRSTUVWXYZ"


@dataclass(frozen=True)
class Parameter:
    """A scalar argument. An extent's `value` is an expression in `size` and earlier extents."""

    name: str
    type: str
    value: str


@dataclass(frozen=True)
class Array:
    """An array argument.

    `shape` holds the allocated extents. `fill` computes an element from a uniform `u`, its flat position `e`,
    and its `row` and `col`. With `reset`, the driver restores the contents before every call. With `fields`,
    elements are structs of `scalar` members.
    """

    name: str
    scalar: Scalar
    shape: tuple[str, ...]
    fill: str
    reset: bool
    fields: tuple[str, ...]

    def __call__(self, *indices: str | int) -> str:
        return f"{self.name}[{', '.join(map(str, indices))}]"

    @property
    def element(self) -> str:
        return f"struct item_{''.join(self.fields)}_{self.scalar.tag}" if self.fields else self.scalar.name

    @property
    def element_size(self) -> int:
        return self.scalar.size * max(1, len(self.fields))


def between(low: float, high: float) -> str:
    """A fill that is uniform in [low, high)."""
    return f"{low} + u * {high - low:.10g}"


class Builder:
    """The declarations of one kernel, and the random source from which it is drawn."""

    def __init__(self, rng: Random, *, revised: bool = False) -> None:
        self.rng = rng
        self.style = revised_style(rng) if revised else random_style(rng)
        self.index = self.style.index
        self.extent_parameters: list[Parameter] = []
        self.coefficients: list[Parameter] = []
        self.constants: dict[str, int] = {}
        self.arrays: dict[str, Array] = {}
        self.aliases: dict[str, Array] = {}
        self.increments: dict[str, str] = {}
        self.definitions: list[str] = []
        self.max_size = MAX_LENGTH
        self.several_nests = False

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: T) -> T:
        return self.rng.choice(options)

    def shuffled(self, items: Sequence[T], probability: float = 1.0) -> list[T]:
        return self.rng.sample(items, len(items)) if self.chance(probability) else list(items)

    def real(self) -> Scalar:
        return self.pick(*REALS)

    def scalar(self, integer_share: float = 0.25) -> Scalar:
        return self.pick(*INTEGERS) if self.chance(integer_share) else self.real()

    def derived(self, value: str) -> str:
        """Declares a run-time extent that the driver computes as `value`."""
        count = len(self.extent_parameters)
        name = "nmpq"[count] if count < 4 else f"n{count}"
        self.extent_parameters.append(Parameter(name, self.index, value))
        return name

    def _shared(self, value: str) -> str:
        return next((p.name for p in self.extent_parameters if p.value == value), "") or self.derived(value)

    def extents(self, count: int) -> list[str]:
        """Declares the extents of a multi-dimensional nest, each at least 1."""
        self.max_size = MAX_EXTENT
        names = [self._shared("size")]
        if count > 1 and self.style.constant_extent:
            names.append(f"DIM{len(self.constants)}")
            self.constants[names[-1]] = self.pick(16, 24, 32, 50, 64, *((100, 128, 256) if count < 3 else ()))
        while len(names) < count:
            scaled = f"size * {self.rng.randint(5, 9)} / 8 + {self.rng.randint(1, 3)}"
            names.append(names[0] if self.style.shared_extent else self.derived(self.pick(scaled, scaled, "size")))
        return self.shuffled(names)

    def length(self) -> str:
        """Declares the extent of a 1-D problem. Next to other nests it is squared, to weigh as they do."""
        if self.several_nests:
            self.max_size = MAX_EXTENT
        return self._shared("size * size" if self.several_nests else "size")

    def small(self, *options: int, literal: float = 0.5) -> str:
        """A count that does not grow with the size: a literal, or an argument."""
        value = str(self.pick(*options))
        return value if self.chance(literal) else self.derived(value)

    def coefficient(self, scalar: Scalar, low: float = 0.3, high: float = 0.9) -> str:
        """A literal or argument in [low, high]; for an integer type, in [2, 7]."""
        value = scalar.literal(round(self.rng.uniform(low, high), 3) if scalar.real else self.rng.randint(2, 7))
        if self.chance(0.5):
            return value
        self.coefficients.append(Parameter(f"c{len(self.coefficients)}", scalar.promoted.name, value))
        return self.coefficients[-1].name

    def _array_name(self) -> str:
        lap, letter = divmod(len(self.arrays) + len(self.aliases), len(_ARRAY_NAMES))
        return f"{_ARRAY_NAMES[letter]}{lap or ''}"

    def array(
        self, scalar: Scalar, *shape: str, fill: str = "", reset: bool = False, fields: Sequence[str] = ()
    ) -> Array:
        """Declares an array. By default reals lie within 1 of zero and integers within 100."""
        if not fill:
            fill = between(-1, 1) if scalar.real else between(-100 if scalar.signed else 0, 100)
        if self.style.layout in ("pitched", "strided") and len(shape) == 2 and not shape[1].isdigit():
            shape = (shape[0], self._shared(f"({shape[1]} + 7) / 8 * 8"))
        array = Array(self._array_name(), scalar, shape, fill, reset, tuple(fields))
        self.arrays[array.name] = array
        return array

    def resetting(self, array: Array) -> None:
        self.arrays[array.name] = replace(array, reset=True)

    def alias(self, array: Array) -> Array:
        """Names a local pointer into an array shaped like `array`. The caller writes its declaration."""
        if self.style.layout in ("vla", "table", "record", "class", "strided"):
            self.style = replace(self.style, layout="flat")
        pointer = replace(array, name=self._array_name())
        self.aliases[pointer.name] = array
        return pointer

    def has_table(self, array: Array) -> bool:
        """Whether the kernel reaches `array` through row pointers."""
        return self.style.layout == "table" and len(array.shape) > 1 and not array.shape[1].isdigit()

    def has_record(self, array: Array) -> bool:
        """Whether the kernel gets `array` in a struct or class, along with its extents."""
        return self.style.layout in ("record", "class") and len(array.shape) <= 2 and not array.shape[-1].isdigit()

    def lookup(self, name: str) -> Array:
        return self.arrays.get(name) or self.aliases[name]

    def define(self, text: str) -> None:
        """Adds a macro or static function ahead of the kernel, once."""
        if text not in self.definitions:
            self.definitions.append(text)
