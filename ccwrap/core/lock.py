"""ccwrap.lock: tuned and hand-written plans. It holds numbers and names only, so it cannot run or load anything."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.plan import FUNCTION_KEYS, FunctionPlan, PlanError, SizePlan
from ccwrap.core.spelling import unknown

VERSION = 1
OBJECTIVES = ("time", "size", "energy", "estimated energy")
SELECTORS = ("name", "file", "hash", "compiler", "objective")
HEADING = re.compile(r"\s*\[\[\s*function\s*\]\]")
FILE_HEADING = re.compile(r"\s*\[\[\s*file\s*\]\]")
_FILE_SELECTORS, _FILE_KEYS = ("name", "hash", "compiler"), ("steps", "functions")


@dataclass(frozen=True)
class Entry:
    name: str
    file: str  # relative to the lock file; empty for any
    hash: str  # of the function that the plan was made for; empty for any
    plan: FunctionPlan = field(hash=False)
    line: int
    compiler: str = ""  # the version that it was tuned with; empty for any
    objective: str = ""  # what it was tuned for

    @property
    def key(self) -> tuple[str, str, str, str, bool]:
        """No two entries share this. A source may be compiled several ways, each with a function of this name."""
        return self.file, self.name, self.hash, self.compiler, self.objective == "size"

    def staleness(self, function_hash: str, compiler: str) -> str:
        """Empty when the entry holds for this function and compiler."""
        if self.compiler not in ("", compiler):
            return f"it was tuned with clang {self.compiler}, and this is {compiler}"
        return "" if self.hash in ("", function_hash) else "the function has changed"


@dataclass(frozen=True)
class FileEntry:
    """A plan for the size of a whole file."""

    file: str  # relative to the lock file
    hash: str  # of the module that the plan was made for; empty for any
    plan: SizePlan = field(hash=False)
    line: int
    compiler: str = ""

    @property
    def name(self) -> str:
        return self.file

    @property
    def key(self) -> tuple[str, str, str, str, bool]:
        return self.file, "", self.hash, self.compiler, True

    def staleness(self, module_hash: str, compiler: str) -> str:
        if self.compiler not in ("", compiler):
            return f"it was tuned with clang {self.compiler}, and this is {compiler}"
        return "" if self.hash in ("", module_hash) else "the file's code or target has changed"


@dataclass(frozen=True)
class Lock:
    path: str = ""
    entries: tuple[Entry, ...] = ()
    files: tuple[FileEntry, ...] = ()

    def find_file(self, source: str, module_hash: str, compiler: str) -> FileEntry | None:
        """The most specific entry that holds."""
        holding = (e for e in self.files if e.file == source and not e.staleness(module_hash, compiler))
        return max(holding, key=lambda entry: (bool(entry.hash), bool(entry.compiler)), default=None)

    def find(self, source: str, name: str, function_hash: str, compiler: str, for_size: bool) -> Entry | None:
        """The most specific entry that holds, or else a stale one. A build for size takes only plans for size.

        A link may not know a function's source, which then is empty and fits any entry.
        """
        fitting = [entry for entry in self._by_name.get(name, ()) if entry.file in ("", source) or not source]
        fitting = [entry for entry in fitting if entry.objective == "size" or not for_size]

        def rank(entry: Entry) -> tuple[bool, ...]:
            holds = not entry.staleness(function_hash, compiler)
            return holds, bool(entry.file), bool(entry.hash), bool(entry.compiler), entry.objective != "size"

        return max(fitting, key=rank, default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self.entries:
            found.setdefault(entry.name, []).append(entry)
        return found


_Kind = TypeVar("_Kind", Entry, FileEntry)


def _checked(table: object, heading: str, selectors: tuple[str, ...], keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise PlanError(f"write each entry under its own [[{heading}]]")
    for key, value in table.items():
        if key not in (*selectors, *keys):
            raise PlanError(unknown("key", key, (*selectors, *keys)))
        if key in selectors and not (isinstance(value, str) and value):
            raise PlanError(f"{key} must be a string, not {value!r}")
    if "name" not in table:
        raise PlanError("the entry has no name")
    return table


def _relative(path: str) -> str:
    return os.path.normpath(path.replace("\\", "/"))


def _file_entry(given: object, line: int) -> FileEntry:
    table = _checked(given, "file", _FILE_SELECTORS, _FILE_KEYS)
    plan = SizePlan.from_data(table)
    if os.path.isabs(table["name"]):
        raise PlanError(f"name must be relative to the lock file, not {table['name']!r}")
    return FileEntry(_relative(table["name"]), table.get("hash", ""), plan, line, table.get("compiler", ""))


def _entry(given: object, line: int) -> Entry:
    table = _checked(given, "function", SELECTORS, FUNCTION_KEYS)
    if table.get("objective", "time") not in OBJECTIVES:
        raise PlanError(unknown("objective", table["objective"], OBJECTIVES))
    plan = FunctionPlan.from_data({key: table[key] for key in FUNCTION_KEYS if key in table})
    file = _relative(table["file"]) if "file" in table else ""
    compiler, objective = table.get("compiler", ""), table.get("objective", "")
    return Entry(table["name"], file, table.get("hash", ""), plan, line, compiler, objective)


def _entries(
    path: str, heading: str, tables: object, lines: list[int], parse: Callable[[object, int], _Kind]
) -> tuple[_Kind, ...]:
    if not isinstance(tables, list):
        raise UserError(f"{path}: write each entry under its own [[{heading}]], with double brackets")
    starts = iter(lines)
    entries: dict[object, _Kind] = {}
    for table in tables:
        line = next(starts, 1)
        try:
            entry = parse(table, line)
        except PlanError as error:
            raise UserError(f"{path}:{line}: {error}") from None
        if (first := entries.setdefault(entry.key, entry)) is not entry:
            raise UserError(f"{path}:{line}: {entry.name} already has an entry at line {first.line}")
    return tuple(entries.values())


def read(path: str) -> Lock:
    try:
        text = files.user_text(files.read(path))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None

    def lines(pattern: str | re.Pattern[str]) -> list[int]:
        return [number for number, line in enumerate(text.split("\n"), 1) if re.match(pattern, line)]

    if conflicts := lines("<<<<<<<"):
        raise UserError(f"{path}:{conflicts[0]}: a merge conflict; keep one side and remove the markers")
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from None
    if isinstance(version := data.pop("version", VERSION), str):
        raise UserError(f"{path}: version must be a number, without quotes: version = {VERSION}")
    if version != VERSION:
        raise UserError(f"{path}: this ccwrap reads version {VERSION}, not {version!r}; upgrade ccwrap")
    for key in data.keys() - {"function", "file"}:
        raise UserError(f"{path}: {unknown('key', key, ('version', 'function', 'file'))}")
    return Lock(
        path,
        _entries(path, "function", data.get("function", []), lines(HEADING), _entry),
        _entries(path, "file", data.get("file", []), lines(FILE_HEADING), _file_entry),
    )
