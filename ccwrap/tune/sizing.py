"""One run of tune for a build for size: search each file, check the workload, and write the lock file.

Each file tries the whole portfolio, and then the sequence search for all its functions at once, one compile a trial. If
the workload fails on the winners, they are added one by one.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ccwrap.core import config
from ccwrap.core.config import Settings
from ccwrap.core.errors import Fallback, UserError
from ccwrap.core.lock import FileEntry
from ccwrap.core.plan import SizePlan
from ccwrap.core.progress import Countdown
from ccwrap.driver.planner import Planner
from ccwrap.measure.cluster import Cluster, Here, Pool
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.symbols import code_size
from ccwrap.size import shrinking
from ccwrap.size.objects import is_readable
from ccwrap.tune import file_search, locking
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.confirmation import Verdict
from ccwrap.tune.history import SizeHistory
from ccwrap.tune.linking import Linker
from ccwrap.tune.runs import Runner
from ccwrap.tune.sized_file import SizedFile
from ccwrap.tune.tuning import Outcome
from ccwrap.tune.workload import Workload
from ccwrap.tune.workspace import Workspace

_FEWEST, _MOST = 10, 100  # compiles in a round
_PATIENCE = 2  # rounds without a gain, after which a file is left
_SHARE = 0.85  # of the budget; the rest is for making and checking the winners


def compiles(workload: Workload, settings: Settings, build: Build) -> list[Compile]:
    """Those to search. Without any, tune goes function by function as it does for time."""
    linked = {each for binary in build.binaries for each in build.linked_into(binary)}
    wanted = [each for each in build.compiles.values() if each in linked or not linked]
    for_size = [each for each in wanted if each.for_size or settings.objective == "size"]
    if workload.objective != "size" and (workload.objective != "auto" or len(for_size) < len(wanted)):
        return []
    return [
        each
        for each in for_size
        if not each.is_linked and is_readable(each.object.read_bytes()) and each.read().target.size_family
    ]


class Sizing:
    def __init__(
        self, workload: Workload, settings: Settings, space: Workspace, progress: Countdown, owners: list[Compile]
    ) -> None:
        self.workload, self.space, self.progress = workload, space, progress
        self.counts: Counter[str] = Counter()
        progress.show("checking the baseline")
        commands = filter(None, [workload.run, workload.confirm])
        self.runners = [Runner(workload, space.build, command, space.scratch) for command in commands]
        self.linker = Linker(space.build.toolchain, space.scratch)
        planner, locked = Planner(settings.dir, settings.models), locking.read(space.build.tree.root / config.LOCK_NAME)
        self.present: dict[SizedFile, Path] = {}
        try:
            for owner in owners:
                progress.show("building as today")
                each = SizedFile(owner, settings, planner, locked)
                self.present[each] = self.linker.stored(each.present())
        except Fallback as error:
            raise UserError(f"the build as it is now cannot be redone: {error}") from None
        for each in filter(SizedFile.refusal, self.present):
            progress.say(f"{each.owner.source or each.owner.file_name}  left alone: {each.refusal()}")
        searched = (each for each in self.present if each.ranking.functions and not each.refusal())
        self.files = sorted(searched, key=lambda each: -each.present_bytes)

    def _show(self) -> None:
        saved = sum(max(0, each.present_bytes - each.bytes) for each in self.files if each.best is not None)
        total = sum(each.present_bytes for each in self.present)
        self.progress.show("searching", self.counts.total(), f"about {saved / max(1, total):.2%} smaller")

    def _search(self, pool: Pool, history: SizeHistory, seed: int, most: float) -> None:
        """In each sweep every file gets as many compiles as the others, which fill the time that is left."""
        end = max(_SHARE * self.workload.budget, self.progress.elapsed + self.workload.budget / 3)
        owed = 0  # compiles of the rounds that are running

        def may_start() -> bool:
            return self.progress.elapsed < end and self.counts["measured"] + owed < most

        while (waiting := [each for each in self.files if each.idle < _PATIENCE]) and may_start():
            while (waiting and may_start()) or pool.busy:
                self._show()
                if waiting and may_start() and pool.has_room:
                    left = end - self.progress.elapsed
                    fair = left / (sum(each.seconds for each in waiting) or math.inf)
                    each = waiting.pop(0)
                    count = _MOST if each.best is None else max(_FEWEST, min(_MOST, fair))
                    count = int(min(count, most - self.counts["measured"] - owed))
                    asked = replace(
                        each.round(), start=each.best, seed=1000 * seed + each.rounds, compiles=count, seconds=left
                    )
                    here = [each.owner.toolchain] * isinstance(pool, Here)
                    pool.submit((each, count), file_search.run, asked, *here)
                    owed += count
                else:
                    (each, count), (plan, size, spent, seconds) = pool.finished()
                    history.add(each.key, plan, size, spent, seconds / max(1, spent))
                    each.take(plan, size, seconds / max(1, spent))
                    self.counts["measured"] += spent
                    owed -= count

    def _linked(self, objects: Mapping[SizedFile, Path], name: str) -> dict[str, Path]:
        build, replaced = self.space.build, {each.owner.object.name: path for each, path in objects.items()}
        binaries = [binary for binary, link in build.binaries.items() if replaced.keys() & link.objects]
        return self.linker.link_all(build.binaries, dict.fromkeys(binaries, replaced), None, name)

    def _bytes(self, objects: Mapping[SizedFile, Path]) -> int:
        """Of the programs, or of the objects where the build links none."""
        paths = self._linked(objects, "sized").values() or objects.values()
        return sum(code_size(self.space.build.toolchain, path) for path in paths)

    def _fault(self, objects: Mapping[SizedFile, Path]) -> str:
        linked = self._linked({**self.present, **objects}, "candidate")
        for runner in self.runners:
            runner.install(linked)
            if fault := runner.fault(runner.run(patience=3)):
                return ": ".join(fault)
        return ""

    def _winners(self) -> dict[SizedFile, Path]:
        """Made again here, and run together. After a fault, each is added in turn."""
        made = {}
        for each in self.files:
            self.progress.show("confirming")
            if each.best is not None and each.bytes < each.present_bytes:
                (smallest := shrinking.Smallest(each.round().recompiler(each.owner.toolchain))).attempt(each.best)
                if smallest.object.size.fixed < each.present_bytes:
                    made[each] = self.linker.stored(smallest.object.content)
        if not made or not self._fault(made):
            return made
        if fault := self._fault({}):
            raise UserError(f"relinked with today's plans, the baseline is not right: {fault}; set candidates to 0")
        kept: dict[SizedFile, Path] = {}
        for each, path in made.items():
            if fault := self._fault({**kept, each: path}):
                self.progress.say(f"{each.owner.source}  rejected: {fault}")
            else:
                kept[each] = path
        return kept

    def _write(self, winners: list[SizedFile]) -> list[FileEntry]:
        """A file's entry takes the place of its present and its stale ones."""
        entries = [
            FileEntry(e.owner.source, e.hash, e.best or SizePlan(), 0, e.owner.toolchain.version) for e in winners
        ]
        stale = locking.stale(locking.read(self.workload.lock), self.space.build)
        sources = {entry.file for entry in entries}
        old = [entry for entry in stale if isinstance(entry, FileEntry) and entry.file in sources and entry.hash]
        locking.update(self.workload.lock, entries, [*old, *(entry for each in winners for entry in each.governing)])
        self.space.build.touch_sources(self.workload.root, sources)
        return entries

    def run(self, cluster: Cluster | None, seed: int, most_trials: float, fresh: bool) -> Outcome:
        history = SizeHistory(self.space.state / "history-sizes.jsonl", fresh)
        for each in self.files:
            for plan, size, spent, seconds in history.rounds.get(each.key, ()):
                each.take(plan, size, seconds)
                self.counts["resumed"] += spent
        self._search(cluster or Here(), history, seed, most_trials)
        winners = self._winners()
        before, after = self._bytes(self.present), self._bytes({**self.present, **winners})
        if after >= before:
            return Outcome("size", Verdict("no plan that was tried beat the build as it is"), [], self.counts, [])
        ratios = {"gain": before / after, "over clang": self._bytes({e: e.owner.object for e in self.present}) / after}
        verdict = Verdict("", {name: Estimate(ratio, ratio, ratio) for name, ratio in ratios.items()}, 1, after)
        return Outcome("size", verdict, [], self.counts, [], self._write(list(winners)))
