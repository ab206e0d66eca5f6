"""The first stage of tune: count a run, time the build under that profile, and keep it if it wins."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ccwrap.core import config, files
from ccwrap.core.config import Settings
from ccwrap.core.errors import Fallback
from ccwrap.core.job import PROFILE_OPTION
from ccwrap.core.profile import Profile
from ccwrap.core.progress import Countdown
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.symbols import code_size
from ccwrap.tune import collecting, guidance, thin
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.confirmation import WORTHWHILE
from ccwrap.tune.duel import Duel, Faulty, Side
from ccwrap.tune.planning import Planning
from ccwrap.tune.runs import Runner
from ccwrap.tune.workspace import Workspace

_LEAST_SHARE = 0.001  # of the counts, for a source's plans to matter to the time
_SHARE_OF_BUDGET, _LEAST_SECONDS = 0.08, 15  # for a duel that is still in doubt
_WORTH_ADVISING = 1.02
_AS_FAST, _WORTHWHILE_CODE = 0.997, 0.02  # for a profile that wins by its code alone
_FAILURES = (Fallback, Faulty, RuntimeError, subprocess.TimeoutExpired)


@dataclass
class Finding:
    refusal: str = ""  # why no new profile is kept
    is_written: bool = False
    is_for_code: bool = False  # it is as fast, and wins by making less code
    estimates: dict[str, Estimate] = field(default_factory=dict)  # of the new profile, and of ThinLTO


class Profiling:
    """`build` is the one that the search starts from. After `run`, its binaries are in the tree."""

    def __init__(
        self, space: Workspace, settings: Settings, runners: list[Runner], planning: Planning, progress: Countdown
    ) -> None:
        self._space, self._settings, self._runners, self._progress = space, settings, runners, progress
        self._planning, self._linker, self._workload = planning, planning.linker, runners[0].workload
        self._counts = guidance.of_tree(self._workload.root, settings)
        self.build = guidance.guided(space.build, self._counts, settings, self._linker)
        self._ran: list[str] = []  # the binaries

    @property
    def identity(self) -> str:
        """Of the profile in use; empty if there is none."""
        return files.digest(self._counts.text()) if self._counts and self.build is not self._space.build else ""

    def _obstacle(self) -> str:
        plain = self._space.build
        if not self._settings.profile:
            return f"it is turned off by {self._settings.given['profile'][1]}"
        if any(word.startswith(PROFILE_OPTION) for each in plain.compiles.values() for word in each.job.options):
            return "the build has one of its own"
        if plain.is_cross:
            return "the programs are for another processor"
        return "the objective is size" if self._workload.objective == "size" else ""

    def _hot(self, build: Build, counts: Profile, binaries: Collection[str]) -> list[Compile]:
        owners = dict.fromkeys(each for name in binaries for each in build.linked_into(name))
        return [each for each in owners if counts.share_of(each.keys) >= _LEAST_SHARE]

    def _side(self, build: Build, counts: Profile, binaries: Collection[str], tuned: Mapping[Compile, Path]) -> Side:
        planned = {each: self._planning.of(each) for each in self._hot(build, counts, binaries)}
        objects = {owner: each.object(each.present)[0] for owner, each in planned.items()} | dict(tuned)
        by_name = {owner.object.name: path for owner, path in objects.items()}
        return {name: self._linker.rebased(build.binaries[name], by_name) for name in binaries}

    def _duel(self, binaries: Collection[str]) -> tuple[Duel, Side]:
        """And plain clang's side."""
        plain = {name: self._space.build.binaries[name] for name in binaries}
        return Duel(self._runners, self._space.build.tree, self._linker, plain), plain

    def _uses(self, counts: Profile) -> Iterator[Profile]:
        """Counts can cost a hot function time. So those with a plan are left as they are next, and then all."""
        yield counts
        hot = {key for key, each in counts.functions.items() if each.total >= _LEAST_SHARE * counts.total}
        owners = self._hot(self._space.build, counts, self._ran)
        names = {name for each in owners for name, plan in self._planning.of(each).present.items() if plan}
        if set() < (planned := {key for key in hot if counts.functions[key].name in names}) < hot:
            yield replace(counts, unguided=planned)
        yield replace(counts, unguided=hot)

    def _makes_less_code(self, build: Build, counts: Profile, seconds: float) -> bool:
        """The cold sources, which lose all their plans, are planned only until enough is saved or the time is up."""

        def planned(owners: Iterable[Compile]) -> int:
            made = {each: self._planning.of(each) for each in owners if not each.is_linked}
            return sum(code_size(owner.toolchain, each.object(each.present)[0]) for owner, each in made.items())

        owners = {each for name in self._ran for each in self.build.linked_into(name) if not each.is_linked}
        plain = {each: code_size(each.toolchain, each.object) for each in owners}
        hot, deadline = self._hot(self.build, counts, self._ran), time.monotonic() + seconds
        wanted = _WORTHWHILE_CODE * sum(plain.values()) - planned(hot) + planned(self._hot(build, counts, self._ran))
        for owner in sorted(owners.difference(hot), key=plain.__getitem__, reverse=True):
            if wanted < 0 or time.monotonic() > deadline:
                break
            wanted -= planned([owner]) - plain[owner]
        return wanted < 0

    def _judge(self, counts: Profile, duel: Duel) -> Finding:
        self._progress.show("building with the profile")
        build = guidance.guided(self._space.build, counts, self._settings, self._linker)
        sides = [self._side(each, counts, self._ran, {}) for each in (build, self.build)]
        self._progress.show("timing the profile")
        seconds, found = max(_LEAST_SECONDS, _SHARE_OF_BUDGET * self._workload.budget), Finding()
        gain = found.estimates["gain"] = duel.gain(self._runners[0], sides[0], sides[1], seconds)
        # One that has gone stale is renewed unless that costs time, so that it goes on fitting the code.
        if gain.high < 1 or (not self.identity and (gain.low <= 1 or gain.speedup < WORTHWHILE)):
            is_as_fast = gain.high >= 1 and gain.speedup >= _AS_FAST
            found.is_for_code = is_as_fast and self._makes_less_code(build, counts, seconds)
            if not found.is_for_code:
                return replace(found, refusal="it did not beat the build as it is")
        for runner in self._runners[1:]:
            second = found.estimates["second input"] = duel.gain(runner, sides[0], sides[1])
            if second.high < 1:
                return Finding("it makes the second input worse", estimates=found.estimates)
        self._counts, self.build = counts, build
        return replace(found, is_written=True)

    def _best_use(self, counts: Profile, duel: Duel) -> Finding:
        """The first that wins. Otherwise, why the whole profile lost."""
        lost = []
        for use in self._uses(counts):
            if (found := self._judge(use, duel)).is_written:
                return found
            lost.append(found)
        return lost[0]

    def _try_thin(self, counts: Profile, duel: Duel, plain: Side, found: Finding) -> None:
        self._progress.show("trying ThinLTO")
        build = self._space.build
        if side := thin.side(build, self._ran, self._hot(build, counts, self._ran), self._linker):
            if (gain := duel.gain(self._runners[0], side, plain)).low > 1 and gain.speedup >= _WORTH_ADVISING:
                found.estimates["thin"] = gain

    def _take(self, subject: str) -> Finding:
        plain, start = self._space.build, self._progress.elapsed
        self._progress.show("counting a run")
        try:
            try:
                counts, self._ran = collecting.collect(plain, self._runners[0], self._linker, subject)
            finally:
                guidance.install(plain, plain.binaries, self._runners[0], self._linker)
            if not counts.functions:
                return Finding("the run reached no function that the build compiled with -O2 or -O3")
            duel, own = self._duel(self._ran)
            found = self._best_use(counts, duel)
        except _FAILURES as error:
            return Finding(" ".join(str(error).split())[:400])
        if found.is_written and self._counts:
            files.publish(os.path.realpath(self._workload.root / config.PROFILE_NAME), self._counts.text().encode())
            plain.touch_sources(self._workload.root)
            self._progress.say(
                f"kept {config.PROFILE_NAME}: {found.estimates['gain']}{', with less code' * found.is_for_code}"
            )
        # The trial takes about half as long as all this did, and the search needs most of the budget.
        if self._progress.elapsed + (self._progress.elapsed - start) / 2 < self._workload.budget / 2:
            try:
                self._try_thin(counts, duel, own, found)
            except _FAILURES as error:
                self._progress.say(f"ThinLTO is not advised: {str(error).strip().splitlines()[-1][-300:]}")
        return found

    def run(self, fresh: bool) -> Finding:
        """What was found for the same code, run and files is remembered, so that a search can go on."""
        if obstacle := self._obstacle():
            found = Finding(obstacle)
        else:
            subject = files.digest(self._space.build.identity, self._runners[0].identity)[:16]
            asked = files.digest(subject, self._workload.objective, self._workload.confirm)[:16]
            note = self._space.state / f"profile-{asked}.json"
            is_current = bool(self._counts and self.identity and self._counts.workload == subject)
            kept = json.loads(note.read_text() if note.exists() else "{}")
            if fresh or not (is_current or kept.get("lost")):
                found = self._take(subject)
                lost = bool(found.refusal and "gain" in found.estimates)
                files.publish(str(note), json.dumps({"lost": lost, **asdict(found)}).encode())
            else:
                why = (
                    "the present one is up to date" if is_current else f"{kept['refusal']} before; --fresh tries again"
                )
                thin_gain = {n: Estimate(**each) for n, each in kept.get("estimates", {}).items() if n == "thin"}
                found = Finding(why, estimates=thin_gain)
        if self._ran or self.identity:
            guidance.install(self.build, self.build.binaries, self._runners[0], self._linker)
        return found

    def over_clang(self, binaries: Collection[str], tuned: Mapping[Compile, Path]) -> Estimate:
        """The gain of the profile in use, with these objects. `binaries` are some that are known to run."""
        assert self._counts
        duel, plain = self._duel(names := list(dict.fromkeys([*self._ran, *binaries])))
        return duel.gain(self._runners[0], self._side(self.build, self._counts, names, tuned), plain)
