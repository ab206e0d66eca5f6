"""Build and run a prepared project."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.libraries.programs import CLANG, TIMEOUT
from ccwrap import processes

TOLERANCE = 1e-4
HASH_LINES = "^bits "


def make(
    project: Path,
    compiler: str = CLANG,
    flags: str = "-O3",
    timeout: float = TIMEOUT,
    env: Mapping[str, str] | None = None,
) -> Path:
    processes.check(["make", "-B", f"CC={compiler}", f"CFLAGS={flags}"], timeout, cwd=project, env=env)
    return project / "app"


def run(app: Path, project: Path, workload: int = 1, timeout: float = 20) -> tuple[float, bytes]:
    """The seconds of wall time, and the output."""
    start = time.perf_counter()
    output = processes.check([str(app), str(workload)], timeout, cwd=project)
    return time.perf_counter() - start, output


def _words(output: bytes) -> list[str]:
    return [word for line in output.decode().splitlines() if not re.match(HASH_LINES, line) for word in line.split()]


def _close(first: str, second: str) -> bool:
    try:
        return first == second or math.isclose(float(first), float(second), rel_tol=TOLERANCE)
    except ValueError:
        return False


def within_tolerance(expected: bytes, output: bytes) -> bool:
    first, second = _words(expected), _words(output)
    return len(first) == len(second) and all(map(_close, first, second))
