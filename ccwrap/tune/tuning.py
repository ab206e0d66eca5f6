"""One run of tune, from the finished build to the lock file.

The stages are:
- Build once, in a copy, as plain clang would, and record each compile and link.
- Check with three runs that the baseline is right and repeatable.
- Take the profile, and time the build with it. If the budget allows, also time clang's build under ThinLTO.
- Sample on a CPU-time timer, and keep up to 16 functions with at least 1% each. One more run counts their loops' trips.
  Where hardware counters can be read, cache misses move tiling and padding forward in a function's search, and branch
  misses move pass sequences forward.
- Try moves on all hot functions at once: alignment, wide copies, branches and selects. From those that gain, search
  each function in turn, first by the guesses and then by the swarm and sequence mining alternately. A trial's runs
  alternate with the baseline's over eight layouts, and stop once it is clearly behind. A run that takes ten times the
  baseline's time and 3 s has hung.
- Retime each function's three best and put them together. Try that with the gains that were too small to prove alone,
  and with every hot function aligned or cloned. Then drop each part that does not matter.
- Confirm over 6 to 40 fresh layouts. The winner's interval, by Student's t, must lie above 1, and its gain be at least
  0.5%.
"""

from __future__ import annotations

import json
import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.exclusion import EXCLUDED
from ccwrap.core.lock import Entry, FileEntry, Lock
from ccwrap.core.progress import Countdown
from ccwrap.measure.cluster import Cluster, Here, Pool
from ccwrap.tune import confirmation, counting, locking, searching, targets, tree, trial, worker
from ccwrap.tune.bench import Bench
from ccwrap.tune.confirmation import Verdict
from ccwrap.tune.duel import MAX_LAYOUTS, MIN_LAYOUTS, Faulty
from ccwrap.tune.history import History
from ccwrap.tune.linking import Linker
from ccwrap.tune.planning import Planning
from ccwrap.tune.profiling import Finding, Profiling
from ccwrap.tune.runs import Runner
from ccwrap.tune.selection import Selection
from ccwrap.tune.strategy import Strategy
from ccwrap.tune.trial import Candidate
from ccwrap.tune.trials import Trials
from ccwrap.tune.variants import Variants
from ccwrap.tune.workload import Workload
from ccwrap.tune.workspace import Workspace

# Where each stage ends, as a part of the time between the sampling and the confirmation.
_SEARCH, _FINALISTS, _WHOLE = 0.70, 0.81, 0.89
_CONFIRMATION = 0.1  # of the budget


@dataclass(frozen=True)
class Outcome:
    objective: str
    verdict: Verdict
    entries: list[Entry]  # that were written
    counts: Counter[str]
    reproducers: list[Path]
    files: Sequence[FileEntry] = ()  # the entries for whole files that were written
    profile: Finding = field(default_factory=Finding)
    unsearched: tuple[float, float] | None = None  # shares of the time: all that got no trial, and what still could


