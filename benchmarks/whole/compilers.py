"""The compiler behind each column."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from benchmarks.digests import product_digest, tree_digest
from ccwrap.core import processes, toolchain
from tests.support.sandbox import CCWRAP, sandbox


class Column(StrEnum):
    CCWRAP = "ccwrap"
    V3 = "v3"
    CONTROL = "control"  # plain clang's build, which is also every column's baseline

    @property
    def flags(self) -> list[str]:
        return ["-march=x86-64-v3", "-ffp-contract=off"] if self is Column.V3 else []


@dataclass(frozen=True)
class Compilers:
    clang: str
    ccwrap: str = CCWRAP
    own_math: bool = False
    march: str = ""  # for every column

    @functools.cached_property
    def toolchain(self) -> toolchain.Toolchain:
        return toolchain.find(self.clang, False, "")

    @property
    def clangxx(self) -> str:
        folder, name = os.path.split(self.toolchain.clang)
        return os.path.join(folder, name.replace("clang", "clang++"))

    def programs(self, column: Column) -> tuple[str, str]:
        """For C and for C++."""
        return (self.ccwrap, f"{self.ccwrap}++") if column is Column.CCWRAP else (self.toolchain.clang, self.clangxx)

    @functools.cached_property
    def ccwrap_digest(self) -> str:
        if self.ccwrap == CCWRAP:
            return product_digest()
        ask = "from ccwrap.core.installation import *; print(PACKAGE, TOOLCHAIN, MODELS, sep='\\n')"
        python = str(Path(self.ccwrap).resolve().with_name("python"))
        return tree_digest(*os.fsdecode(processes.check([python, "-I", "-c", ask], 60)).splitlines())

    def prepare_ccwrap(self) -> None:
        """Has its plugin built, whose first use would otherwise count as a program's build time."""
        _fix(self.ccwrap, self.clang)


@functools.cache
def _fix(ccwrap: str, clang: str) -> None:
    with sandbox(clang) as box:
        box.run(ccwrap, "doctor", "--fix", timeout=900)
