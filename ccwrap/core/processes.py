"""Run a tool of ours under a time limit that kills its whole process group."""

from __future__ import annotations

import contextlib
import math
import os
import resource
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def limit_cpu(child: int, seconds: float) -> None:
    """Ends a spinning child even if this process is killed before it can."""
    with contextlib.suppress(OSError):
        resource.prlimit(child, resource.RLIMIT_CPU, (limit := math.ceil(seconds) + 1, limit))


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    """Puts off the handlers of the signals to stop. Blocking the signals would not do: a child inherits that."""
    numbers = STOPPING if threading.current_thread() is threading.main_thread() else ()
    arrived: list[int] = []
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    try:
        for number in handlers:
            signal.signal(number, lambda received, _: arrived.append(received))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


@contextlib.contextmanager
def started(argv: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A child in a group of its own, which any exception kills, even an interrupt that comes as it starts."""
    child = None
    try:
        with _signals_held():
            child = subprocess.Popen(argv, process_group=0, **options)
        yield child
    except BaseException:
        if child:
            kill_group(child.pid)
        raise
    finally:
        if child:
            child.__exit__(None, None, None)


def run(
    argv: Sequence[str],
    timeout: float,
    stdin: bytes = b"",
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Capture both streams. Raises subprocess.TimeoutExpired once the group is dead."""
    pipe = subprocess.PIPE
    with started(argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env) as child:
        limit_cpu(child.pid, timeout)
        out, err = child.communicate(stdin, timeout)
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
