"""Find the fewest plans with which a test still fails."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core.errors import UserError
from ccwrap.driver import builds
from ccwrap.measure.execution import execute
from ccwrap.report.journal import Journal

Suspect = tuple[str, str]  # a source's path, and a function's name or *
_MOST_BYTES = 120_000  # of a variable of the environment


def pattern(source: str, name: str) -> str:
    """For the setting `exclude`. A function that a link planned has no source."""
    return ":".join(each if each == "*" else re.sub(r"[][*?,:\s]", "?", each) for each in (source, name) if each)


@dataclass
class Bisection:
    journal: Journal
    build: str
    folder: Path
    test: str
    timeout: float
    excluded: Sequence[str]  # by the user already

    def __post_init__(self) -> None:
        self._all: list[Suspect] = []

    def _fails(self, told: str) -> bool:
        done = execute(self.test, Path.cwd(), dict(os.environ), self.timeout)
        print(f"with {told}: the test {done.ending if done.status != 0 else 'passes'}", file=sys.stderr, flush=True)
        self._tail = done.tail
        return done.status != 0

    def _fails_with(self, kept: Sequence[Suspect]) -> bool:
        """A function that gets a plan only once others have none is excluded from then on."""
        while True:
            used = {"", *(source for source, _ in kept)}
            others = (
                (source, name if source in used else "*") for source, name in self._all if (source, name) not in kept
            )
            patterns = " ".join([*self.excluded, *dict.fromkeys(pattern(*each) for each in others)]) if kept else "*"
            if len(patterns) > _MOST_BYTES:
                raise UserError("there are too many plans to name; exclude some folders first, or build a part")
            new = [each for each in self._planned(CCWRAP_EXCLUDE=patterns) if each not in self._all]
            if not new:
                return self._fails(f"{len(kept)} of {len(self._all)} plans")
            self._all += new

    def _planned(self, **added: str) -> list[Suspect]:
        entries = self.journal.watched_build(self.build, self.folder, **added)
        sources = {entry.path(source) for entry in entries for source in entry.sources}
        if missing := sorted({source for source, _ in self._all} - sources - {""}):
            raise UserError(f"the build did not compile {missing[0]} again; {builds.ADVICE}")
        if not sources:
            raise UserError(builds.NOTHING_COMPILED)
        planned = [(source and entry.path(source), name) for entry in entries for source, name in entry.planned]
        return sorted(
            {each for each in planned if os.path.exists(each[0] or ".")}
        )  # and so not a configure script's probes

    def _narrowed(self, suspects: list[Suspect], beside: list[Suspect]) -> list[Suspect]:
        """The test fails with both lists, and not with the second alone."""
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        for half in first, second:
            if self._fails_with(beside + half):
                return self._narrowed(half, beside)
        needed = self._narrowed(first, beside + second)
        return needed + self._narrowed(second, beside + needed)

    def culprits(self) -> list[Suspect]:
        self._all = self._planned()
        if not self._fails(f"all {len(self._all)} plans"):
            raise UserError("the test passes with every plan, so there is nothing to look for")
        if not self._all or self._fails_with([]):
            raise UserError(f"the test also fails with no plan, as under plain clang\n{self._tail}".rstrip())
        found = self._narrowed(list(self._all), [])
        if not self._fails_with(found) or self._fails_with([]):
            raise UserError("the test does not always end alike with the same plans; make it repeat until it is sure")
        return found
