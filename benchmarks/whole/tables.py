"""The tables of speed, of cost and of hot functions."""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Mapping, Sequence

from benchmarks.whole import profiles
from benchmarks.whole.builds import Build
from benchmarks.whole.comparison import Row
from benchmarks.whole.compilers import Column
from ccwrap.measure.estimate import Estimate
from tests.support import printing

Groups = Mapping[str, Sequence[Row]]
_COSTS: tuple[Callable[[Build], float], ...] = (lambda build: build.cpu_seconds, lambda build: build.code_bytes)


def _failure(rows: Sequence[Row], column: Column) -> str:
    """A figure for only some of the programs would mislead."""
    return next(filter(None, (row.cells[column].failure for row in rows)), "")


def _speedup(rows: Sequence[Row], column: Column) -> str:
    """The geometric mean over programs, with its interval over layouts."""
    if failure := _failure(rows, column):
        return failure
    by_layout = zip(*(row.cells[column].ratios for row in rows), strict=True)
    estimate = Estimate.of([statistics.geometric_mean(ratios) for ratios in by_layout])
    return f"{estimate.speedup:.3f} ({estimate.low:.2f} to {estimate.high:.2f})"


def _worst(rows: Sequence[Row], column: Column) -> str:
    if failure := _failure(rows, column):
        return failure
    speedup, name = min((statistics.geometric_mean(row.cells[column].ratios), row.name) for row in rows)
    return f"{speedup:.3f}, {name}"


def speed_head(columns: Sequence[Column], *extra: str) -> None:
    printing.head("Program", "clang's run", *columns, *extra)


def speed_row(row: Row, *extra: str) -> None:
    cells = []
    for column, cell in row.cells.items():
        mark = ", output unchecked" if cell.build.keeps_fast_math else ", output differs" if cell.differs else ""
        cells.append(_speedup([row], column) + mark)
    printing.row(row.name, row.seconds, *cells, *extra)


def speed_summary(rows: Sequence[Row], groups: Groups, extra_columns: int = 0) -> None:
    blanks = [""] * extra_columns
    for title, members in groups.items():
        cells = (_speedup(members, column) for column in rows[0].cells)
        printing.row(f"Geomean, {title} ({len(members)})", "", *cells, *blanks)
    printing.row("Worst program", "", *(_worst(rows, column) for column in rows[0].cells), *blanks)


def _cost_row(label: str, rows: Sequence[Row], columns: Sequence[Column], of_sums: bool = True) -> None:
    def ratio(cost: Callable[[Build], float], column: Column) -> str:
        if failure := _failure(rows, column):
            return failure
        combine: Callable[[list[float]], float] = sum if of_sums else statistics.geometric_mean
        ours, plain = [cost(row.cells[column].build) for row in rows], [cost(row.baseline) for row in rows]
        return f"{combine(ours) / combine(plain):.3f}x"

    seconds, size = (sum(cost(row.baseline) for row in rows) for cost in _COSTS)
    totals = (f"{seconds:.1f} s", f"{size / 1e3:,.0f} kB") if of_sums else ("", "")
    parts = ([total, *(ratio(cost, column) for column in columns)] for total, cost in zip(totals, _COSTS, strict=True))
    printing.row(label, *(cell for part in parts for cell in part))


def costs(rows: Sequence[Row], groups: Groups) -> None:
    columns = [column for column in rows[0].cells if column is not Column.CONTROL]
    printing.head("Program", *(f"{cost}, {column}" for cost in ("Build", "Code") for column in ("clang", *columns)))
    for row in rows:
        _cost_row(row.name, [row], columns)
    for title, members in groups.items():
        _cost_row(f"Sums, {title} ({len(members)})", members, columns)
    for title, members in groups.items():
        _cost_row(f"Geomean, {title} ({len(members)})", members, columns, of_sums=False)


def _shortened(name: str) -> str:
    """Without template arguments and parameters, which can fill a screen."""
    name = name.replace("(anonymous namespace)::", "")
    while (shorter := re.sub(r"<[^<>]*>|(?<=\S)(?<!operator)\([^()]*\)", "", name)) != name:
        name = shorter
    return name.replace("|", "\\|")


def hot_functions(build: Build, profile: profiles.Profile) -> None:
    printing.head(f"{build.recipe.name}, {build.column}", "In", "Share", "Of a run", "Planned")
    for function, share in profile.hottest(10):
        name = _shortened(profiles.demangled(build, function.name))
        planned = "yes" if function.is_planned else ""
        printing.row(name, function.place, f"{share:.1%}", f"{1000 * share * profile.seconds:.0f} ms", planned)
