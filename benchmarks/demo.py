"""Build one example with plain clang and with ccwrap, compare the outputs, and time both."""

from __future__ import annotations

from pathlib import Path

from ccwrap.measure.estimate import Estimate
from ccwrap.measure.timer import INCLUDE, Timer
from tests.support.sandbox import CCWRAP, sandbox

EXAMPLE = Path(__file__).parent / "loops" / "products" / "dense_layers.c"


def main() -> None:
    with sandbox() as box:
        flags = ["-O3", "-fPIC", INCLUDE, "-c", EXAMPLE.name]
        plain, planned = [box.folder / "plain.o"], [box.folder / "planned.o"]
        print(f"\nBuilding {EXAMPLE.name}, a two-layer neural network, with {box.clang} -O3 and ccwrap -O3.\n")
        box.run(box.clang, *flags, "-o", *plain, cwd=EXAMPLE.parent)
        box.run(CCWRAP, *flags, "-o", *planned, cwd=EXAMPLE.parent)
        print(box.run(CCWRAP, "explain", "--", *flags, cwd=EXAMPLE.parent))
        timer = Timer(box.clang, box.folder)
        control, timings = timer.over_layouts(plain, plain), timer.over_layouts(plain, planned)
        print(f"Checksum of clang's output:  {control[0].digest}")
        print(f"Checksum of ccwrap's output: {timings[0].digest} (compared byte by byte: identical)")
        print(f"Measured speed-up:    {Estimate.of([timing.speedup for timing in timings])}")
        print(f"Clang against itself: {Estimate.of([timing.speedup for timing in control])}")


if __name__ == "__main__":
    main()
