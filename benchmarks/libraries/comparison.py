"""Time each column's build of the library benchmark against clang -O3, in pairs and over shuffled layouts."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.libraries import columns, layouts, programs, running
from benchmarks.libraries.columns import COLUMNS, Column
from benchmarks.libraries.recipes import RECIPES
from benchmarks.libraries.tuning import Variant
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.timer import OutputDiffers
from tests.support import printing
from tests.support.sandbox import CCWRAP

GROUPS = {
    "all": programs.PROGRAMS,
    "numeric": programs.NUMERIC,
    "numeric without gsl": [name for name in programs.NUMERIC if name != "gsl"],
    "general": programs.GENERAL,
}
_SIZED = "untuned", "profiled"
_FAILURES = (OutputDiffers, RuntimeError, subprocess.TimeoutExpired)


@dataclass
class Cell:
    """One column's result for one program."""

    column: Column
    ratios: list[float] = field(default_factory=list)  # one per layout
    failure: str = ""

    def fail(self, where: str, error: Exception, layout_count: int) -> None:
        """It then counts as 1.0, since its user would keep clang."""
        print(f"{where}: {error}", file=sys.stderr)
        self.failure = "differs" if isinstance(error, OutputDiffers) else "failed"
        self.ratios = [1.0] * layout_count


Row = Mapping[str, Cell]


def _build(name: str, titles: Sequence[str], layout_count: int) -> Row:
    row = {title: Cell(column) for title in titles if (column := columns.column_for(title, name))}
    for title, cell in row.items():
        columns.objects(name, cell.column.baseline)
        try:
            columns.objects(name, cell.column)
        except _FAILURES as error:
            cell.fail(f"{name}, {title}", error, layout_count)
    return row


@dataclass(frozen=True)
class Bench:
    name: str
    project: Path
    workload: int
    pairs: int
    together: bool

    def link(self, column: Column, side: str, layout: int) -> Path:
        flags = [*RECIPES[self.name].link.split(), *(["-no-pie"] if "-no-pie" in column.flags.split() else [])]
        seed = f"{self.name} {side} {layout}"
        return layouts.link(columns.objects(self.name, column), flags, seed, self.project / side)

    def _pair(self, sides: Sequence[Path], tolerant: bool, step: int) -> float:
        if self.together:
            runs = running.run_together(sides[::step], self.project, self.workload)
        else:
            runs = [running.run(app, self.project, self.workload) for app in sides[::step]]
        (baseline_seconds, expected), (seconds, output) = runs[::step]
        if output != expected and not (tolerant and running.within_tolerance(expected, output)):
            raise OutputDiffers("the output is not clang's")
        return baseline_seconds / seconds

    def speedup(self, baseline: Path, column: Column, layout: int) -> float:
        sides, tolerant = (baseline, self.link(column, "candidate", layout)), column.lock is Variant.REASSOCIATED
        return statistics.median(self._pair(sides, tolerant, (-1) ** (layout + pair)) for pair in range(self.pairs))


def _time(bench: Bench, row: Row, layout_count: int) -> None:
    """Layouts are the outer loop, so that a noisy spell falls on every column alike."""
    for layout in range(layout_count):
        needed = dict.fromkeys(cell.column.baseline for cell in row.values())
        baselines = {column: bench.link(column, f"baseline-{i}", layout) for i, column in enumerate(needed)}
        for title, cell in row.items():
            try:
                if not cell.failure:
                    cell.ratios.append(bench.speedup(baselines[cell.column.baseline], cell.column, layout))
            except _FAILURES as error:
                cell.fail(f"{bench.name}, {title}", error, layout_count)


def _summary(cells: Sequence[Cell | None]) -> str:
    """The geometric mean over programs, with its interval over layouts. A mean of only some would mislead."""
    present = [cell for cell in cells if cell]
    if len(present) < len(cells):
        return "-"
    if len(present) == 1 and present[0].failure:
        return present[0].failure
    by_layout = zip(*(cell.ratios for cell in present), strict=True)
    estimate = Estimate.of([statistics.geometric_mean(ratios) for ratios in by_layout])
    return f"{estimate.speedup:.3f} ({estimate.low:.2f} to {estimate.high:.2f})"


def _growth(names: Sequence[str], sized: str) -> str:
    plain, planned = (sum(columns.library_bytes(n, COLUMNS[title]) for n in names) for title in ("control", sized))
    return f"{planned / plain - 1:+.1%}"


def _print_line(label: str, rows: Mapping[str, Row], titles: Sequence[str]) -> None:
    cells = [_summary([row.get(title) for row in rows.values()]) for title in titles]
    for sized in (title for title in _SIZED if title in titles):
        cells.append("-" if any(row[sized].failure for row in rows.values()) else _growth(list(rows), sized))
    printing.row(label, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", type=programs.known, default=programs.PROGRAMS)
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    parser.add_argument("--layouts", type=int, default=10)
    parser.add_argument("--pairs", type=int, default=1, help="paired runs per layout")
    parser.add_argument("--input", type=int, choices=(1, 2), default=1, help="1 is the one that tuning and PGO saw")
    parser.add_argument("--together", action="store_true", help="run a pair at once on one core, for small differences")
    parser.add_argument("--build-only", action="store_true", help="store the objects, so that timing only links")
    options = parser.parse_args()
    if min(options.layouts, options.pairs) < 1:
        parser.error("--layouts and --pairs must be at least 1")

    layouts.paddings()
    rows = {name: _build(name, options.columns, options.layouts) for name in options.names}
    if not options.build_only:
        printing.head("Program", *options.columns, *(f"Code, {each}" for each in _SIZED if each in options.columns))
        for name, row in rows.items():
            with tempfile.TemporaryDirectory(prefix="ccwrap-comparison-") as folder:
                bench = Bench(
                    name, programs.prepare(name, Path(folder)), options.input, options.pairs, options.together
                )
                _time(bench, row, options.layouts)
            _print_line(name, {name: row}, options.columns)
        for group, names in GROUPS.items():
            if members := {name: rows[name] for name in names if name in rows}:
                _print_line(f"Geomean, {group} ({len(members)})", members, options.columns)
    if any(cell.failure and cell.column.compiler == CCWRAP for row in rows.values() for cell in row.values()):
        raise SystemExit("a ccwrap build failed or changed a program's output")


if __name__ == "__main__":
    main()
