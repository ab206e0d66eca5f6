"""The ways to build a program that the comparison times, and a store of their objects."""

from __future__ import annotations

import json
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.digests import product_digest, tree_digest
from benchmarks.libraries import profiles, programs, running
from benchmarks.libraries.recipes import RECIPES
from benchmarks.libraries.tuning import LOG_NAME, RESULTS, Variant
from benchmarks.loop_programs import TILED
from ccwrap.core import files, toolchain
from ccwrap.measure.symbols import code_size
from tests.support.sandbox import CCWRAP, sandbox


@dataclass(frozen=True)
class Column:
    compiler: str = programs.CLANG
    flags: str = "-O3"
    lock: Variant | None = None
    baseline_flags: str = "-O3"

    @property
    def baseline(self) -> Column:
        return Column(flags=self.baseline_flags)


_NATIVE = "-O3 -march=native"
COLUMNS = {
    "control": Column(),
    "untuned": Column(CCWRAP),
    "profiled": Column(CCWRAP, lock=Variant.PROFILED),
    "tuned": Column(CCWRAP, lock=Variant.PLAIN),
    "gcc": Column("gcc"),
    "tiled": Column(flags=" -mllvm ".join(["-O3", *TILED.split()])),
    "pgo": Column(flags=profiles.FLAGS),
    "reassociated": Column(CCWRAP, lock=Variant.REASSOCIATED),
    "opentuner": Column(),  # its flags differ by program
    "native": Column(CCWRAP, _NATIVE, Variant.PLAIN, _NATIVE),
    "Os-control": Column(flags="-Os", baseline_flags="-Os"),
    "Os": Column(CCWRAP, "-Os", baseline_flags="-Os"),
}


def column_for(title: str, name: str) -> Column | None:
    """None where the column has nothing to say about the program."""
    column = COLUMNS[title]
    if title == "opentuner":
        result = programs.BUILD / "opentuner" / f"{name}.json"
        return replace(column, flags=json.loads(result.read_text())["flags"]) if result.exists() else None
    if column.lock and not column.lock.applies_to(name):
        return None
    if column.lock and not (column.lock.folder(name) / LOG_NAME).exists():
        print(f"{name}: {title} has no `ccwrap tune` run behind it", file=sys.stderr)
    return column


def _extra_files(name: str, column: Column) -> dict[str, bytes]:
    extra = {profiles.FILE_NAME: profiles.trained(name).read_bytes()} if column.flags == profiles.FLAGS else {}
    for file_name in RESULTS:
        if column.lock and (path := column.lock.folder(name) / file_name).exists():
            extra[file_name] = path.read_bytes()
    return extra


def library_bytes(name: str, column: Column) -> int:
    """Of code, constants and unwind tables, without the workload's."""
    found = toolchain.find(programs.CLANG, False, "")
    return sum(code_size(found, path) for path in objects(name, column) if path.name.startswith("lib-"))


def objects(name: str, column: Column) -> list[Path]:
    """Built unless the store has them from the same sources, flags, lock file, profile and ccwrap."""
    extra = _extra_files(name, column)
    compiler = product_digest() + programs.CLANG if column.compiler == CCWRAP else column.compiler
    key = files.digest(tree_digest(programs.WORKLOADS), repr(RECIPES[name]), compiler, column.flags, *extra.values())
    stored = programs.BUILD / "objects" / name / key[:16]
    if not stored.exists():
        with sandbox(programs.CLANG) as box:
            project = programs.prepare(name, box.folder / name)
            for file_name, content in extra.items():
                (project / file_name).write_bytes(content)
            running.make(project, column.compiler, column.flags, env=box.env)
            staged = stored.with_suffix(".partial")
            staged.mkdir(parents=True, exist_ok=True)
            for path in project.rglob("*.o"):
                shutil.copy(path, staged / "-".join(path.relative_to(project).parts))
            staged.rename(stored)
    return sorted(stored.glob("*.o"))
