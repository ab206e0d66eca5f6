"""Run a build through ccwrap, and read what became of each of its commands."""

from __future__ import annotations

import json
import os
import shlex
import threading
from ast import literal_eval
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.progress import Meter
from ccwrap.driver import builds
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import names_compiler
from ccwrap.driver.wrapper import JOURNAL_VARIABLE
from ccwrap.measure.execution import execute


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

    @property
    def detour(self) -> tuple[str, str] | None:
        """`bypassed` or `fallbacks`, and the reason."""
        kind, _, reason = next((name for name in self.counts if "." in name), "").partition(".")
        return (kind, reason) if reason else None

    def path(self, source: str) -> str:
        return os.path.realpath(os.path.join(self.folder, source))


class Journal:
    """Its builds share a cache in `scratch`, which starts empty, so that the first one compiles every file."""

    def __init__(self, scripts: Path, scratch: Path) -> None:
        self._path = scratch / "journal"
        own = {"CCWRAP_SERVER_IDLE": "15", JOURNAL_VARIABLE: str(self._path)}
        self.environment = os.environ | builds.variables(scripts, str(scratch / "cache")) | own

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

    def compile(self, folder: Path, words: Sequence[str]) -> list[Entry]:
        """With ccwrap in place of its compiler, and with no output where the build keeps its own."""
        arguments = next((words[n:] for n in range(1, len(words)) if not names_compiler(words[n])), [])
        is_cxx = any("++" in os.path.basename(word) for word in words[: len(words) - len(arguments)])
        here = os.getcwd()
        try:
            os.chdir(folder)
            command = Command(list(arguments))
        except OSError as error:
            raise UserError(f"{folder}: {error.strerror}") from None
        finally:
            os.chdir(here)
        if command.bypass and command.bypass.reason not in ("size-objective", "stream"):
            counts = {f"bypassed.{command.bypass.reason}": 1}
            return [
                Entry(str(folder), "", list(arguments), list(command.sources), counts, 0, detail=command.bypass.detail)
            ]
        start, output = [self.environment["CXX" if is_cxx else "CC"], *command.flags], str(self._path.with_name("o.o"))
        commands = (
            [*start, "-x", language, source, "-c", "-o", output] for source, language in command.sources.items()
        )
        return [entry for each in commands for entry in self.build(shlex.join(each), folder)]


def _command(entry: object) -> tuple[str, list[str]]:
    match entry:
        case {"directory": str(folder), "arguments": [_, *_] as words} if all(isinstance(w, str) for w in words):
            return folder, list(map(str, words))
        case {"directory": str(folder), "command": str(command)}:
            return folder, shlex.split(command)
    raise ValueError(f"{json.dumps(entry)[:120]} needs `directory`, and `command` as text or `arguments` as a list")


def database(path: Path) -> list[tuple[Path, list[str]]]:
    """The folder and words of each command of a compile_commands.json."""
    try:
        if not (isinstance(entries := json.loads(files.user_text(path.read_bytes())), list) and entries):
            raise ValueError("it is empty, or does not start with [")
        return [(path.resolve().parent / folder, words) for folder, words in map(_command, entries)]
    except ValueError as error:
        raise UserError(f"{path} is no list of commands: {error}") from None
