"""The joules that one run takes: from RAPL, from the user's meter, or estimated from its times."""

from __future__ import annotations

import math
import os
import re
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from ccwrap.core.errors import UserError
from ccwrap.measure.execution import Execution, execute

Gauge = Callable[[Callable[[], Execution]], tuple[Execution, float]]  # runs something, and says what that cost
POWERCAP = "/sys/class/powercap"
BUSY_CORE_WATTS, PLATFORM_WATTS = 10.0, 15.0  # of the estimate: round figures for a desktop computer


def estimated(run: Callable[[], Execution]) -> tuple[Execution, float]:
    done = run()
    return done, BUSY_CORE_WATTS * done.cpu_seconds + PLATFORM_WATTS * done.seconds


class Rapl:
    """The processor packages' and the memory's counters. Other zones overlap these."""

    def __init__(self, root: str = POWERCAP, poll_seconds: float = 5) -> None:
        self.poll_seconds = poll_seconds
        self.zones: dict[Path, int] = {}  # each counter, and the value after which it wraps
        self.unreadable: list[Path] = []  # without which the sum would be too small
        for zone in sorted(Path(root).glob("intel-rapl:*")):
            try:
                if (zone / "name").read_text().startswith(("package", "dram")):
                    int((zone / "energy_uj").read_text())
                    self.zones[zone / "energy_uj"] = int((zone / "max_energy_range_uj").read_text())
            except (OSError, ValueError):
                self.unreadable.append(zone)

    def __call__(self, run: Callable[[], Execution]) -> tuple[Execution, float]:
        readings: list[list[int]] = []
        finished = threading.Event()

        def read() -> None:
            readings.append([int(counter.read_text()) for counter in self.zones])

        def poll() -> None:  # a counter can wrap within minutes, so a long run would hide a whole turn
            while not finished.wait(self.poll_seconds):
                read()

        read()
        poller = threading.Thread(target=poll)
        poller.start()
        try:
            done = run()
        finally:
            finished.set()
            poller.join()
        read()
        steps = (zip(*pair, self.zones.values(), strict=True) for pair in zip(readings, readings[1:], strict=False))
        return done, sum((after - before) % (top + 1) for step in steps for before, after, top in step) / 1e6


class Meter:
    """A command that prints the joules used so far. It is read before and after each run."""

    def __init__(self, command: str, cwd: Path, environment: Mapping[str, str] = os.environ) -> None:
        self.command, self.cwd, self.environment = command, cwd, environment

    def read(self) -> float:
        done = execute(self.command, self.cwd, self.environment, 30)
        if done.status != 0:
            raise UserError(f"the meter `{self.command}` {done.ending}\n{done.tail}".rstrip())
        number = re.fullmatch(rb"\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*J?\s*", done.stdout)
        try:
            joules = float(number[1]) if number else math.nan
        except ValueError:
            joules = math.nan
        if not math.isfinite(joules):
            raise UserError(f"the meter `{self.command}` must print one number, the joules so far, not {done.tail!r}")
        return joules

    def __call__(self, run: Callable[[], Execution]) -> tuple[Execution, float]:
        before, done = self.read(), run()
        return done, self.read() - before
