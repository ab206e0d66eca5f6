"""Link real code into firmware images with gcc -Os, clang -Oz and ccwrap -Oz, and compare their flash bytes.

Each image runs under qemu, and must print what clang's prints. CCWRAP_ variables apply, but for the cache's folder.
The objects, images and maps of ccwrap's last builds stay in build/firmware/ccwrap.
"""

from __future__ import annotations

import argparse
import os
import shlex
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.firmware import images
from benchmarks.firmware.boards import BOARDS
from benchmarks.firmware.images import Build, Image
from benchmarks.firmware.programs import PROGRAMS
from ccwrap.core.errors import UserError
from ccwrap.train.real import debian
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

_BUILD = Path(__file__).resolve().parents[2] / "build"
_MODES = {"none": "", "full": ", LTO", "thin": ", ThinLTO"}


@dataclass(frozen=True)
class Sides:
    gcc: Image
    clang: Image
    ours: Image


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(PROGRAMS), help=f"of {', '.join(PROGRAMS)}")
    parser.add_argument("--boards", nargs="+", choices=BOARDS, default=list(BOARDS))
    parser.add_argument("--lto", nargs="+", choices=images.LTO, default=["none", "full"])
    parser.add_argument("--flags", type=shlex.split, default=[], help="more for clang and ccwrap, as in --flags=-Os")
    parser.add_argument("--store", type=Path, default=_BUILD, help="keeps the sources, and clang's and gcc's images")
    parser.add_argument("--anew", action="store_true", help="build clang's images again, for a fair build time")
    parser.add_argument("--stats", action="store_true", help="print ccwrap's counters for each image to stderr")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PROGRAMS):
        parser.error(f"{', '.join(sorted(unknown))}: the programs are {', '.join(PROGRAMS)}")
    return options


def _measure(plain: Build, box: Sandbox, options: argparse.Namespace) -> Sides:
    store = options.store.resolve() / "firmware" / "baselines"
    sides = Sides(
        images.baseline(replace(plain, compiler=plain.board.gcc, extra=()), box, store, False),
        images.baseline(plain, box, store, options.anew),
        images.measure(replace(plain, compiler=CCWRAP), box, _BUILD / "firmware" / "ccwrap" / plain.name),
    )
    if options.stats:
        print(plain.name, box.stats(), file=sys.stderr)
    for side, image in ("gcc", sides.gcc), ("ccwrap", sides.ours):
        if image.output != sides.clang.output:
            raise RuntimeError(f"{side}'s image printed\n{image.output}\nand clang's\n{sides.clang.output}")
    return sides


def _row(label: str, sides: Sides) -> None:
    gcc, clang, ours = sides.gcc, sides.clang, sides.ours
    sizes = (f"{image.flash:,}" for image in (gcc, clang, ours))
    savings = (f"{1 - ours.flash / other.flash:.1%}" for other in (clang, gcc))
    printing.row(label, *sizes, *savings, f"{clang.prebuilt / clang.flash:.0%}", f"{ours.seconds / clang.seconds:.1f}x")


def _total(each: Sequence[Image]) -> Image:
    return Image(sum(i.flash for i in each), sum(i.prebuilt for i in each), sum(i.seconds for i in each), "")


def _summary(label: str, rows: Sequence[Sides]) -> None:
    gcc, clang, ours = [row.gcc for row in rows], [row.clang for row in rows], [row.ours for row in rows]
    _row(f"Sum, {label}", Sides(_total(gcc), _total(clang), _total(ours)))
    mean = statistics.geometric_mean
    savings = (f"{1 - mean(i.flash for i in ours) / mean(i.flash for i in other):.1%}" for other in (clang, gcc))
    cost = mean(row.ours.seconds / row.clang.seconds for row in rows)
    printing.row(f"Geomean, {label}", "", "", "", *savings, "", f"{cost:.1f}x")


def _compare(box: Sandbox, board: str, lto: str, options: argparse.Namespace) -> Counter[str]:
    """Prints the rows of one kind of build, and counts the outcomes. A failure leaves it without a summary."""
    label, rows, outcomes = board + _MODES[lto], [], Counter[str]()
    for program in (PROGRAMS[name] for name in options.names):
        tree = debian.fetch(program.package, options.store.resolve() / "sources")
        plain = Build(program, tree, BOARDS[board], lto, box.clang, tuple(options.flags))
        try:
            rows.append(sides := _measure(plain, box, options))
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print(f"{plain.name}: {error}", file=sys.stderr)
            outcomes["failed"] += 1
            continue
        _row(f"{program.name}, {label}", sides)
        change = sides.ours.flash - sides.clang.flash
        outcomes["smaller" if change < 0 else "larger" if change else "of the same size"] += 1
    if not outcomes["failed"]:
        _summary(label, rows)
    return outcomes


def main() -> None:
    options, outcomes = _options(), Counter[str]()
    for board in options.boards:
        BOARDS[board].require()
    printing.head("Image", "gcc", "clang", "ccwrap", "Below clang", "Below gcc", "Prebuilt", "Build time")
    for board in options.boards:
        for lto in options.lto:
            with sandbox(os.environ.get("CCWRAP_CC") or "clang-19") as box:
                box.env |= {name: value for name, value in os.environ.items() if name.startswith("CCWRAP_")}
                box.env["CCWRAP_DIR"] = str(box.cache)
                box.run(CCWRAP, "doctor", "--fix", timeout=1800)  # so that no image pays for building the plugin
                outcomes += _compare(box, board, lto, options)
    print(f"\nBeside clang's images: {printing.counts(outcomes)}")
    if outcomes["failed"]:
        raise SystemExit(1)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        raise SystemExit(str(error)) from None
