"""Build whole programs with their own build systems, and time each column's build against plain clang -O3's."""

from __future__ import annotations

from collections.abc import Sequence

from benchmarks.whole import comparison, options, profiles, recipes, tables
from benchmarks.whole.comparison import Row
from benchmarks.whole.compilers import Column, Compilers

GROUPS = {
    "numeric": [recipe.name for recipe in recipes.NUMERIC],
    "numeric without gsl": [recipe.name for recipe in recipes.NUMERIC if recipe.name != "gsl"],
    "general": [recipe.name for recipe in recipes.GENERAL],
    "all": list(recipes.RECIPES),
}
# Of sampling.
SHARE_SECONDS = 3
PROFILE_SECONDS = 6


def _planned_share(row: Row) -> str:
    cell = row.cells[Column.CCWRAP]
    if not cell.failure:
        with cell.attempt():
            return f"{profiles.take(cell.build, SHARE_SECONDS).planned_share:.0%}"
    return "-"


def _speeds(rows: Sequence[Row], groups: tables.Groups, layouts: int) -> None:
    extra = ["Time in planned code"] if Column.CCWRAP in rows[0].cells else []
    tables.speed_head(list(rows[0].cells), *extra)
    for row in rows:
        row.time(layouts)
        tables.speed_row(row, *(_planned_share(row) for _ in extra))
    tables.speed_summary(rows, groups, len(extra))


def _profiles(rows: Sequence[Row]) -> None:
    for row in rows:
        for cell in row.sound_cells():
            with cell.attempt():
                tables.hot_functions(cell.build, profiles.take(cell.build, PROFILE_SECONDS))


def main() -> None:
    parser = options.parser(__doc__, recipes.RECIPES, layouts=8)
    parser.add_argument("--anew", action="store_true", help="rebuild all sides back to back, for a fair build time")
    parser.add_argument("--own-math", action="store_true", help="keep a package's fast math, and its output unchecked")
    parser.add_argument("--march", default="", help="build both sides for this processor")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--build-only", action="store_true", help="print only build times and sizes")
    mode.add_argument("--profile", action="store_true", help="print only each build's ten hottest functions")
    chosen = parser.parse_args()

    compilers = Compilers(chosen.clang, chosen.ccwrap, chosen.own_math, chosen.march)
    rows = [Row.built(recipes.RECIPES[name], chosen.columns, compilers, chosen.anew) for name in chosen.names]
    members = {title: [row for row in rows if row.name in names] for title, names in GROUPS.items()}
    groups = {title: found for title, found in members.items() if found}
    if chosen.profile:
        _profiles(rows)
    else:
        if not chosen.build_only:
            _speeds(rows, groups, chosen.layouts)
        tables.costs(rows, groups)
    comparison.exit_on_failure(rows)


if __name__ == "__main__":
    main()
