"""Build and run a prepared project."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.libraries.programs import CLANG, TIMEOUT
from ccwrap.core import processes
from ccwrap.measure.execution import execute
from ccwrap.measure.outputs import STDOUT, Check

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


def run_together(apps: Sequence[Path], project: Path, workload: int) -> list[tuple[float, bytes]]:
    """At once on one core, where the kernel alternates them. The seconds are CPU time."""
    core = max(os.sched_getaffinity(0))

    def one(app: Path) -> tuple[float, bytes]:
        os.sched_setaffinity(0, {core})
        done = execute(f"exec {shlex.quote(str(app))} {workload}", project, os.environ, 40)
        if done.status != 0:
            raise RuntimeError(f"{app} {done.ending}")
        return done.cpu_seconds, done.stdout

    with ThreadPoolExecutor(len(apps)) as pool:
        return list(pool.map(one, apps))


def within_tolerance(expected: bytes, output: bytes) -> bool:
    return not Check((HASH_LINES,), TOLERANCE).difference({STDOUT: expected}, {STDOUT: output})
