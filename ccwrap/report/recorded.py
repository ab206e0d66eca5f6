"""The commands of a build, from the records that its compiles left. Only what has no current record is compiled."""

from __future__ import annotations

import contextlib
import os
from ast import literal_eval
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core.config import Settings
from ccwrap.core.errors import Bypass, UserError
from ccwrap.core.progress import counted
from ccwrap.core.store import Store
from ccwrap.driver import notice, records
from ccwrap.driver.command import SOURCE_SUFFIXES, Command
from ccwrap.driver.invocation import Invocation
from ccwrap.report import database
from ccwrap.report.database import Listed
from ccwrap.report.journal import Entry, Journal


@dataclass(frozen=True)
class _Record:
    name: str
    entry: Entry
    is_current: bool
    output: str  # empty if it is gone


def _records(store: Store, path: str) -> list[_Record]:
    """The latest first, but for those whose folder is gone."""
    found = []
    for name, stamp, _, line in records.read(store, path):
        entry = Entry(**literal_eval(line))
        with contextlib.suppress(OSError), contextlib.chdir(entry.folder):
            command = Command(entry.arguments)
            output = os.path.realpath(command.output) * os.path.exists(command.output)
            found.append(_Record(name, entry, records.stamp_of(command) == stamp, output))
    return found


def _built_files(root: Path) -> Iterator[str]:
    """Sources, and what may be the output of a link."""
    for folder, below, names in os.walk(root):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for path in (os.path.join(folder, name) for name in sorted(names)):
            if os.path.splitext(path)[1] in SOURCE_SUFFIXES or os.access(path, os.X_OK):
                yield path


class Gathering:
    """`entries` grow with each call. `waiting` are the compiles that `compile_the_rest` will run."""

    def __init__(self, settings: Settings) -> None:
        self._store = Store(settings.dir, settings.maxsize)
        self.entries: list[Entry] = []
        self._known: set[str] = set()
        self.failures: list[str] = []
        self.waiting: dict[tuple[Path, tuple[str, ...]], Listed] = {}

    def _add(self, entry: Entry) -> None:
        """Each of a command's sources has its record."""
        if (key := str((entry.folder, entry.arguments))) not in self._known:
            self._known.add(key)
            self.entries.append(entry)

    def _take(self, listed: Listed) -> None:
        with listed.entered():
            for is_adapted in False, True:  # `cc` may well have been ccwrap
                arguments = listed.for_ccwrap(Settings(listed.file))[0] if is_adapted else list(listed.arguments)
                command = Command(Invocation("ccwrap", arguments).arguments)
                name, found = records.name_of(command), []
                for source in command.sources:
                    found += [
                        each.entry for each in _records(self._store, source) if each.name == name and each.is_current
                    ]
                if found and len(found) == len(command.sources):
                    for entry in found:
                        self._add(entry)
                    return
            try:
                compiles = list(database.compiles_of(arguments))
            except Bypass as bypass:
                counts = {f"bypassed.{bypass.reason}": 1}
                self._add(
                    Entry(str(listed.folder), "", arguments, list(command.sources), counts, 0, detail=bypass.detail)
                )
                return
            self.waiting |= {(listed.folder, tuple(each)): listed for each in compiles}

    def from_database(self, commands: Sequence[Listed]) -> None:
        for listed in commands:
            try:
                self._take(listed)
            except UserError as error:
                self.failures += [str(error)] * (str(error) not in self.failures)

    def from_tree(self, root: Path, only_links: bool = False) -> None:
        """For each source, the last compile of each output that is still there, or else its very last one."""
        for path in _built_files(root):
            found = [each for each in _records(self._store, path) if not (only_links and each.entry.sources)]
            for record in {each.output: each for each in reversed(found) if each.output}.values() or found[:1]:
                entry = record.entry
                if record.is_current:
                    self._add(entry)
                elif entry.sources:
                    self.from_database([Listed(Path(entry.folder), ("ccwrap", entry.compiler), tuple(entry.arguments))])

    def compile_the_rest(self, journal: Journal) -> None:
        """They leave their records, but no output where the build keeps its own."""
        for (folder, arguments), listed in counted(self.waiting.items(), "compiling", "file"):
            program = "ccwrap++" if listed.is_cxx else "ccwrap"
            try:
                with listed.entered():
                    notice.build_plugin(Invocation(program, list(arguments)).find(Settings(arguments[-1])))
                self.entries += journal.compile(folder, program, arguments)
            except UserError as error:
                self.failures.append(str(error))
