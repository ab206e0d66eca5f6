"""A temporary folder with a ccwrap cache and a plan server of its own."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ccwrap import files, installation, processes, toolchain

CCWRAP = str(Path(sys.prefix, "bin", "ccwrap"))
# A pattern in a benchmark's command, and the folders and modules that only such benchmarks run.
_APART = {
    "opencl": ("opencl", "layer"),
    "split": ("split", "split_plan"),
    r"tuning|--tune": ("tune",),
    "report": ("report", "explain", "bisect", "doctor"),
}


def _files(*folders: str | Path) -> list[Path]:
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return sorted(path for path in paths if path.is_file() and path.suffix not in (".pyc", ".md"))


def tree_digest(*folders: str | Path) -> str:
    return files.digest(*(path.read_bytes() for path in _files(*folders)))


@functools.cache
def product_digest(command: str = "") -> str:
    """Of the code and models, without the features that stand apart from a compile and that `command` does not name."""
    unused = {name for pattern, names in _APART.items() if not re.search(pattern, command) for name in names}
    paths = _files(installation.PACKAGE, installation.TOOLCHAIN, installation.MODELS)
    root = Path(installation.PACKAGE).parent
    kept = (path for path in paths if unused.isdisjoint(path.relative_to(root).with_suffix("").parts))
    return files.digest(*(path.read_bytes() for path in kept))


class Sandbox:
    def __init__(self, folder: Path, clang: str) -> None:
        self.folder = folder
        self.cache = folder / "cache"
        self.toolchain = toolchain.find(clang, False, "")
        self.clang = self.toolchain.clang
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("CCWRAP_")}
        self.env.update(CCWRAP_CC=self.clang, CCWRAP_DIR=str(self.cache), CCWRAP_STRICT="1")

    def run(self, *argv: str | Path, cwd: Path | None = None, timeout: float = 300, **env: str) -> str:
        words = [str(word) for word in argv]
        return processes.check(words, timeout, cwd=cwd or self.folder, env=self.env | env).decode(errors="replace")

    def stats(self) -> dict[str, Any]:
        """The counters since the last call."""
        return dict(json.loads(self.run(CCWRAP, "stats", "--json", "--zero")))


@contextlib.contextmanager
def sandbox(clang: str = "") -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="ccwrap-benchmark-") as folder:
        yield Sandbox(Path(folder), clang)
