"""Show how far long work has come: as a bar on a terminal, and as a plain line now and then in a log."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from tqdm import tqdm

_SECONDS = 15  # between two lines
_Item = TypeVar("_Item")


class Meter:
    def __init__(self, doing: str, unit: str, total: int | None = None) -> None:
        self._bar = tqdm(desc=doing, total=total, leave=False, unit=f" {unit}s", disable=None)
        self._line, self._done = f"{doing}: {{}}{f' of {total}' if total else ''} {unit}s", 0
        self._last = time.monotonic()

    def __enter__(self) -> Meter:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def say(self, line: str) -> None:
        tqdm.write(line, sys.stderr)

    def update(self) -> None:
        self.reach(self._done + 1)

    def reach(self, done: int) -> None:
        self._bar.update(done - self._done)
        self._done = done
        if self._bar.disable and time.monotonic() > self._last + _SECONDS:
            self.say(self._line.format(self._done))
            self._last = time.monotonic()


def counted(items: Iterable[_Item], doing: str, unit: str, total: int | None = None) -> Iterator[_Item]:
    with Meter(doing, unit, len(items) if isinstance(items, Sized) else total) as meter:
        for item in items:
            yield item
            meter.update()
