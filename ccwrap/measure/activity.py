"""Whether a command computes, queues for a core or waits, by glances at its threads. Its times alone cannot tell."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

from ccwrap.core import files

_GLANCE = 0.002  # seconds


def _runnable(leader: int) -> int:
    """The threads of this process and its descendants that have a core or are queued for one."""
    count, processes = 0, [str(leader)]
    for process in processes:
        with contextlib.suppress(OSError):  # it has just ended
            for thread in os.listdir(f"/proc/{process}/task"):
                folder = f"/proc/{process}/task/{thread}"
                count += files.read(f"{folder}/stat").rpartition(b") ")[2].startswith(b"R")
                processes += files.read(f"{folder}/children").decode().split()
    return count


@contextlib.contextmanager
def watched(leader: int, glances: list[int]) -> Iterator[None]:
    """Meanwhile `glances` gets the number of its threads that wanted a core, again and again."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_GLANCE):
            glances.append(_runnable(leader))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
