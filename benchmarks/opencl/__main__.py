"""Coarsen each kernel by every factor, and compare its output.

Run it under `oclgrind --data-races` too, which prints any error that it sees.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import pyopencl as cl

from benchmarks.opencl.kernel import SOURCES, launch_of, variants
from ccwrap.core import toolchain
from ccwrap.opencl import coarsening
from ccwrap.opencl.host import Host
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import FACTORS, Coarsening, Refusal
from ccwrap.opencl.syntax import Program
from tests.support import printing
from tests.support.opencl import queue


def row(path: Path) -> tuple[int, int, str]:
    """How many variants ran, how many of them differed, and any refusal."""
    tools, launch = toolchain.find("", False, ""), launch_of(path.read_text(), "small")
    program = Program(tools, expand(tools, path.read_bytes(), "", Dialect()))
    try:
        coarsening.analysed(program, path.stem, 0)
    except Refusal as refusal:
        return 0, 0, f"refused: {refusal}"
    choices = [*map(Coarsening, FACTORS), Coarsening(2, 0, 8), Coarsening(2, 1)]
    found = list(variants(program, path.stem, launch, choices))
    host = Host(queue(), coarsening.source(program, found), path.stem, launch)
    expected = host.outputs(host.original)
    return len(found), sum(host.outputs(cl.Kernel(host.program, e.rule.kernel), e.rule) != expected for e in found), ""


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    printing.head("Kernel", "Variants", "Different", "Refusal")
    rows = []
    for path in SOURCES:
        rows.append(row(path))
        printing.row(path.stem, *rows[-1])
    ran, different, _ = zip(*rows, strict=True)
    print(f"\n{sum(map(bool, ran))} of {len(rows)} coarsened, {sum(ran)} variants, {sum(different)} different")
    raise SystemExit(any(different))


if __name__ == "__main__":
    main()
