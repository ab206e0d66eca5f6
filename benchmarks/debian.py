"""Private copies of Debian's source packages, which are fetched into build/sources."""

from __future__ import annotations

import shutil
from pathlib import Path

from ccwrap.train.real import debian

SOURCES = debian.SOURCES


def copy_source(package: str, destination: Path) -> Path:
    """Needs dpkg-dev."""
    return Path(shutil.copytree(debian.fetch(package), destination, symlinks=True))
