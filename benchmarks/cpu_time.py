"""The CPU time of everything that this process starts, a plan server that outlives its compile included."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
from collections import defaultdict
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def so_far() -> float:
    """The seconds of the descendants that were waited for, and of the others, whether they run or have ended."""
    # Orphans then become our children. They are never waited for, so their times stay in /proc.
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt a build's orphans")
    children: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = stat.read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append((int(stat.parent.name), sum(map(int, fields[11:15]))))

    def ticks_below(parent: int) -> int:
        return sum(ticks + ticks_below(child) for child, ticks in children[parent])

    waited = resource.getrusage(resource.RUSAGE_CHILDREN)
    return waited.ru_utime + waited.ru_stime + ticks_below(os.getpid()) / os.sysconf("SC_CLK_TCK")
