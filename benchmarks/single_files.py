"""Time the loop programs as single files, with constant sizes and the kernel inlined into `main`, against clang -O3."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.whole import comparison, options, tables
from benchmarks.whole.builds import Build
from benchmarks.whole.comparison import Row
from benchmarks.whole.compilers import Compilers
from benchmarks.whole.recipe import STORE, Making, Recipe
from ccwrap.measure.symbols import Symbols

_HERE = Path(__file__).resolve().parent
_STORE = STORE.with_name("single_files")
PROGRAMS = {path.stem: path for path in sorted((_HERE / "loops").glob("*/*.c"))}
ROUNDS = 20  # which take about 0.1 s under clang
# Where a round is short, or the input takes long to make. Making and hashing it is then about a tenth of clang's run.
MORE_ROUNDS = {
    "alpha_overlay": 50,
    "edit_distance": 35,
    "gaussian_blur": 45,
    "latency_histogram": 100,
    "project_vertices": 30,
    "sensor_summary": 65,
    "sobel_edges": 45,
    "spectrogram": 30,
    "standardize_columns": 65,
    "time_warping": 30,
    "track_mixer": 225,
}


def _scalars(program: str) -> list[str]:
    """The state's fields that are not pointers. Some results are among them."""
    fields = program.partition("struct state {")[2].partition("}")[0]
    return [field.split()[-1] for field in re.split("[,;]", fields) if field.strip() and "*" not in field]


def _source(name: str) -> str:
    program = PROGRAMS[name].read_text()
    scalars = " ".join(f"SCALAR({field})" for field in _scalars(program))
    main = (_HERE / "single_file_main.c").read_text()
    return f"{program}\n#define ROUNDS {MORE_ROUNDS.get(name, ROUNDS)}\n#define SCALARS {scalars}\n\n{main}"


def _recipe(name: str) -> Recipe:
    added = {f"{name}.c": _source(name), "workload.h": (_HERE / "single_file.h").read_text()}
    making = Making(added=added, build=f"$CC $CFLAGS {name}.c -lm -o app")
    return Recipe(name=name, making=making, products="app", run='exec "$BIN/app"', store=_STORE)


def _check_inlined(build: Build) -> None:
    functions = Symbols(build.compilers.toolchain, build.products[0]).functions
    if left := [function.name for function in functions if function.file == f"{build.recipe.name}.c"]:
        raise SystemExit(f"{build.recipe.name}: clang did not inline {', '.join(left)}")


def main() -> None:
    parser = options.parser(__doc__, PROGRAMS, layouts=4)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the generated sources there")
    chosen = parser.parse_args()

    recipes = [_recipe(name) for name in chosen.names]
    for recipe in recipes if chosen.keep else ():
        recipe.making.unpack(chosen.keep)
    compilers = Compilers(chosen.clang, chosen.ccwrap)
    rows = [Row.built(recipe, chosen.columns, compilers) for recipe in recipes]
    tables.speed_head(list(rows[0].cells))
    for row in rows:
        _check_inlined(row.baseline)
        row.time(chosen.layouts)
        tables.speed_row(row)
    tables.speed_summary(rows, {"all": rows})
    comparison.exit_on_failure(rows)


if __name__ == "__main__":
    main()
