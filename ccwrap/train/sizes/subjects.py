"""Each file of the corpus with the one machine, clang and level that it is measured for."""

from __future__ import annotations

import functools
import random
from dataclasses import dataclass

from ccwrap.driver.unit import Unit
from ccwrap.size.recompiler import Recompiler
from ccwrap.train.compiled import clang_of
from ccwrap.train.sizes import corpus
from ccwrap.train.sizes.machines import FAMILY_OF, MACHINES

_MACHINE_SHARES = {"x86-64": 36, "cortex-m4": 30, "cortex-a7": 10, "riscv32": 13, "wasm32": 11}
_TIMEOUT = 20
# Outlining makes one function's bytes depend on the others'.
WITHOUT_OUTLINING = ("-mllvm", "-enable-machine-outliner=never")


@functools.cache
def _sources(package: str) -> dict[str, corpus.Source]:
    return {source.file: source for source in corpus.sources([package])}


@dataclass(frozen=True)
class Subject:
    package: str
    file: str
    machine: str
    llvm: int
    level: str

    @property
    def family(self) -> str:
        return FAMILY_OF[self.machine]

    def recompiler(self) -> Recompiler:
        """Raises RuntimeError for a file that does not compile for its machine."""
        source = _sources(self.package)[self.file]
        flags = [f"-O{self.level}", *source.flags, *MACHINES[self.machine]]
        return Unit(clang_of(self.llvm, corpus.WORK), source.path, flags, _TIMEOUT).recompiler()


def subjects() -> list[Subject]:
    """In a fixed order, of which any part is a fair sample."""
    found = []
    for source in corpus.sources():
        draw = random.Random(f"{source.package} {source.file}")
        (machine,) = draw.choices(list(_MACHINE_SHARES), list(_MACHINE_SHARES.values()))
        llvm, level = 19 if draw.random() < 0.6 else 22, "z" if draw.random() < 0.85 else "s"
        found.append((draw.random(), Subject(source.package, source.file, machine, llvm, level)))
    return [subject for _, subject in sorted(found, key=lambda pair: pair[0])]
