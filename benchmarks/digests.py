"""Hashes that tell whether a build or a figure is still the product's."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from ccwrap.core import files, installation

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
