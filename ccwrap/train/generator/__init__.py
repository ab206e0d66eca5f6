"""Seeded C programs for training the loop planner and for differential tests."""

from dataclasses import dataclass
from random import Random

from .builder import Builder
from .driver_source import driver_source
from .families import RECIPES
from .kernel_source import KernelSource
from .sizing import choose_runs
from .syntax import flatten

__all__ = ["FAMILIES", "Program", "generate"]

FAMILIES: tuple[str, ...] = tuple(RECIPES)


@dataclass(frozen=True)
class Program:
    """Two C11 translation units, which link with libm into a workload as in toolchain/workload.h.

    `sizes` holds a moderate size (about 0.15 ms a run, in cache) and a large one (about 3 ms, at most 16 MB).
    Size 0 means the large one, and sizes 1 to 64 are valid too. At the two listed sizes a run calls the
    kernel several times if one call is too short; at any other it calls it once.
    """

    family: str
    seed: int
    kernel: str
    driver: str
    sizes: tuple[int, int]


def generate(family: str, seed: int) -> Program:
    """Builds a program of `family`. The same arguments give the same program in every process."""
    if family not in RECIPES:
        raise ValueError(f"unknown family {family!r}; expected one of {', '.join(FAMILIES)}")
    builder = Builder(Random(f"{family}:{seed}"))
    body = flatten(RECIPES[family](builder))
    moderate, large = choose_runs(builder, body)
    kernel = KernelSource(builder, body)
    driver = driver_source(builder, kernel, moderate, large)
    return Program(family, seed, kernel.text(), driver, (moderate.size, large.size))
