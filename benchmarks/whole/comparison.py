"""Build a program under each column, and time each build against plain clang's."""

from __future__ import annotations

import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.libraries.running import run_together
from benchmarks.whole.builds import Build
from benchmarks.whole.compilers import Column, Compilers
from benchmarks.whole.recipe import Recipe
from benchmarks.whole.sides import Side
from ccwrap.measure.timer import OutputDiffers


@dataclass
class Cell:
    """One column's result for one program."""

    build: Build
    ratios: list[float] = field(default_factory=list)  # one per layout
    differs: bool = False  # which only v3 may
    failure: str = ""

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """A failure ends this cell, and the others go on."""
        try:
            yield
        except (OutputDiffers, RuntimeError, subprocess.TimeoutExpired) as error:
            print(f"{self.build.recipe.name}, {self.build.column}: {error}", file=sys.stderr)
            self.failure = "differs" if isinstance(error, OutputDiffers) else "failed"


@dataclass
class Row:
    baseline: Build
    cells: dict[Column, Cell]
    baseline_runs: list[float] = field(default_factory=list)  # CPU seconds

    @classmethod
    def built(cls, recipe: Recipe, columns: Sequence[Column], compilers: Compilers, anew: bool = False) -> Row:
        baseline = Build(recipe, Column.CONTROL, compilers)
        baseline.ensure(anew)
        cells = {column: Cell(Build(recipe, column, compilers)) for column in columns}
        for column, cell in cells.items():
            with cell.attempt():
                cell.build.ensure(anew and column is not Column.CONTROL)
        return cls(baseline, cells)

    @property
    def name(self) -> str:
        return self.baseline.recipe.name

    @property
    def seconds(self) -> str:
        return f"{statistics.median(self.baseline_runs):.2f} s" if self.baseline_runs else "-"

    def sound_cells(self) -> list[Cell]:
        return [cell for cell in self.cells.values() if not cell.failure]

    def time(self, layouts: int) -> None:
        """Layouts are the outer loop, so that a noisy spell falls on every column alike."""
        with tempfile.TemporaryDirectory(prefix="ccwrap-whole-") as folder:
            # Paths of one length, since they decide where a process's stack starts.
            builds = [self.baseline, *(cell.build for cell in self.sound_cells())]
            baseline, *others = (Side(build, Path(folder, str(n))) for n, build in enumerate(builds))
            sides = {side.build.column: side for side in others}
            for layout in range(layouts):
                baseline.lay_out(layout)
                for cell in self.sound_cells():
                    with cell.attempt():
                        sides[cell.build.column].lay_out(layouts + layout)
                        self._pair(cell, baseline, sides[cell.build.column], (-1) ** layout)

    def _pair(self, cell: Cell, baseline: Side, side: Side, step: int) -> None:
        try:
            runs = run_together([baseline.script, side.script][::step], side.folder, 1)
        finally:
            expected_files, files = baseline.take_outputs(), side.take_outputs()
        (baseline_seconds, expected), (seconds, printed) = runs[::step]
        if not (expected or expected_files):
            raise RuntimeError("the run has no output to compare")
        if (printed, files) != (expected, expected_files) and not cell.build.keeps_fast_math:
            if cell.build.column is not Column.V3:
                raise OutputDiffers("the output is not clang's")
            cell.differs = True
        self.baseline_runs.append(baseline_seconds)
        cell.ratios.append(baseline_seconds / seconds)


def exit_on_failure(rows: Sequence[Row]) -> None:
    if failed := [f"{row.name} ({column})" for row in rows for column, cell in row.cells.items() if cell.failure]:
        raise SystemExit(f"a build or run failed, or an output changed: {', '.join(failed)}")
