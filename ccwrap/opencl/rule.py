"""How work-items are merged, and how a launch must change for that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ccwrap.core.errors import UserError

FACTORS = (2, 4, 8, 16, 32)
MAX_STRIDE = 1024
Sizes = Sequence[int]


class Refusal(UserError):
    """The kernel cannot be coarsened safely. The message says why."""


@dataclass(frozen=True)
class Coarsening:
    """Each new work-item does the work of `factor` old ones, which lie `stride` apart along `dimension`."""

    factor: int
    dimension: int = 0
    stride: int = 1

    def __post_init__(self) -> None:
        if self.factor not in FACTORS:
            raise UserError(f"the factor must be one of {', '.join(map(str, FACTORS))}, not {self.factor}")
        if self.dimension not in range(3):
            raise UserError(f"the dimension must be 0, 1 or 2, not {self.dimension}")
        if not 1 <= self.stride <= MAX_STRIDE:
            raise UserError(f"the stride must be from 1 to {MAX_STRIDE}, not {self.stride}")

    def __str__(self) -> str:
        return f"factor {self.factor}, dimension {self.dimension}, stride {self.stride}"


# Those that the model chooses from.
CHOICES = tuple(Coarsening(factor, *rest) for rest in ((0, 1), (1, 1), (0, 8)) for factor in FACTORS)


@dataclass(frozen=True)
class Rule:
    """toolchain/layer/layer.c applies the same rule."""

    kernel: str  # the coarsened one's name
    coarsening: Coarsening
    uses_groups: bool  # then each group keeps its work, and so the local size must be given and divide too
    required: tuple[int, ...] = ()  # the local size that the original demands

    def launch(self, whole: Sizes, local: Sizes | None) -> tuple[list[int], list[int] | None] | None:
        """The new global and local sizes, or None where the original must run. An offset stays as it is."""
        factor, along = self.coarsening.factor, self.coarsening.dimension
        span = factor * self.coarsening.stride
        if along >= len(whole) or not all(whole) or whole[along] % span:
            return None
        if local and any(not part or size % part for size, part in zip(whole, local, strict=True)):
            return None
        if self.uses_groups and (not local or local[along] % span):
            return None
        if self.required and (*(local or ()), 1, 1)[:3] != self.required:
            return None
        new_whole, new_local = list(whole), list(local) if local else None
        new_whole[along] //= factor
        if new_local and new_local[along] % factor == 0:
            new_local[along] //= factor
        elif new_local and new_whole[along] % new_local[along]:
            new_local = None
        return new_whole, new_local

    def __str__(self) -> str:
        along, span = self.coarsening.dimension, self.coarsening.factor * self.coarsening.stride
        sizes = "the global and the local size" if self.uses_groups else "the global size"
        return (
            f"Launch {self.kernel} with {sizes} of dimension {along} divided by {self.coarsening.factor}, "
            f"and only if {span} divides {'both' if self.uses_groups else 'it'}. "
            f"{'' if self.uses_groups else 'Any local size will do. '}Otherwise launch the original."
        )
