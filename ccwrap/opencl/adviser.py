"""Answer the layer's questions, and keep what it reports."""

from __future__ import annotations

import contextlib
import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import models, tally
from ccwrap.opencl.race import ORIGINAL, Plan, Race
from ccwrap.opencl.record import Record, Seen
from ccwrap.opencl.rule import CHOICES, Coarsening, Refusal
from ccwrap.opencl.tally import Tally
from ccwrap.opencl.twins import Builds, identity

_LARGE = 1 << 12  # work-items. A smaller launch is not read until it has run for long enough to be timed.
_LEAST_KEPT = 1e-3  # seconds that a kernel must take in a run for that to be remembered
_FOR_GOOD = 2**63  # launches
_ASKED = 1  # the number of the only choice, if one is asked for


@dataclass
class _Kind:
    """Of launch, in this run."""

    seen: Seen
    race: Race = field(default_factory=Race)
    key: str = ""  # under which the race is kept
    counted: int = 0  # launches that the race knows of
    stopwatches: dict[int, int] = field(default_factory=dict)  # that are not read yet, with their choices
    rehearsed: set[int] = field(default_factory=set)
    lacks_times: bool = False
    told: tuple[int, int] | None = None  # the best choice and the number of untried ones, as a line last gave them


class Adviser:
    """Unless a coarsening is `asked`, the model in `folder` proposes and times decide. `say` gets lines about kernels.

    If it `is_eager`, a round of timing does not wait until the kernel has earned its cost.
    """

    def __init__(
        self,
        toolchain: Toolchain,
        store: Store,
        folder: str,
        asked: Coarsening | None,
        is_eager: bool,
        counters: Tally,
        say: Callable[[str], None],
    ) -> None:
        self._toolchain, self._store, self._folder, self._say = toolchain, store, folder, say
        self.asked, self._is_eager, self.tally = asked, is_eager, counters
        self._choices = dict(enumerate([asked] if asked else CHOICES, 1))
        self._counters, self._kinds, self._lock = dict[Seen, int](), dict[int, _Kind](), threading.Lock()
        self._builds = Builds(toolchain, store)
        self._failures: set[tuple[Seen, int]] = set()  # kernels with their choices

    @cached_property
    def _model(self) -> models.Model:
        return models.Model(models.COARSENING, self._folder)

    @contextlib.contextmanager
    def _refusing(self, kind: _Kind, choice: int = ORIGINAL) -> Iterator[None]:
        """A failure bars the choice, or with none the kernel."""
        try:
            yield
        except Exception as error:
            why = str(error) if isinstance(error, UserError) else f"a fault in ccwrap: {error!r}"
            if choice and not self.asked:
                kind.race.bar(choice)
                self._say(f"{kind.seen.name}: goes without {self._choices[choice]}: {why}")
            else:
                kind.race, kind.key = Race([], why), ""  # the cause may pass, so it is not kept
                self._say(f"{kind.seen.name}: left alone: {why}")

    def _counter(self, seen: Seen) -> int:
        if seen not in self._counters and (counter := self.tally.take(tally.OF_A_SHAPE)):
            self._counters[seen], self._kinds[counter] = counter, (kind := _Kind(seen))
            with self._refusing(kind):
                if not self.asked:
                    kind.key = files.digest(
                        "race", identity(self._toolchain.banner), self._model.card.checksum, seen.key
                    )
                    kind.race = Race(**json.loads(self._store.get(kind.key) or "{}"))
            if kind.race.refusal:
                self._say(f"{seen.name}: left alone: {kind.race.refusal}")
        return self._counters.get(seen, 0)

    def _keep(self, kind: _Kind) -> None:
        if kind.key and (kind.race.untried is not None or kind.counted * kind.race.seconds > _LEAST_KEPT):
            self._store.put(kind.key, json.dumps(asdict(kind.race)).encode())

    def _update(self, counter: int) -> None:
        """Tell the race what has run since."""
        race, launches = (kind := self._kinds[counter]).race, self.tally[counter + tally.LAUNCHES]
        stopped = [(kind.stopwatches.pop(each), self.tally[each]) for each in [*kind.stopwatches] if self.tally[each]]
        kind.lacks_times = {nanoseconds for _, nanoseconds in stopped} == {tally.NO_TIME}
        for choice, nanoseconds in stopped:
            if nanoseconds != tally.NO_TIME:
                race.add(choice, nanoseconds * 1e-9)
        race.count(launches - kind.counted)
        kind.counted = launches
        for choice in [race.best, *race.times, *(race.untried or ())]:
            if (replace(kind.seen, numbers=""), choice) in self._failures:
                race.bar(choice)
        if race.judge():
            self._keep(kind)
            if (state := (race.best, len(race.untried or ()))) != kind.told:
                kept = f"{self._choices[race.best]}, at {race.gain:.2f}x" if race.best else "the original"
                self._say(f"{kind.seen.name}: timing keeps {kept}; choices left to time: {state[1]}")
                kind.told = state

    def _ask_the_model(self, kind: _Kind) -> None:
        race, twins = kind.race, self._builds.twins(kind.seen)
        try:
            suited, sure = twins.choices(kind.seen, self._model)
        except Refusal as refusal:
            race.untried, race.refusal = [], str(refusal)
            self._say(f"{kind.seen.name}: left alone: {refusal}")
        else:
            numbers = {choice: number for number, choice in self._choices.items()}
            builds = twins.build_seconds(kind.seen.name)
            race.learn([numbers[each] for each in suited], numbers[sure] if sure else ORIGINAL, builds)

    def _rehearse(self, kind: _Kind, choice: int) -> None:
        if choice and choice not in kind.rehearsed:
            self._builds.twins(kind.seen)  # whose failure is not the choice's
            with self._refusing(kind, choice):
                self._builds.rehearse(kind.seen, self._choices[choice])
                kind.rehearsed.add(choice)

    def _planned(self, counter: int) -> Plan:
        self._update(counter)
        race, seen = (kind := self._kinds[counter]).race, kind.seen
        if race.untried is None and (race.debt <= 0 or self._is_eager or seen.items >= _LARGE):
            self._ask_the_model(kind)
        if not race.times and (race.debt <= 0 or (self._is_eager and race.untried)):
            race.start()
        for choice in [race.best, *race.times]:
            self._rehearse(kind, choice)
        if kind.lacks_times:  # perhaps only for now, as when the program's own launch was wrong
            return race.plan()._replace(rest=kind.counted // 4)
        return race.plan()

    def _plan(self, counter: int, obstacle: str) -> bytes:
        kind, plan = self._kinds[counter], Plan(ORIGINAL, _FOR_GOOD, [])
        with self._refusing(kind):
            if obstacle:
                raise UserError(obstacle)
            if self.asked:
                self._rehearse(kind, _ASKED)
            if not kind.race.refusal:
                plan = Plan(_ASKED, _FOR_GOOD, []) if self.asked else self._planned(counter)
        if not (first := self.tally.take(len(plan.turns))):
            plan = Plan(plan.best, _FOR_GOOD, [])
        kind.stopwatches |= dict(enumerate(plan.turns, first))
        return " ".join(map(str, [plan.best, plan.rest, first, *plan.turns])).encode()

    def _about(self, question: str, counter: int, choice: int, detail: str) -> bytes:
        kind = self._kinds[counter]
        if question == "plan":
            return self._plan(counter, detail)
        if question == "source":
            with self._refusing(kind):
                twins = self._builds.twins(kind.seen)
                if not self.asked:  # the text may have changed, with what was learnt of the device's macros
                    twins.check_products(kind.seen)
                return twins.source(kind.seen, self._choices[choice])
            return b""
        with self._refusing(kind, choice):
            if question == "failed":  # the layer builds it only once, whatever the kernel's sizes
                self._failures.add((replace(kind.seen, numbers=""), choice))
                self._builds.learn(kind.seen, detail)
                raise UserError(detail.strip()[:500])
            outcome = (
                "runs coarsened, with" if question == "coarsened" else "the original runs where the sizes do not suit"
            )
            self._say(f"{kind.seen.name}: {outcome} {self._choices[choice]}")
        return b""

    def answer(self, request: bytes) -> bytes:
        question, *rest = [*map(os.fsdecode, request.split(b"\0")[:-1])] or [""]
        is_launch = len(rest) == len(Seen.__dataclass_fields__)
        if question == "built" and is_launch:
            with contextlib.suppress(UserError):
                return Seen(*rest).fingerprint(self._toolchain).encode()
        with self._lock:
            if question == "count" and is_launch:
                return b"%d" % self._counter(Seen(*rest))
            if question not in ("built", "count") and len(rest) == 3:
                return self._about(question, int(rest[0]), int(rest[1]), rest[2])
        return b""

    def finish(self) -> Record:
        """When the program has ended."""
        with self._lock:
            for counter, kind in self._kinds.items():
                self._update(counter)
                self._keep(kind)
            counts = [self.tally[counter + tally.LAUNCHES] for counter in self._kinds]
            return Record(list(self._counters), counts, *(self.tally[each] for each in range(tally.HABITS + 1)))

    def _why_original(self, kind: _Kind) -> str:
        race = kind.race
        if race.refusal or self.asked:
            return race.refusal or "the driver refused it"
        if race.times or race.rounds:
            return "timing was under way" if race.best or race.times else "the original was the fastest"
        return "its time came too late for this run" if race.debt <= 0 else "it has not run for long enough to be timed"

    def outcomes(self) -> Counter[tuple[str, str]]:
        """How many launches each kernel had, by why they ran as the original. That is empty for the coarsened ones."""
        found = Counter[tuple[str, str]]()
        found["", "its program was not built from source, or it is a clone"] = self.tally[tally.WITHOUT_SOURCE]
        found["", "the layer cannot see all its arguments or options"] = self.tally[tally.OPAQUE]
        for counter, kind in self._kinds.items():
            launches, coarsened, unsuited = (self.tally[counter + each] for each in range(tally.OF_A_SHAPE))
            found[kind.seen.name, ""] += coarsened
            found[kind.seen.name, "no coarsening suits its sizes"] += unsuited
            found[kind.seen.name, self._why_original(kind)] += launches - coarsened - unsuited
        return +found
