"""Time the programs that ship SIMD code of their own with it against without it, both under plain clang -O3."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.libraries.running import run_together
from benchmarks.whole.builds import Build
from benchmarks.whole.compilers import Column, Compilers
from benchmarks.whole.recipes import RECIPES
from benchmarks.whole.sides import Side
from ccwrap.measure.estimate import Estimate
from tests.support import printing

_LAYOUTS = 4
# What each recipe says to turn it off, and what turns it on.
_SWITCHES = {
    "mpg123": ("--with-cpu=generic", "--with-cpu=x86-64"),
    "x264": ("--disable-asm", ""),
    "libsoxr": ("-DWITH_CR32S=OFF -DWITH_CR64S=OFF", ""),
    "soundtouch": ("-DSOUNDTOUCH_DISABLE_X86_OPTIMIZATIONS", ""),
    "zimg": ("--disable-simd", ""),
}


def _compare(name: str, folder: Path) -> tuple[Estimate, bool]:
    """Also says whether the outputs are the same."""
    recipe = RECIPES[name]
    making = replace(recipe.making, configure=recipe.making.configure.replace(*_SWITCHES[name]))
    if making == recipe.making:
        raise RuntimeError(f"the recipe of {name} no longer has {_SWITCHES[name][0]}")
    sides = []
    for number, each in enumerate((recipe, replace(recipe, making=making))):
        (build := Build(each, Column.CONTROL, Compilers("clang-19"))).ensure()
        sides.append(Side(build, folder / str(number)))
    ratios, is_same = [], True
    for layout in range(_LAYOUTS):
        for side in sides:
            side.lay_out(layout)
        (without, expected), (seconds, printed) = run_together([side.script for side in sides], folder, 1)
        is_same &= (expected, sides[0].take_outputs()) == (printed, sides[1].take_outputs())
        ratios.append(without / seconds)
    return Estimate.of(ratios), is_same


def main() -> None:
    printing.head("Program", "With its own SIMD", "Output")
    for name in _SWITCHES:
        with tempfile.TemporaryDirectory(prefix="ccwrap-hot-") as folder:
            found, is_same = _compare(name, Path(folder))
        speedup = f"{found.speedup:.2f} ({found.low:.2f} to {found.high:.2f})"
        printing.row(name, speedup, "the same" if is_same else "differs")


if __name__ == "__main__":
    main()
