"""The recorded build as plain clang would make it with -flto=thin, to see whether that is worth advising."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ccwrap.program.tools import Tools
from ccwrap.tune import guidance
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.duel import Side
from ccwrap.tune.linking import Linker

FLAGS = "-flto=thin to the compiles, and -flto=thin -fuse-ld=lld to the links"


def side(build: Build, binaries: Collection[str], owners: Collection[Compile], linker: Linker) -> Side | None:
    """Only `owners` are compiled anew. None where there is no lld, or nothing for it to join."""
    lld = build.toolchain.tool("ld.lld")
    if len(owners) < 2 or not os.access(lld, os.X_OK) or any(each.is_linked for each in owners):
        return None

    def bitcode(owner: Compile, tools: Tools) -> Path:
        argv = ["-emit-llvm-bc" if word == "-emit-obj" else word for word in owner.job.for_ir()]
        output = linker.folder / f"thin-{owner.object.name}.o"
        tools.run("codegen", [*argv, "-flto=thin", "-w", "-o", str(output), "-x", "ir", str(owner.front)])
        return output

    objects = {owner.object.name: path for owner, path in guidance.for_each(owners, bitcode).items()}
    level = "2" if all(each.job.level == "2" for each in owners) else "3"
    added = [f"--lto-O{level}", f"--thinlto-cache-dir={linker.folder / 'thin-cache'}"]
    links = {name: linker.rebased(build.binaries[name], objects) for name in binaries}
    return {name: replace(link, argv=[lld, *link.argv[1:], *added]) for name, link in links.items()}
