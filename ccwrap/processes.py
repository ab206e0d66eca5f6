"""Run a tool of ours under a time limit that kills its whole process group."""

from __future__ import annotations

import contextlib
import math
import os
import resource
import signal
import subprocess
from collections.abc import Mapping, Sequence


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def limit_cpu(child: int, seconds: float) -> None:
    """Ends a spinning child even if this process is killed before it can."""
    with contextlib.suppress(OSError):
        resource.prlimit(child, resource.RLIMIT_CPU, (limit := math.ceil(seconds) + 1, limit))


def run(
    argv: Sequence[str],
    timeout: float,
    stdin: bytes = b"",
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Capture both streams. Raises subprocess.TimeoutExpired once the group is dead."""
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, process_group=0) as child:
        try:
            limit_cpu(child.pid, timeout)
            out, err = child.communicate(stdin, timeout)
        except BaseException:
            kill_group(child.pid)
            child.wait()
            raise
    return subprocess.CompletedProcess(argv, child.returncode, out, err)


def check(
    argv: Sequence[str],
    timeout: float,
    stdin: bytes = b"",
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Like `run`, for a tool that must succeed. Returns its standard output."""
    done = run(argv, timeout, stdin, cwd, env)
    if done.returncode:
        tail = (done.stdout[-1000:] + done.stderr[-3000:]).decode(errors="replace")
        raise RuntimeError(f"{' '.join(argv)[:300]} ended with status {done.returncode}:\n{tail}")
    return done.stdout
