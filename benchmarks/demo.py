"""Build one example with plain clang and with ccwrap, compare the outputs, and time both."""

from __future__ import annotations

import json
import os
import shlex
import textwrap
from pathlib import Path

from ccwrap.measure.estimate import Estimate
from ccwrap.measure.timer import INCLUDE, Timer
from ccwrap.report.text import plan_of
from tests.support.sandbox import CCWRAP, sandbox

EXAMPLE = Path(__file__).parent / "loops" / "products" / "dense_layers.c"


def main() -> None:
    ccwrap, source, headers = (os.path.relpath(each) for each in (CCWRAP, EXAMPLE, INCLUDE.removeprefix("-I")))
    flags = ["-O3", "-fPIC", f"-I{headers}", "-c", source]
    with sandbox() as box:
        plain, planned = [box.folder / "plain.o"], [box.folder / "planned.o"]
        print(f"\nBuilt     {EXAMPLE.name}, a two-layer neural network,")
        print(f"          with {Path(box.clang).name} -O3 and with ccwrap -O3", flush=True)
        box.run(box.clang, *flags, "-o", *plain, cwd=Path.cwd())
        box.run(CCWRAP, *flags, "-o", *planned, cwd=Path.cwd())
        functions = json.loads(box.run(CCWRAP, "explain", "--json", "--", *flags, cwd=Path.cwd()))["functions"]
        for number, each in enumerate(each for each in functions if each["plan"]):
            line = f"{'' if number else 'Planned':10}{each['source_name']}: {plan_of(each, in_full=False)}"
            print(textwrap.fill(line, 79, subsequent_indent=" " * 12), flush=True)
        timer = Timer(box.clang, box.folder)  # which raises if a byte of the output differs
        control, timings = timer.over_layouts(plain, plain), timer.over_layouts(plain, planned)
    print(f"Output    the same, byte for byte (checksum {timings[0].digest})")
    print(f"Speed     {Estimate.of([timing.speedup for timing in timings])} of clang's")
    print(f"Noise     {Estimate.of([timing.speedup for timing in control])} for clang against itself")
    print(f"\nNext, see what became of each loop:\n  {shlex.join([ccwrap, 'explain', '-v', '--', *flags])}")
    print(f"Or, in a project of your own:\n  {shlex.quote(CCWRAP)} compare --build 'make -B' --run './app input.dat'")


if __name__ == "__main__":
    main()
