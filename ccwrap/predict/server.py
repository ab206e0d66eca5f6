"""The plan server: a supervisor and a few forked workers, which accept on the socket at descriptor 0.

It exists because loading onnxruntime takes longer than compiling a small file. There is one per user, host, cache and
release. Only its owner can open the socket's folder, and both ends check the other's user. It leaves when idle, or when
ccwrap's files change.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import Protocol

from ccwrap.core import installation
from ccwrap.predict import request as wire

_MAX_WORKERS = 4
_POLL_SECONDS = 0.5
_CLIENT_SECONDS = 30  # a client sends at once, unless it was stopped


class Planner(Protocol):
    identity: str

    def preload(self) -> None: ...

    def plans(self, request: wire.Request, ir: bytes, ask: Callable[[bytes], bytes]) -> bytes: ...


def _serve(connection: socket.socket, path: str, planner: Planner, thinking: threading.Lock) -> None:
    """`thinking` is held on entry, and is free while the compile works on an order."""

    def ask(order: bytes) -> bytes:
        thinking.release()
        try:
            wire.send(connection, wire.encode_order(order))
            connection.settimeout(None)  # the compile has a limit of its own
            return wire.receive(connection)
        finally:
            thinking.acquire()
            os.utime(path)

    try:
        with connection, contextlib.suppress(OSError):
            connection.settimeout(_CLIENT_SECONDS)
            if wire.is_same_user(connection):
                message = wire.receive(connection)
                os.utime(path)
                try:
                    reply = wire.encode_plans(planner.plans(*wire.Request.decode(message), ask))
                except Exception as error:
                    reply = wire.encode_failure(error)
                wire.send(connection, reply)
    finally:
        thinking.release()


def _work(listener: socket.socket, supervisor: int, path: str, planner: Planner) -> None:
    """Serve until the pipe `supervisor` closes, however that process ends. A busy worker leaves a client to others."""
    thinking = threading.Lock()
    while supervisor not in select.select([listener.fileno(), supervisor], [], [])[0]:
        thinking.acquire()
        try:
            connection, _ = listener.accept()
        except BlockingIOError:  # another worker took it
            thinking.release()
            continue
        threading.Thread(target=_serve, args=(connection, path, planner, thinking), daemon=True).start()


def _idle_for(path: str, inode: int) -> float:
    """Endless once the socket has been removed or replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return float("inf")
    return time.time() - status.st_mtime if status.st_ino == inode else float("inf")


def main(new_planner: Callable[[str, str], Planner]) -> None:
    path, cache_dir, models, idle = sys.argv[1:]
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the build's pipes and its jobserver
    os.chdir("/")
    listener = socket.socket(fileno=0)
    listener.setblocking(False)
    inode = os.stat(path).st_ino
    planner = new_planner(cache_dir, models)
    planner.preload()  # once, for all workers to share
    watched, held = os.pipe()
    workers: set[int] = set()
    wanted = min(max(len(os.sched_getaffinity(0)), 2), _MAX_WORKERS)
    os.utime(path)
    while _idle_for(path, inode) < float(idle) and installation.identity(models, cache_dir) == planner.identity:
        workers = {worker for worker in workers if not os.waitpid(worker, os.WNOHANG)[0]}
        while len(workers) < wanted:
            if not (worker := os.fork()):
                try:
                    os.close(held)
                    _work(listener, watched, path, planner)
                finally:
                    os._exit(0)
            workers.add(worker)
        time.sleep(_POLL_SECONDS)
    if _idle_for(path, inode) < float("inf"):
        os.unlink(path)
    os.killpg(0, signal.SIGKILL)  # a client that is cut off plans for itself
