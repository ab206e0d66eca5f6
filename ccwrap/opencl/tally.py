"""The counters that the layer keeps in a shared file, as toolchain/layer/tally.h lays them out."""

from __future__ import annotations

import mmap

from ccwrap.core import files

COUNTERS = 1 << 18
TRANSFER, MOVES, LARGEST, ALLOCATED, HABITS, WITHOUT_SOURCE, OPAQUE, FIRST_FREE = range(8)
LAUNCHES, OF_TWINS, UNSUITED, OF_A_SHAPE = range(4)  # the counters of each kind of launch
NO_TIME = 2**64 - 1  # on a stopwatch whose launch failed, or could not be timed


class Tally:
    def __init__(self, path: str) -> None:
        files.write(path, bytes(8 * COUNTERS))
        with open(path, "r+b") as file:
            self._counters = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")
        self.path, self._free = path, FIRST_FREE

    def __getitem__(self, counter: int) -> int:
        return self._counters[counter]

    def take(self, count: int) -> int:
        """The first of as many new counters, or 0 if there is no room."""
        if self._free + count > COUNTERS:
            return 0
        self._free += count
        return self._free - count
