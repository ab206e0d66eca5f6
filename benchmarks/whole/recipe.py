"""How one program is fetched, built and run."""

from __future__ import annotations

import shutil
import sys
import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import debian
from ccwrap.core import processes
from ccwrap.train.real.debian import fetch

STORE = debian.SOURCES.parent / "whole"
TIMEOUT = 3600


@dataclass(frozen=True)
class Debian:
    package: str

    def tree(self) -> Path:
        return fetch(self.package)


@dataclass(frozen=True)
class PyPI:
    package: str
    version: str

    def tree(self) -> Path:
        tree = debian.SOURCES / "pypi" / f"{self.package}-{self.version}"
        if not tree.exists():
            tree.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=tree.parent) as folder:
                download = [sys.executable, "-m", "pip", "download", "--no-binary", ":all:", "--no-deps"]
                processes.check([*download, "--no-build-isolation", f"{self.package}=={self.version}"], 600, cwd=folder)
                with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
                    archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python lacks it
                    archive.extractall(folder)
                Path(folder, tree.name).rename(tree)
        return tree


@dataclass(frozen=True, kw_only=True)
class Making:
    """Its commands are for sh, in the tree, with $CC, $CXX, $CFLAGS and $CXXFLAGS set."""

    source: Debian | PyPI | None = None
    added: Mapping[str, str] = field(default_factory=dict)  # our own files, by their path in the tree
    configure: str = "true"
    build: str  # with one job; this is the step that is timed
    # These two follow the package's own flags on every command.
    undo_fast_math: str = ""
    undo_level: str = ""

    def unpack(self, tree: Path) -> None:
        if self.source:
            shutil.copytree(self.source.tree(), tree, symlinks=True)
        for name, text in self.added.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`run` is for `sh -e`. It finds the products in $BIN and the inputs in $IN.

    Its output is what it prints, with every file that it leaves in its working folder.
    """

    name: str
    making: Making
    products: str  # a pattern for the linked files in the tree
    package: str = ""  # the Python package in the tree that holds them, if any
    inputs: tuple[str, ...] = ()
    run: str
    store: Path = STORE  # of its builds
