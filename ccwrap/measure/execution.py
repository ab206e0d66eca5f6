"""Run a user's shell command once, and time it."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import processes
from ccwrap.measure import activity

_MAX_OUTPUT = 1 << 30  # a miscompiled loop may print for ever
_running: set[int] = set()  # the process groups of the commands under way


@dataclass(frozen=True)
class Execution:
    status: int | None  # negative for a signal; None when it passed its time limit
    stdout: bytes
    stderr: bytes
    seconds: float
    cpu_seconds: float
    glances: tuple[int, ...] = ()  # if it was watched: at each, the number of its threads that wanted a core

    @property
    def waiting_seconds(self) -> float:
        """For input, output or a timer. Time in the queue for a core is not the command's own."""
        return max(
            0, min(self.seconds - self.cpu_seconds, self.seconds * self.glances.count(0) / (len(self.glances) or 1))
        )

    @property
    def threads(self) -> float:
        """That wanted a core at once, on average, while any did."""
        return sum(self.glances) / max(1, len(self.glances) - self.glances.count(0))

    @property
    def ending(self) -> str:
        if self.status is None:
            return f"was still running after {self.seconds:.0f} s"
        number = -self.status if self.status < 0 else self.status - 128  # as the shell reports a signal
        with contextlib.suppress(ValueError):
            return f"was killed by {signal.Signals(number).name}"
        return f"ended with status {self.status}"

    @property
    def tail(self) -> str:
        """The last of what it printed, for a message."""
        return (self.stdout[-600:] + self.stderr[-2000:]).decode(errors="replace").rstrip()


def execute(command: str, cwd: Path, env: Mapping[str, str], timeout: float, watch: bool = False) -> Execution:
    """Its whole process group is killed when it ends, so that nothing runs on beside the next one."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start, glances = time.perf_counter(), list[int]()
        argv, env = ["/bin/sh", "-c", command], {**env, "PWD": str(cwd)}
        with processes.started(argv, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=cwd, env=env) as child:
            alarm = threading.Timer(timeout, processes.kill_group, [child.pid])
            try:
                _running.add(child.pid)
                alarm.start()
                processes.limit_cpu(child.pid, timeout * (os.cpu_count() or 1))
                with activity.watched(child.pid, glances) if watch else contextlib.nullcontext():
                    _, status, usage = os.wait4(child.pid, 0)
                    seconds = time.perf_counter() - start
                child.returncode = os.waitstatus_to_exitcode(status)
            finally:
                _running.discard(child.pid)
                alarm.cancel()
                processes.kill_group(child.pid)
        out.seek(0)
        err.seek(max(0, os.fstat(err.fileno()).st_size - 4096))
        ended = child.returncode if seconds < timeout else None
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Execution(ended, out.read(_MAX_OUTPUT), err.read(), seconds, cpu_seconds, tuple(glances))


def kill_running() -> None:
    """For commands that run in other threads, which an interrupt does not reach."""
    for leader in _running.copy():
        processes.kill_group(leader)
