"""Cross-compile some of the labelled programs for AArch64, and compare their outputs under qemu with clang's."""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks import debian
from ccwrap.core import processes
from ccwrap.train.programs import inputs, packages
from tests.support import printing
from tests.support.cross import AARCH64
from tests.support.sandbox import CCWRAP, sandbox


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["darknet", "libsquish", "liquid-dsp", "leptonlib"])
    ours = Path(packages.__file__).with_name("workloads")
    printing.head("Program", "Planned functions", "Output")
    with sandbox("clang-19") as box:
        inputs.write(box.folder / "in")
        for program in (packages.PROGRAMS[name] for name in parser.parse_args().names):
            flags, printed = f"{AARCH64} -static -fuse-ld=lld -O{program.level} -w -I{ours}", []
            for side, (cc, cxx) in enumerate([(box.clang, f"{box.clang} --driver-mode=g++"), (CCWRAP, f"{CCWRAP}++")]):
                tree = debian.copy_source(program.name, box.folder / f"{program.name}-{side}")
                box.run("sh", "-c", program.build, cwd=tree, CC=cc, CXX=cxx, CFLAGS=flags, OURS=str(ours))
                given = box.env | {"BIN": "qemu-aarch64 .", "IN": str(box.folder / "in")}
                printed.append(processes.check(["sh", "-ec", program.run], 600, cwd=tree, env=given))
            if not printed[0] or printed[0] != printed[1]:
                raise SystemExit(f"{program.name}: the output is not clang's")
            printing.row(program.name, box.stats()["planned_functions"], "the same")


if __name__ == "__main__":
    main()
