"""Show how far long work has come: as a bar on a terminal, and as a plain line now and then in a log."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Self, TypeVar

from tqdm import tqdm

_SECONDS = 15  # between two lines
_Item = TypeVar("_Item")


class _Display:
    def __init__(self, **bar: Any) -> None:
        self._bar = tqdm(leave=False, disable=None, **bar)
        self._last = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def say(self, line: str) -> None:
        tqdm.write(line, sys.stderr)

    def _log(self, line: str, is_news: bool = False) -> None:
        if self._bar.disable and (is_news or time.monotonic() > self._last + _SECONDS):
            self.say(line)
            self._last = time.monotonic()


class Meter(_Display):
    """For work that is counted."""

    def __init__(self, doing: str, unit: str, total: int | None = None) -> None:
        super().__init__(desc=doing, total=total, unit=f" {unit}s")
        self._line, self._done = f"{doing}: {{}}{f' of {total}' if total else ''} {unit}s", 0

    def update(self) -> None:
        self.reach(self._done + 1)

    def reach(self, done: int) -> None:
        self._bar.update(done - self._done)
        self._done = done
        self._log(self._line.format(done))


class Countdown(_Display):
    """For a search with a budget of seconds."""

    def __init__(self, budget: float) -> None:
        super().__init__(total=budget, bar_format="{desc} {bar}")
        self.budget, self.start, self._state = budget, time.monotonic(), ("", "")

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def show(self, stage: str, trials: int = 0, best: str = "") -> None:
        seconds, word = (max(0, self.budget - self.elapsed), "left") if self.budget else (self.elapsed, "spent")
        left = "{}:{:02} {}".format(*divmod(round(seconds), 60), word)
        if not self._bar.disable:
            self._bar.n, self._bar.total = min(self.elapsed, self.budget), self.budget
            self._bar.set_description_str(f"{left}, {best and f'best {best}, '}{stage}")
        self._log(f"{stage}: {best and f'{trials} trials, best so far {best}, '}{left}", self._state != (stage, best))
        self._state = stage, best

    @contextlib.contextmanager
    def paused(self, stage: str) -> Iterator[None]:
        """For a stage that the budget does not count."""
        spent = self.elapsed
        if not self._bar.disable:
            self._bar.set_description_str(stage)
        self._log(stage, True)
        yield
        self.start = time.monotonic() - spent


def counted(items: Iterable[_Item], doing: str, unit: str, total: int | None = None) -> Iterator[_Item]:
    with Meter(doing, unit, len(items) if isinstance(items, Sized) else total) as meter:
        for item in items:
            yield item
            meter.update()
