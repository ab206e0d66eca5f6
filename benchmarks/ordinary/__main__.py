"""Time each loop of loops.c against plain clang's, at every size from 1 to 32 and at four larger ones."""

from __future__ import annotations

import argparse
import re
import statistics
from pathlib import Path
from typing import NamedTuple

from ccwrap.measure.timer import INCLUDE, Timer
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

SOURCE = Path(__file__).with_name("loops.c")
SIZES = (*range(1, 33), 48, 64, 256, 4096)
_HEADS = re.findall(r"^(\w+ (\w+)\(.*\)) \{$", SOURCE.read_text(), re.M)
_CALLS = 16  # in one run, up to the size of 64
_ALLOWANCE = 1  # nanoseconds a call, which is what choosing a copy may cost


class Cell(NamedTuple):
    speedup: float
    allowed: float  # with the allowance taken off our time


def _cell(timer: Timer, plain: list[Path], built: list[Path], size: int, layouts: int) -> Cell:
    pairs = ((timer.link(plain, n), timer.link(built, layouts + n + n // 4)) for n in range(layouts))
    timings = [timer.time(*pair, size, 3, 1e-4) for pair in pairs]
    speedup = statistics.geometric_mean(each.speedup for each in timings)
    call = statistics.geometric_mean(each.nanoseconds for each in timings) / (_CALLS if size <= 64 else 1)
    return Cell(speedup, max(speedup, min(1, call / max(call / speedup - _ALLOWANCE, 0.1))))


def _objects(box: Sandbox, flags: list[str]) -> dict[str, Path]:
    (box.folder / "loops.h").write_text(
        "#include <stdint.h>\n#include <stddef.h>\n" + "".join(f"{h};\n" for h, _ in _HEADS)
    )
    for name, compiler in {"control": box.clang, "ccwrap": CCWRAP}.items():
        box.run(compiler, *flags, "-fPIC", "-c", SOURCE, "-o", f"{name}.o")
    return {name: box.folder / f"{name}.o" for name in ("ccwrap", "control")}


def main() -> None:
    names = [name for _, name in _HEADS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", nargs="+", choices=names, default=names, metavar="LOOP")
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--flags", default="-O2")
    parser.add_argument("--layouts", type=int, default=4)
    parser.add_argument("--every-size", action="store_true", help="print each size, and time no control")
    options = parser.parse_args()
    shown = SIZES if options.every_size else (1, 4, 8, 16, 32, 256, 4096)
    printing.head("Loop", "Worst", *map(str, shown))
    with sandbox(options.clang) as box:
        timer, objects = Timer(box.clang, box.folder), _objects(box, options.flags.split())
        found: dict[str, list[Cell]] = {side: [] for side in list(objects)[: 1 if options.every_size else 2]}
        for name in options.loops:
            flags = ["-O2", "-fPIC", INCLUDE, "-I.", f"-DLOOP={name}", f"-DCALLS={_CALLS}"]
            box.run(box.clang, *flags, "-c", SOURCE.with_name("driver.c"), "-o", driver := box.folder / f"{name}.o")
            plain = [objects["control"], driver]
            for side, cells in found.items():
                cells += [_cell(timer, plain, [objects[side], driver], size, options.layouts) for size in SIZES]
            own = dict(zip(SIZES, found["ccwrap"][-len(SIZES) :], strict=True))
            worst = min(own, key=lambda size: own[size].allowed)
            printing.row(name, f"{own[worst].allowed:.2f} at {worst}", *(f"{own[size].speedup:.2f}" for size in shown))
    printing.head("Over all loops and sizes", "Geomean", "Worst", "Below 0.85", "At or above 0.95")
    for side, cells in found.items():
        allowed = [cell.allowed for cell in cells]
        mean, good = statistics.geometric_mean(cell.speedup for cell in cells), sum(each >= 0.95 for each in allowed)
        slow = f"{sum(each < 0.85 for each in allowed)} of {len(cells):,}"
        printing.row(side, f"{mean:.3f}", f"{min(allowed):.2f}", slow, f"{good / len(cells):.1%}")


if __name__ == "__main__":
    main()
