"""Chooses a program's moderate and large problem sizes from its work estimate."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from .builder import Builder
from .syntax import Node
from .work import Costs, Work

_MODERATE_NS = 175e3
_LARGE_NS = 3.5e6
# The estimate runs low for the revised styles and the added families, so these aim below 0.15 and 1.5 ms.
_REVISED_MODERATE_NS = 115e3
_REVISED_LARGE_NS = 1.1e6


@dataclass(frozen=True)
class Run:
    """A size, and the calls per run that fill the time when memory limits the size."""

    size: int
    calls: int


def _fit(b: Builder, body: Sequence[Node], sizes: range, nanoseconds: float, memory: float) -> Run:
    def too_big(size: int) -> bool:
        work = Work(b, size, Costs())
        return work.bytes > memory or work.nanoseconds(body) > nanoseconds

    # Odd sizes have no cache conflicts, so their cost rises monotonically.
    odd = sizes[sizes.start % 2 == 0 :: 2]
    size = odd[max(0, bisect_left(odd, True, key=too_big) - 1)]
    if b.chance(0.2):
        size = 1 << (size.bit_length() - 1)
        while size > sizes.start and Work(b, size, Costs()).nanoseconds(body) > 1.3 * nanoseconds:
            size //= 2
    else:
        size -= b.rng.randint(0, size // 16)
        if size > 80:
            size -= size % b.pick(1, 1, 4, 10)
    size = max(size, sizes.start)
    return Run(size, max(1, round(nanoseconds / Work(b, size, Costs()).nanoseconds(body))))


def choose_runs(b: Builder, body: Sequence[Node]) -> tuple[Run, Run]:
    """The moderate run and the large one."""
    spread = b.rng.uniform(0.88, 1.12)
    cached = 1e3 * b.pick(40, 100, 200, 400, 700)
    target = _REVISED_MODERATE_NS if b.style.revised else _MODERATE_NS
    moderate = _fit(b, body, range(4, b.max_size // 2), target * spread, cached)
    sizes = range(moderate.size + 1, b.max_size)
    if b.style.revised:
        return moderate, _fit(b, body, sizes, _REVISED_LARGE_NS * spread, b.rng.uniform(3e6, 7.5e6))
    return moderate, _fit(b, body, sizes, _LARGE_NS * spread, b.rng.uniform(5e6, 15e6))
