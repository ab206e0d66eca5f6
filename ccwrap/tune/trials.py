"""The one way to a trial's result: from the history, from an identical binary's, or by measuring."""

from __future__ import annotations

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ccwrap.core import config, files
from ccwrap.core.lock import Entry
from ccwrap.measure.cluster import Lost, Pool
from ccwrap.tune import locking, trial
from ccwrap.tune.history import History
from ccwrap.tune.trial import Candidate, Order, Trial

_ADVICE = """{verdict}: {detail}

To see it again, put this folder's ccwrap.lock in place of the project's, build with CC=ccwrap and
CCWRAP_STRICT=1, and run the workload. Unless a plan reassociates, the cause is a fault in LLVM or
ccwrap, or undefined behaviour in the program.
"""


class Trials:
    def __init__(
        self,
        history: History,
        pool: Pool,
        call: Sequence[Any],
        entries: Callable[[Candidate], list[Entry]],
        reproducers: Path,
        context: str,
    ) -> None:
        """`call` is the function that measures, and its arguments before the order. `context` names the baseline."""
        self._history, self.pool, self._call, self._entries = history, pool, call, entries
        self._reproducers, self._context = reproducers, context
        self._by_binary: dict[str, dict[str, Trial]] = defaultdict(dict)  # for each purpose and baseline
        self._earlier = set(history.trials)
        self.counts: Counter[str] = Counter()  # measured, resumed, identical, and each kind of rejection
        self.reproducers: list[Path] = []
        self.on_trial: Callable[[], None] = lambda: None

    def _series(self, order: Order) -> str:
        baseline = None if order.baseline is None else trial.to_data(order.baseline)
        return files.digest(self._context, order.purpose, json.dumps(baseline))

    def _key(self, order: Order) -> str:
        return files.digest(self._series(order), json.dumps(trial.to_data(order.candidate)))

    def recall(self, order: Order) -> Trial | None:
        """A decisive trial is always fresh."""
        if order.decisive or not (found := self._history.trials.get(self._key(order))):
            return None
        self.counts["resumed"] += self._key(order) in self._earlier
        self._earlier.discard(self._key(order))
        self._by_binary[self._series(order)].setdefault(found.binary, found)
        return found

    def submit(self, tag: Any, order: Order) -> None:
        known = frozenset(() if order.decisive else self._by_binary[self._series(order)])
        self.pool.submit((tag, order), *self._call, replace(order, known=known))

    def finished(self) -> tuple[Any, Trial]:
        try:
            (tag, order), result = self.pool.finished()
        except Lost as lost:  # it stays out of the history, so that a later run tries it again
            (tag, order), self.counts[trial.LOST] = lost.tag, self.counts[trial.LOST] + 1
            self._keep(order, result := Trial(trial.LOST, applied=trial.to_data(order.candidate), detail=str(lost)))
            return tag, result
        seen = self._by_binary[self._series(order)]
        self.counts["measured"] += 1
        self.counts["identical"] += result.verdict == trial.REPEAT or (result.identical and not result.ratios)
        if result.verdict == trial.REPEAT:
            result = replace(seen[result.binary], applied=result.applied, seconds=result.seconds, evidence={})
        elif result.verdict != trial.PASSED:
            self.counts[result.verdict] += 1
            self._keep(order, result)
        seen.setdefault(result.binary, result)
        self._history.add(self._key(order), result, order.decisive)
        self.on_trial()
        return tag, result

    def all(self, orders: Sequence[Order], may_start: Callable[[], bool] = lambda: True) -> list[Trial | None]:
        """The results in order, with None for those that there was no time to start."""
        results = [self.recall(order) for order in orders]
        waiting = [index for index, result in enumerate(results) if not result]
        while (waiting and may_start()) or self.pool.busy:
            if waiting and may_start() and self.pool.has_room:
                self.submit(waiting[0], orders[waiting.pop(0)])
            elif self.pool.busy:
                index, results[index] = self.finished()
        return results

    def _keep(self, order: Order, result: Trial) -> None:
        folder = self._reproducers / f"{result.verdict.replace(' ', '-')}-{self._key(order)[:8]}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / config.LOCK_NAME).write_text(locking.text_of(self._entries(order.candidate)))
        (folder / "README").write_text(_ADVICE.format(verdict=result.verdict, detail=result.detail), errors="replace")
        for name, content in result.evidence.items():
            (folder / name).write_bytes(content)
        self.reproducers.append(folder)
