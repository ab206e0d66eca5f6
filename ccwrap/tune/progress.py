"""What tune is doing, its best so far and the time left: a bar on a terminal, and plain lines in a log."""

from __future__ import annotations

import sys
import time

from tqdm import tqdm

_LOG_SECONDS = 20


class Progress:
    def __init__(self, budget: float) -> None:
        self.budget, self.start = budget, time.monotonic()
        self._bar = tqdm(total=budget, bar_format="{desc} {bar}", leave=False, disable=None)
        self._logged = self.start, ""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def say(self, text: str) -> None:
        tqdm.write(text, sys.stderr)

    def show(self, stage: str, trials: int = 0, best: str = "") -> None:
        minutes, seconds = divmod(round(max(0, self.budget - self.elapsed)), 60)
        counts = f"{trials} trials, best so far {best}, " if best else ""
        text = f"{stage}: {counts}{minutes}:{seconds:02} left"
        if not self._bar.disable:
            self._bar.n, self._bar.total = min(self.elapsed, self.budget), self.budget
            self._bar.set_description_str(f"{minutes}:{seconds:02} left, {best and f'best {best}, '}{stage}")
        elif stage + best != self._logged[1] or time.monotonic() - self._logged[0] > _LOG_SECONDS:
            self._logged = time.monotonic(), stage + best
            self.say(text)

    def close(self) -> None:
        self._bar.close()
