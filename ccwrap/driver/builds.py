"""What a subcommand needs to run a user's own build through ccwrap."""

from __future__ import annotations

import os
from pathlib import Path

TIMEOUT = 6 * 3600
ADVICE = 'it must compile from scratch with $CC or $CXX, as `make -B CC="$CC"` does'
NOTHING_COMPILED = f"the build compiled nothing through ccwrap; {ADVICE}"


def variables(scripts: Path, cache: str) -> dict[str, str]:
    """To add to its environment. `scripts` is the folder of the launchers."""
    return {
        "CC": str(scripts / "ccwrap"),
        "CXX": str(scripts / "ccwrap++"),
        "PATH": f"{os.environ.get('PATH', os.defpath)}:{scripts}",
        "CCWRAP_ENABLE": "1",
        "CCWRAP_DIR": cache,
        "CCACHE_DISABLE": "1",  # a hit would hide the compile
    }
