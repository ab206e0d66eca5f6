"""One function to be measured, generated or real, with the workload that calls it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import files
from ccwrap.train.generator import Program


@dataclass(frozen=True)
class Subject:
    family: str  # a generator's family, or debian/PACKAGE
    seed: int
    name: str  # of a real function's entry in the catalogue
    source: Path
    flags: tuple[str, ...]  # that the source needs in any build
    function: str  # its linkage name
    driver: str  # a workload (toolchain/workload.h) that declares the function as `kernel`, and calls it
    sizes: tuple[int, int]  # moderate and large

    @classmethod
    def of(cls, program: Program, folder: Path) -> Subject:
        source = folder / f"{files.digest(program.kernel)[:20]}.{'cpp' if program.language == 'c++' else 'c'}"
        files.publish(str(source), program.kernel.encode())
        return cls(program.family, program.seed, "", source, (), "kernel", program.driver, program.sizes)
