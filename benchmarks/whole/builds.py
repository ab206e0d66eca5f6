"""Each column's build of a program, kept until its recipe, compiler, flags or ccwrap change.

A build's folder holds:
  tree/         where it was built
  configured/   that tree before the build step, which a changed ccwrap starts from again
  compiles.sh   a line for each compile, with its folder and real flags
  ccwrap.log    what ccwrap did with each
  built.json    its CPU time, written last
"""

from __future__ import annotations

import contextlib
import json
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from benchmarks import cpu_time
from benchmarks.whole.compilers import Column, Compilers
from benchmarks.whole.recipe import TIMEOUT, Recipe
from benchmarks.whole.recording import Recorder
from ccwrap.core import files
from ccwrap.measure.symbols import code_size
from tests.support.sandbox import Sandbox, sandbox

LEVEL = "-O3"
_NOT_INHERITED = ("MAKEFLAGS", "MFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "LIBS", "CMAKE_GENERATOR")


@dataclass(frozen=True)
class Build:
    recipe: Recipe
    column: Column
    compilers: Compilers

    @property
    def keeps_fast_math(self) -> bool:
        return self.compilers.own_math and bool(self.recipe.making.undo_fast_math)

    @property
    def _trailing(self) -> list[str]:
        making = self.recipe.making
        undone = "" if self.keeps_fast_math else making.undo_fast_math
        march = [f"-march={self.compilers.march}"] if self.compilers.march else []
        return [*making.undo_level.split(), *undone.split(), *march, *self.column.flags]

    @cached_property
    def folder(self) -> Path:
        making, found = self.recipe.making, self.compilers.toolchain
        source = making.source.tree().name if making.source else ""
        command = (*self.compilers.programs(self.column), LEVEL, *self._trailing)
        key = files.digest(repr(making), source, found.banner, *command)
        return self.recipe.store / self.recipe.name / f"{self.column}-{found.major}-{key[:8]}"

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def recorder(self) -> Recorder:
        return Recorder(self.folder)

    @property
    def products(self) -> list[Path]:
        return sorted(self.tree.glob(self.recipe.products))

    @property
    def log(self) -> Path:
        return self.folder / "ccwrap.log"

    @property
    def planned(self) -> list[tuple[str, str]]:
        """Each source and function."""
        return re.findall(r"^(.+?): planned (\S+): ", self.log.read_text(errors="replace"), re.M)

    @property
    def _stamp(self) -> Path:
        return self.folder / "built.json"

    @property
    def _ccwrap_digest(self) -> str:
        return self.compilers.ccwrap_digest if self.column is Column.CCWRAP else ""

    @cached_property
    def cpu_seconds(self) -> float:
        return float(json.loads(self._stamp.read_text())["cpu_seconds"])

    @cached_property
    def code_bytes(self) -> int:
        return sum(code_size(self.compilers.toolchain, product) for product in self.products)

    def ensure(self, anew: bool = False) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "build.lock"):
            if anew or not self._stamp.exists() or json.loads(self._stamp.read_text())["ccwrap"] != self._ccwrap_digest:
                print(f"Building {self.folder}", file=sys.stderr)
                self._stamp.unlink(missing_ok=True)
                stamp = {"ccwrap": self._ccwrap_digest, "cpu_seconds": self._build()}
                files.publish(str(self._stamp), json.dumps(stamp).encode())

    @contextlib.contextmanager
    def _step(self) -> Iterator[Sandbox]:
        """With an empty cache and no plan server yet."""
        self.recorder.start(*self.compilers.programs(self.column), self._trailing)
        self.log.write_text("")
        with sandbox(self.compilers.clang) as box:
            box.env = {name: value for name, value in box.env.items() if name not in _NOT_INHERITED}
            box.env |= self.recorder.environment | {"CFLAGS": LEVEL, "CXXFLAGS": LEVEL}
            box.env |= {"CCWRAP_CXX": self.compilers.clangxx, "CCWRAP_LOGFILE": str(self.log)}
            box.env["GIT_CEILING_DIRECTORIES"] = str(self.folder)  # or x264's output names this checkout's commit
            yield box
        # Strict mode has failed the compile, but a build may go on after a probe that failed.
        if fallback := re.search(r"^.*: fallback .*", self.log.read_text(errors="replace"), re.M):
            raise RuntimeError(f"ccwrap fell back: {fallback[0]}")

    def _configure(self) -> None:
        """The copy is restored to where it was made, since configured trees hold absolute paths."""
        configured = self.folder / "configured"
        shutil.rmtree(self.tree, ignore_errors=True)
        if not configured.exists():
            self.recipe.making.unpack(self.tree)
            with self._step() as box:
                box.run("sh", "-c", self.recipe.making.configure, cwd=self.tree, timeout=TIMEOUT)
            self.tree.rename(configured)
        shutil.copytree(configured, self.tree, symlinks=True)

    def _build(self) -> float:
        if self.column is Column.CCWRAP:
            self.compilers.prepare_ccwrap()
        self._configure()
        command = ["sh", "-c", self.recipe.making.build]
        with self._step() as box:
            before = cpu_time.so_far()
            box.run(*command, cwd=self.tree, timeout=TIMEOUT)
            seconds = cpu_time.so_far() - before
        compiles = self.recorder.compiles()
        (self.folder / "compiles.sh").write_text("".join(f"{each}\n" for each in compiles))
        for each in () if self.keeps_fast_math else compiles:
            if each.level != LEVEL or each.has_fast_math:
                raise RuntimeError(f"the recipe must undo this compile's level or fast math: {each}")
        if not self.products:
            raise RuntimeError(f"the build left no {self.recipe.products} in {self.tree}")
        return seconds
