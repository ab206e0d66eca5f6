"""Build real fixed-point libraries for Hexagon with clang -O3 and with ccwrap, and count their packets under qemu."""

from __future__ import annotations

import argparse
import statistics
import time

from benchmarks.dsp.library import LIBRARIES, Library
from ccwrap.size.objects import Object
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

_HOT, _CHANGED = 0.01, 1.02  # of a library's packets; a ratio of a function's


def _compare(
    box: Sandbox, library: Library, seconds: dict[str, float] | None
) -> tuple[float, list[float], list[float]]:
    """Prints its row. Returns the ratio of its packets, those of its hot functions, and its two sizes."""
    (folder := box.folder / library.name).mkdir()
    flags, sides = library.flags(folder), {"clang": box.clang, "ccwrap": CCWRAP}
    for number, source in enumerate(library.sources):
        for side, compiler in (sides if seconds is None else sides | {"control": box.clang}).items():
            start = time.monotonic()
            box.run(compiler, *flags, "-c", source, "-o", folder / f"{number}-{side}.o")
            if seconds is not None:
                seconds[side] += time.monotonic() - start
    objects = [[folder / f"{number}-{side}.o" for number in range(len(library.sources))] for side in sides]
    (expected, plain), (printed, ours) = (library.run(box.clang, each, folder) for each in objects)
    if printed != expected:
        raise RuntimeError(f"{library.name} prints {printed!r}, not {expected!r}")
    sizes = [float(sum(Object(path.read_bytes()).size.fixed for path in each)) for each in objects]
    ratio, planned = plain.total() / ours.total(), box.stats()["planned_functions"]
    printing.row(library.name, len(library.sources), planned, f"{plain.total():,}", f"{ratio:.3f}")
    return ratio, [count / ours[name] for name, count in plain.items() if count > _HOT * plain.total()], sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--no-times", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    seconds = None if options.no_times else dict.fromkeys(("clang", "ccwrap", "control"), 0.0)
    printing.head("Library", "Files", "Planned functions", "Packets under clang", "Fewer packets")
    with sandbox(options.clang) as box:
        ratios, functions, sizes = zip(*(_compare(box, library, seconds) for library in LIBRARIES), strict=True)
    mean, rest = (statistics.geometric_mean(each) for each in (ratios, sorted(ratios)[:-1]))
    print(f"\nOver {options.clang} -O3: {mean:.3f}x fewer packets, and {rest:.3f}x without the best library")
    hot = [each for own in functions for each in own]
    gain, lose = sum(each > _CHANGED for each in hot), sum(each < 1 / _CHANGED for each in hot)
    print(f"Of {len(hot)} functions with over 1% of a library's packets, {gain} gain over 2% and {lose} lose as much")
    print(f"The worst of those: {min(hot):.3f}x")
    print(f"Bytes: {sum(ours for _, ours in sizes) / sum(plain for plain, _ in sizes):.3f}x")
    if seconds:
        ours, control = (seconds[side] / seconds["clang"] for side in ("ccwrap", "control"))
        print(f"Build time: {ours:.2f}x clang's {seconds['clang']:.0f} s, where clang again takes {control:.2f}x")


if __name__ == "__main__":
    main()
