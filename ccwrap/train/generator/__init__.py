"""Seeded C and C++ programs for training the loop planner and for differential tests."""

from dataclasses import dataclass
from random import Random

from .builder import Builder
from .driver_source import driver_source
from .families import ORIGINAL, RECIPES
from .framing import framed, with_option
from .kernel_source import KernelSource
from .sizing import choose_runs
from .syntax import flatten
from .walks import declare_increments

__all__ = ["FAMILIES", "Program", "generate"]

FAMILIES: tuple[str, ...] = tuple(RECIPES)

# Labels name a program by its family and seed, so the original families must not change below this seed.
_FIRST_REVISED_SEED = 2000


@dataclass(frozen=True)
class Program:
    """A kernel in `language` and a C11 driver, which link with libm into a workload as in toolchain/workload.h.

    `sizes` holds a moderate size (about 0.15 ms a run, in cache) and a large one (about 1.5 ms, at most 8 MB;
    twice that for an original family below seed 2000). Size 0 means the large one, and sizes 1 to 64 are valid
    too. At the two listed sizes a run calls the kernel
    several times if one call is too short; at any other it calls it once.
    """

    family: str
    seed: int
    kernel: str
    driver: str
    sizes: tuple[int, int]
    language: str = "c"  # or "c++"


def generate(family: str, seed: int, optional: bool = False) -> Program:
    """Builds a program of `family`. The same arguments give the same program in every process.

    With `optional`, its loops test an argument that never changes.
    """
    if family not in RECIPES:
        raise ValueError(f"unknown family {family!r}; expected one of {', '.join(FAMILIES)}")
    builder = Builder(Random(f"{family}:{seed}"), revised=family not in ORIGINAL or seed >= _FIRST_REVISED_SEED)
    body = framed(builder, flatten(RECIPES[family](builder)))
    body = with_option(builder, body) if optional else body
    declare_increments(builder)
    moderate, large = choose_runs(builder, body)
    kernel = KernelSource(builder, body)
    driver = driver_source(builder, kernel, moderate, large)
    return Program(family, seed, kernel.text(), driver, (moderate.size, large.size), kernel.language)
