"""Run a build through ccwrap, and read what became of each of its commands."""

from __future__ import annotations

import os
import shlex
import threading
from ast import literal_eval
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core.errors import UserError
from ccwrap.core.progress import Meter
from ccwrap.driver import builds
from ccwrap.driver.wrapper import JOURNAL_VARIABLE
from ccwrap.measure.execution import execute

_DETOURS = ("bypassed.", "fallbacks.")


@dataclass(frozen=True)
class Entry:
    folder: str
    compiler: str
    arguments: list[str]
    sources: list[str]
    counts: Mapping[str, int]
    seconds: float
    own: float = 0  # of those, the seconds of clang's own compiles
    planned: Sequence[tuple[str, str]] = ()
    detail: str = ""
    accounts: Sequence[tuple[str, str]] = ()  # each module's source, and its `driver.account` as JSON

    @property
    def detour(self) -> tuple[str, str] | None:
        """`bypassed` or `fallbacks`, and the reason."""
        kind, _, reason = next((name for name in self.counts if name.startswith(_DETOURS)), "").partition(".")
        return (kind, reason) if reason else None

    def path(self, source: str) -> str:
        return os.path.realpath(os.path.join(self.folder, source))


class Journal:
    """Without `cache`, its builds share one in `scratch` that starts empty, so that the first compiles every file."""

    def __init__(self, scripts: Path, scratch: Path, cache: str = "") -> None:
        self._path = scratch / "journal"
        own = {"CCWRAP_SERVER_IDLE": "15", JOURNAL_VARIABLE: str(self._path)}
        self.environment = os.environ | builds.variables(scripts, cache or str(scratch / "cache")) | own

    def build(self, command: str, folder: Path, **added: str) -> list[Entry]:
        """Raises UserError if it fails."""
        self._path.write_bytes(b"")
        if (done := execute(command, folder, self.environment | added, builds.TIMEOUT)).status != 0:
            raise UserError(f"`{command}` {done.ending}\n{done.tail}".rstrip())
        return [Entry(**literal_eval(line)) for line in self._path.read_text().splitlines()]

    def watched_build(self, command: str, folder: Path, **added: str) -> list[Entry]:
        """Like `build`, and shows how many commands it has run."""
        self._path.write_bytes(b"")
        ended = threading.Event()

        def watch() -> None:
            with Meter("building", "command") as meter:
                while not ended.wait(0.5):
                    meter.reach(self._path.read_bytes().count(b"\n"))

        (watcher := threading.Thread(target=watch)).start()
        try:
            return self.build(command, folder, **added)
        finally:
            ended.set()
            watcher.join()

    def compile(self, folder: Path, program: str, arguments: Sequence[str]) -> list[Entry]:
        """`program` is ccwrap or ccwrap++. The object goes to the scratch folder."""
        compiler = self.environment["CXX" if "++" in program else "CC"]
        return self.build(shlex.join([compiler, *arguments, "-o", str(self._path.with_name("o.o"))]), folder)
