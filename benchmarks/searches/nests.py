"""Loop-parameter problems, composed from the recorded time and size of each plan of single nests.

A problem with several nests stands for a workload that spends equal time in each one's program.
"""

from __future__ import annotations

import json
import math
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.searches.case import Case
from ccwrap.search.problem import Costs, Grid, Point

RECORDING = Path(__file__).with_name("nests.json")
REGISTERS = 16
LANES = 4
CACHE = 512 * 1024
TILE_BYTES = 3 * 4  # for each element of a square tile: three arrays of floats


class Setting(NamedTuple):
    factor: int  # of the jam, or of the strip when tiled
    vector: bool
    unroll: int | None
    width: int | None
    tile: int | None

    @property
    def violation(self) -> float:
        copies = self.factor / LANES if self.vector or self.tile else self.factor
        live = copies * max((self.width or 1) / LANES, 1) + (self.unroll or 1)
        return 1 - min(1, REGISTERS / live, CACHE / (TILE_BYTES * (self.tile or 1) ** 2))

    @property
    def key(self) -> str:
        """The same for all settings that make the same plan. A tiled nest takes no jam or hint."""
        if self.tile:
            return f"t{self.tile}s{self.factor}"
        return f"{'v' if self.vector and self.factor > 1 else 'j'}{self.factor}u{self.unroll or 0}w{self.width or 0}"


AXES = ((1, 2, 4, 8, 16, 32), (False, True), (None, 2, 4), (None, 8), (None, 32, 64, 128, 256))
# No plan, a jam of 4, and a jam of 8 in vectors. They stand in for the model's guesses.
STARTS = ((0, 0, 0, 0, 0), (2, 0, 0, 0, 0), (3, 1, 0, 0, 0))
REPORTED = (
    ("dense_layers",),
    ("gaussian_blur",),
    ("attention", "standardize_columns"),
    ("attention", "dense_layers", "gaussian_blur", "standardize_columns"),
)
DEVELOPMENT = (
    ("viterbi_tagger",),
    ("markov_forecast",),
    ("markov_forecast", "power_iteration"),
    ("markov_forecast", "power_iteration", "viterbi_tagger", "viterbi_tagger"),
)


def settings(point: Point) -> Iterator[Setting]:
    for start in range(0, len(point), len(AXES)):
        yield Setting._make(axis[x] for axis, x in zip(AXES, point[start:], strict=False))


def case(programs: tuple[str, ...]) -> Case:
    recorded = json.loads(RECORDING.read_text())

    def evaluate(point: Point) -> Costs:
        rows = [recorded[name][setting.key] for name, setting in zip(programs, settings(point), strict=True)]
        if None in rows:
            return math.inf, math.inf
        return statistics.fmean(time for time, _ in rows), sum(size for _, size in rows)

    def violation(point: Point) -> float:
        return statistics.fmean(setting.violation for setting in settings(point))

    grid = Grid(tuple(map(len, AXES)) * len(programs), violation)
    name = f"{len(programs)} nests" if len(programs) > 1 else programs[0]
    return Case(name, grid, tuple(start * len(programs) for start in STARTS), evaluate)
