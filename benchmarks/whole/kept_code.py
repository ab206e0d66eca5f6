"""In the whole programs' files that have a plan, how many of the other functions have plain clang's instructions."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from benchmarks.whole import recipes
from benchmarks.whole.builds import Build
from benchmarks.whole.compilers import Column, Compilers
from ccwrap.core import processes
from tests.support import printing

_LISTING = ["-d", "--no-leading-addr", "--no-show-raw-insn", "--symbolize-operands"]
# What depends on where a function lies: the padding after it, and the addresses in comments.
_PLACE = re.compile(r"\s*#.*|^\s*(?:nop|int3).*\n", re.M)
# A last jump that is yet to be relocated is shown as going to whatever comes next.
_LAST_JUMP = re.compile(r"(?<=jmp)\s+<(?:[^L].*|(L\d+)>\n<\1>:)\s*\Z")


def _functions(build: Build, path: Path) -> dict[str, str]:
    listing = processes.check([build.compilers.toolchain.tool("llvm-objdump"), *_LISTING, str(path)], 300).decode()
    blocks = (block.partition(">:\n") for block in listing.split("\n\n") if block.startswith("<"))
    return {name[1:]: _LAST_JUMP.sub("", _PLACE.sub("", body.rstrip() + "\n")) for name, _, body in blocks}


def _compare(plain: Build, ours: Build) -> list[bool]:
    planned, same = {name for _, name in ours.planned}, []
    for path in sorted(ours.tree.rglob("*.o")):
        after = _functions(ours, path)
        if planned.isdisjoint(after):
            continue
        # A build may name a folder by a hash of its compiler.
        (own,) = plain.tree.glob(re.sub(r"[0-9a-f]{32}", "*", str(path.relative_to(ours.tree))))
        for name, code in _functions(plain, own).items():
            if name not in planned:
                same.append(after.get(name) == code)
                if not same[-1]:
                    print(f"{path}: {name} differs", file=sys.stderr)
    return same


def main() -> None:
    printing.head("Compiler", "Functions with no plan", "With clang's instructions")
    for clang in sys.argv[1:] or ["clang-19", "clang-22"]:
        same = []
        for recipe in recipes.RECIPES.values():
            builds = [Build(recipe, column, Compilers(clang)) for column in (Column.CONTROL, Column.CCWRAP)]
            for build in builds:
                build.ensure()
            same += _compare(*builds)
        printing.row(clang, f"{len(same):,}", f"{sum(same):,}")


if __name__ == "__main__":
    main()
