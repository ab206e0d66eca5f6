"""The microseconds that the layer adds to a launch."""

from __future__ import annotations

import statistics

from tests.support.opencl import LAUNCHES
from tests.support.sandbox import CCWRAP, sandbox


def main() -> None:
    with sandbox() as box:
        box.run(box.clang, "-O2", LAUNCHES, "-lOpenCL", "-o", "launches")
        sides = (), (), (CCWRAP, "opencl", "run", "--")
        rounds = [[float(box.run(*side, "./launches", "1", "5000")) for side in sides] for _ in range(9)]
    plain = statistics.median(each[0] for each in rounds)
    control, added = (statistics.median(each[side] - each[0] for each in rounds) for side in (1, 2))
    print(f"A launch takes {plain:.2f} us. The layer adds {added:.2f} us, and the control {control:.2f} us.")


if __name__ == "__main__":
    main()
