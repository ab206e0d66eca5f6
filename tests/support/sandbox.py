"""A temporary folder with a ccwrap cache and a plan server of its own."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ccwrap.core import processes, toolchain

CCWRAP = str(Path(sys.prefix, "bin", "ccwrap"))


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
