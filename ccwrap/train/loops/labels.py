"""The label file: one JSON line per measured function, appended as it is measured."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any

from ccwrap.core.errors import UserError
from ccwrap.measure.machine import Machine
from ccwrap.train import journal

VERSION = 2


@dataclass(frozen=True)
class Trial:
    """One choice, made for several loops of a function at once, or for the whole function."""

    choice: str
    asked: list[int]
    applied: list[int]  # the loops for which it was carried out
    speedups: list[float]  # one per size; empty when nothing was carried out
    cloned: list[float] = field(default_factory=list)  # the same, with an AVX2 clone as well
    code: list[int] = field(default_factory=list)  # bytes without the clone, and of the clone


@dataclass(frozen=True)
class Label:
    family: str
    seed: int
    llvm: int
    flags: list[str]
    hash: str  # of the function that was measured, which ties the loop numbers to it
    trials: list[Trial]
    name: str = ""  # of a real function in the catalogue
    machine: Machine | None = None
    code: int = 0  # bytes under plain clang
    nanoseconds: list[int] = field(default_factory=list)  # of a run under plain clang, per size
    counts: list[int] = field(default_factory=list)  # instructions run in each loop's own blocks, at the moderate size
    jams: list[int] = field(default_factory=list)  # per loop, 1 if it can be jammed in scalars plus 2 if in vectors


def read(path: Path) -> Iterator[Label]:
    """A last line that a kill cut short is skipped."""
    for number, line in enumerate(journal.lines(path), 1):
        try:
            row = json.loads(line)
            if (version := row.pop("version")) != VERSION:
                raise ValueError(f"it has version {version}, and this ccwrap reads version {VERSION}")
            if machine := row.get("machine"):
                row["machine"] = Machine(machine[0], machine[1], tuple(machine[2]))
            yield Label(**{**row, "trials": [Trial(*trial) for trial in row["trials"]]})
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(f"{path}:{number}: not a label: {error}") from None


def _row(label: Label) -> dict[str, Any]:
    row = {"version": VERSION, **asdict(label), "machine": label.machine and astuple(label.machine)}
    row = {key: value for key, value in row.items() if value or key in ("seed", "flags", "hash", "trials")}
    row["trials"] = [astuple(trial)[: None if trial.code else 4] for trial in label.trials]
    return row


def line(label: Label) -> bytes:
    return journal.line(_row(label))


def append(path: Path, label: Label) -> None:
    from filelock import FileLock

    with FileLock(f"{path}.lock"):
        journal.append(path, _row(label))
