"""ccwrap.lock: plans given by hand. It holds numbers and names only, so it cannot run or load anything."""

from __future__ import annotations

import os
import re
import tomllib
from dataclasses import dataclass

from ccwrap import files
from ccwrap.errors import UserError
from ccwrap.plan import FUNCTION_KEYS, FunctionPlan, PlanError
from ccwrap.spelling import unknown

VERSION = 1
_SELECTORS = ("name", "file", "hash")


@dataclass(frozen=True)
class Entry:
    name: str
    file: str  # relative to the lock file; empty for any
    hash: str  # of the function that the plan was made for; empty for any
    plan: FunctionPlan
    line: int


@dataclass(frozen=True)
class Lock:
    path: str = ""
    entries: tuple[Entry, ...] = ()

    def for_source(self, source: str) -> dict[str, Entry]:
        """By function name. `source` is relative to the lock file; an entry that names it wins."""
        fitting = (entry for entry in self.entries if entry.file in ("", source))
        return {entry.name: entry for entry in sorted(fitting, key=lambda entry: entry.file)}


def _entry(table: object, line: int) -> Entry:
    if not isinstance(table, dict):
        raise PlanError("write each entry under its own [[function]]")
    for key, value in table.items():
        if key not in (*_SELECTORS, *FUNCTION_KEYS):
            raise PlanError(unknown("key", key, (*_SELECTORS, *FUNCTION_KEYS)))
        if key in _SELECTORS and not (isinstance(value, str) and value):
            raise PlanError(f"{key} must be a string, not {value!r}")
    if "name" not in table:
        raise PlanError("the entry has no name")
    plan = FunctionPlan.from_data({key: table[key] for key in FUNCTION_KEYS if key in table})
    file = os.path.normpath(table["file"].replace("\\", "/")) if "file" in table else ""
    return Entry(table["name"], file, table.get("hash", ""), plan, line)


def read(path: str) -> Lock:
    try:
        text = files.user_text(files.read(path))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None

    def lines(pattern: str) -> list[int]:
        return [number for number, line in enumerate(text.split("\n"), 1) if re.match(pattern, line)]

    if conflicts := lines("<<<<<<<"):
        raise UserError(f"{path}:{conflicts[0]}: a merge conflict; keep one side and remove the markers")
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from None
    if (version := data.pop("version", VERSION)) != VERSION:
        raise UserError(f"{path}: this ccwrap reads version {VERSION}, not {version!r}; upgrade ccwrap")
    tables = data.pop("function", [])
    for key in data:
        raise UserError(f"{path}: {unknown('key', key, ('version', 'function'))}")
    if not isinstance(tables, list):
        raise UserError(f"{path}: write each entry under its own [[function]], with double brackets")
    starts = iter(lines(r"\s*\[\[\s*function\s*\]\]"))
    entries: dict[tuple[str, str], Entry] = {}
    for table in tables:
        line = next(starts, 1)
        try:
            entry = _entry(table, line)
        except PlanError as error:
            raise UserError(f"{path}:{line}: {error}") from None
        if (first := entries.setdefault((entry.name, entry.file), entry)) is not entry:
            raise UserError(f"{path}:{line}: {entry.name} already has an entry at line {first.line}")
    return Lock(path, tuple(entries.values()))
