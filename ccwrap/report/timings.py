"""What `compare` and `tune` have measured of a project. They keep it in the cache, outside its tree."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from ccwrap.core import config
from ccwrap.core.config import Settings
from ccwrap.measure.estimate import Estimate
from ccwrap.tune import comparing
from ccwrap.tune.history import History, SizeHistory
from ccwrap.tune.workspace import state_of


@dataclass(frozen=True)
class Timed:
    name: str
    share: float  # of the run's time
    source: str = ""  # the end of its path, if that is known
    plan: str = ""  # with which `gain` was measured
    gain: Estimate | None = None


@dataclass
class Timings:
    tool: str = ""  # the later of the two to have run, which `functions` are from
    when: str = ""
    functions: Sequence[Timed] = ()
    speed: Estimate | None = None  # of the whole run, by compare
    trials: Sequence[float] = ()  # the gain in each of the last tuning's
    shrinking: Sequence[float] = ()  # after each round of tuning for size, the first's bytes over its own
    heat: Mapping[tuple[str, str, int], float] = field(default_factory=dict)  # from tuning, by name, hash and loop

    def _rank_by(self, tool: str, path: Path, functions: Sequence[Timed], speed: Estimate | None = None) -> None:
        if functions:
            self.tool, self.functions, self.speed = tool, functions, speed
            self.when = f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M}"

    def add(self, path: Path) -> None:
        if path.name == comparing.KEPT_NAME:
            with contextlib.suppress(ValueError):  # like any entry of the cache, a damaged one is a miss
                speed, hot = comparing.kept(path)
                self._rank_by("compare", path, [Timed(h.name, h.share, "", h.plan, h.gain) for h in hot], speed)
        elif path.stem != "history-sizes":
            history = History(path, may_mend=False)
            searched = (trial for key, trial in history.trials.items() if key not in history.decisive)
            self.trials = [trial.gain for trial in searched if trial.ratios or not trial.gain]
            self.heat = {(t.name, t.hash, n): t.share * own for t in history.targets for n, own in enumerate(t.loops)}
            self._rank_by("tune", path, [Timed(t.name, t.share, "" if t.shared else t.source) for t in history.targets])
        elif rounds := [[each[1] for each in own] for own in SizeHistory(path, False, False).rounds.values()]:
            totals = [sum(min(own[: n + 1]) for own in rounds) for n in range(max(map(len, rounds)))]
            self.shrinking = [totals[0] / (each or 1) for each in totals]


def read(settings: Settings) -> Timings:
    marks = (config.find_upward(name) for name in (config.FILE_NAME, config.LOCK_NAME))
    roots = [Path.cwd(), *(Path(mark).parent for mark in marks if mark)] * bool(settings.dir)
    states, found = {state_of(root.resolve(), settings) for root in roots}, Timings()
    kept = [path for state in states for name in ("history-*.jsonl", comparing.KEPT_NAME) for path in state.glob(name)]
    for path in sorted(kept, key=lambda each: each.stat().st_mtime):
        found.add(path)
    return found