class Tuning:
    def __init__(
        self, workload: Workload, settings: Settings, space: Workspace, progress: Countdown, fresh: bool
    ) -> None:
        build = space.build
        if workload.objective == "auto":
            for_size = {each.for_size for binary in build.binaries for each in build.linked_into(binary)} == {True}
            workload = replace(workload, objective="size" if for_size else "time")
        self.workload, self.settings, self.space, self.progress = workload, settings, space, progress
        self.for_size = workload.objective == "size"
        if settings.objective == "size" and not self.for_size:
            raise UserError(f"a build for size ({settings.given['objective'][1]}) would ignore these plans")

        progress.show("checking the baseline")
        runner = Runner(workload, build, workload.run, space.scratch)
        second = Runner(workload, build, workload.confirm, space.scratch) if workload.confirm else None
        if not any(workload.check.lines(content or b"") for content in runner.expected.values()):
            progress.say("warning: the run prints nothing and [tune] names no outputs, so only its status is checked")
        may_reassociate = not workload.check.is_exact and workload.check.has_real_number(runner.expected)
        if not (may_reassociate or workload.check.is_exact):
            progress.say("warning: no output holds a real number to check the tolerance on, so no sum is reordered")
        build.require_binaries()
        planning = Planning(settings, Linker(build.toolchain, space.scratch, not build.is_cross), build.tree.root)
        self.profiling = Profiling(space, settings, [runner, *filter(None, [second])], planning, progress)
        self.finding = self.profiling.run(fresh)
        self.space = replace(space, build=self.profiling.build)
        if workload.budget:
            self._prepare(runner, second, planning, may_reassociate, fresh)

    def _prepare(
        self, runner: Runner, second: Runner | None, planning: Planning, may_reassociate: bool, fresh: bool
    ) -> None:
        """For the search."""
        workload, space, build = self.workload, self.space, self.space.build
        asked = repr((workload.outputs, workload.check, workload.objective, workload.meter, workload.overlap))
        asked += self.profiling.identity
        path = space.state / f"history-{files.digest(build.identity, runner.identity, asked)[:16]}.jsonl"
        if fresh:
            path.unlink(missing_ok=True)
        self.history = History(path)

        if not self.history.targets:
            self._find_targets(runner, planning.linker)
        variants = Variants(build, self.history.targets, planning)
        self.bench = Bench(variants, runner, second)
        if self.history.noise is None:
            self.history.add_noise(self.bench.noise)
        self.noise = self.history.noise or 0.0
        locked = locking.read(workload.lock)
        self.strategies = [
            Strategy(variants, number, self.noise, self.for_size, may_reassociate)
            for number in range(len(variants.targets))
            if self._is_ours(locked, number)
        ]

    def _find_targets(self, runner: Runner, linker: Linker) -> None:
        build = self.space.build
        self.progress.show("finding the largest functions" if self.for_size else "finding the hot functions")
        if self.for_size:
            chosen = targets.largest(build)
        elif build.is_cross:
            chosen = targets.with_loops(build)
        else:
            chosen = targets.hottest(build, runner, linker, min(30, self.workload.budget / 30))
            counting.weigh_loops(build, runner, linker, chosen)
        if not chosen:
            raise UserError("no program in the tree holds a function that the build compiled through ccwrap")
        self.history.add_targets(chosen)

    def _governing(self, locked: Lock, number: int) -> Entry | None:
        target, owner = self.bench.variants.targets[number], self.bench.variants.owners[number]
        for_size = owner.for_size or self.settings.objective == "size"
        return locking.governing(locked, owner, target.name, target.hash, for_size)

    def _is_ours(self, locked: Lock, number: int) -> bool:
        """Also lists the target."""
        target, owner = self.bench.variants.targets[number], self.bench.variants.owners[number]
        entry, note = self._governing(locked, number), ""
        if owner.other_lock:
            note = f"left alone: {owner.other_lock} governs it"
        elif owner.request(self.settings).excludes(target.name):
            note = f"left alone: {EXCLUDED}"
        elif entry and not entry.hash:
            note = f"left alone: the entry at line {entry.line} was written by hand"
        elif entry and self.for_size and entry.objective != "size":
            note = f"left alone: the entry at line {entry.line} would win, unless the objective is set to size"
        elif owner.for_size and not self.for_size:
            note = "left alone: it is compiled for size"
        if note or number < 10:
            self.progress.say(f"{target.share:6.1%}  {target}  {note}".rstrip())
        return not note

    def _entries(self, candidate: Candidate) -> list[Entry]:
        entries = []
        for number, plan in candidate.items():
            target, version = self.bench.variants.targets[number], self.bench.variants.owners[number].toolchain.version
            file = "" if target.shared else target.source
            entries.append(Entry(target.name, file, target.hash, plan, 0, version, self.workload.objective))
        return entries

    def _trials(self, cluster: Cluster | None) -> Trials:
        variants = self.bench.variants
        pool: Pool = cluster or Here()
        call: tuple[Any, ...] = (self.bench.measure,)
        if cluster:
            project = worker.Project(
                os.urandom(8).hex(),
                self.workload,
                tree.spellings(self.workload.root),
                tree.pack(self.workload.root, self.space.skipped),
                variants.targets,
                variants.owners[0].toolchain.version,
                {name: getattr(self.settings, name) for name in worker.SHARED_SETTINGS},
                worker.environment(own=False),
            )
            call = worker.measure, cluster.share(project)
        present = json.dumps(trial.to_data(variants.make({}).applied))
        return Trials(self.history, pool, call, self._entries, self.space.state / "reproducers", present)

    def _best_so_far(self, start_gain: float) -> str:
        # A function cannot save much more than its share, whatever noise or an overlap of effects says.
        targets = self.history.targets
        saved = min(0.98, sum(min(searching.saving(each.bar), targets[each.number].share) for each in self.strategies))
        if self.for_size:
            return f"about {saved:.2%} smaller"
        kind = "as fast" if self.workload.objective == "time" else f"less {self.workload.objective}"
        return f"about {start_gain / (1 - saved):.2f}x {kind}"

    def _write(self, winner: Candidate) -> list[Entry]:
        """A function's new entry takes the place of its present and its stale ones. Those for size stand apart."""
        entries = self._entries(winner)
        renewed = {(entry.name, file) for entry in entries for file in (entry.file, "")}
        locked = locking.read(self.workload.lock)  # anew, since it may have been edited during the search
        stale = locking.stale(locked, self.space.build)
        old = [
            *(e for e in stale if isinstance(e, Entry) and (e.name, e.file) in renewed),
            *filter(None, (self._governing(locked, number) for number in winner)),
        ]
        locking.update(self.workload.lock, entries, [e for e in old if (e.objective == "size") == self.for_size])
        self.space.build.touch_sources(self.workload.root, {entry.file for entry in entries})
        return entries

    def _layouts(self) -> tuple[int, float]:
        """How many the confirmation uses, and the seconds that it will take."""
        bench = self.bench
        runs = 2 if bench.twins else 4  # for each layout, beside two links
        first, second = (runs * r.seconds + 2 * bench.link_seconds if r else 0 for r in (bench.runner, bench.second))
        if self.for_size:
            return 1, first + second
        layouts = int(_CONFIRMATION * self.workload.budget / (2 * first)) if self.noise else 0
        layouts = max(MIN_LAYOUTS, min(MAX_LAYOUTS, layouts))
        return layouts, layouts * first + confirmation.fewer(layouts) * ((4 if bench.twins else 2) * first + second)

    def _over_clang(self, verdict: Verdict, winner: Candidate) -> None:
        """Under a profile, which is a change to every source."""
        variants = self.bench.variants if self.workload.budget else None
        binaries = [name for target in variants.targets for name in target.binaries] if variants else []
        self.progress.show("timing against clang")
        try:
            tuned = variants.make(winner).objects if variants else {}
            verdict.estimates["over clang"] = self.profiling.over_clang(binaries, tuned)
        except Faulty as fault:
            self.progress.say(f"warning: it could not be timed against clang: {fault}")

    def _unsearched(self) -> tuple[float, float]:
        shares = [(self.history.targets[each.number].share, bool(each.tried)) for each in self.strategies]
        return max(0, 1 - sum(share for share, tried in shares if tried)), sum(
            share for share, tried in shares if not tried
        )

    def run(self, cluster: Cluster | None, seed: int, most_trials: float = math.inf) -> Outcome:
        outcome = Outcome(self.workload.objective, Verdict("a budget of 0 allows no search"), [], Counter(), [])
        winner: Candidate = {}
        if self.workload.budget:
            outcome, winner = self._search(cluster, seed, most_trials)
        if self.profiling.identity and (winner or self.finding.is_written):
            self._over_clang(outcome.verdict, winner)
        return replace(outcome, profile=self.finding)

    def _search(self, cluster: Cluster | None, seed: int, most_trials: float) -> tuple[Outcome, Candidate]:
        """And the plans that were written."""
        bench, progress, trials = self.bench, self.progress, self._trials(cluster)
        (layouts, confirming), start = self._layouts(), progress.elapsed
        # However short the budget or slow the build, the search gets a third of it.
        length = max(self.workload.budget - start - confirming, self.workload.budget / 3)
        if (total := start + length + confirming) > 1.5 * self.workload.budget:
            progress.say(f"warning: this may take {total:.0f} s; a quicker build or run would fit the budget")
        progress.budget = total
        pairs = max(3, min(12, round((0.5 if bench.twins else 1) / bench.runner.seconds))) if self.noise else 1
        selection = Selection(self.strategies, trials, self.noise, pairs * (1 + (length > 1000 * bench.runner.seconds)))

        def stage(name: str, end: float) -> Callable[[], bool]:
            trials.on_trial = lambda: progress.show(
                name, trials.counts["measured"] + trials.counts["resumed"], self._best_so_far(selection.start_gain)
            )
            trials.on_trial()
            return lambda: progress.elapsed < start + end * length

        in_time = stage("searching", _SEARCH if self.noise else _WHOLE)

        def may_start() -> bool:
            return in_time() and trials.counts["measured"] < most_trials

        if not (self.for_size or any(each.function.module.target.is_scheduled for each in self.strategies)):
            selection.open(may_start)
        searching.search(self.strategies, trials, pairs, seed, may_start)
        winner = selection.finalists(stage("retiming the finalists", _FINALISTS))
        winner = selection.whole(winner, stage("putting them together", _WHOLE if self.noise else 1))
        winner = selection.shrunk(winner, stage("shrinking the winner", 1))
        verdict = Verdict("no plan that was tried beat the build as it is")
        if not (any(trials.counts.values()) or in_time()):
            verdict = Verdict("the budget ran out before the first trial; give a larger one")
        if winner:
            stage("confirming", 1)
            verdict = confirmation.confirm(trials, bench, winner, layouts, bool(self.profiling.identity))
        entries = [] if verdict.refusal else self._write(winner)
        kept = winner if entries else {}
        outcome = Outcome(self.workload.objective, verdict, entries, trials.counts, trials.reproducers)
        return replace(outcome, unsearched=None if self.for_size else self._unsearched()), kept
