"""Run a tool of ours under a time limit that kills its whole process group."""

from __future__ import annotations

import contextlib
import math
import os
import resource
import signal
import subprocess
from collections.abc import Mapping, Sequence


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
            with contextlib.suppress(OSError):
                # Ends a spinning child even if this process is killed before it can.
                seconds = math.ceil(timeout) + 1
                resource.prlimit(child.pid, resource.RLIMIT_CPU, (seconds, seconds))
            out, err = child.communicate(stdin, timeout)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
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
