"""The label file: one JSON line per generated program, appended as it is measured."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from ccwrap.errors import UserError

VERSION = 1


@dataclass(frozen=True)
class Trial:
    """One choice, made for several loops of a function at once."""

    choice: str
    asked: list[int]
    applied: list[int]  # the loops for which it was carried out
    speedups: list[float]  # one per size; empty when nothing was carried out


@dataclass(frozen=True)
class Label:
    family: str
    seed: int
    llvm: int
    flags: list[str]
    hash: str  # of the function that was measured, which ties the loop numbers to it
    trials: list[Trial]


def read(path: Path) -> Iterator[Label]:
    """A last line that a kill cut short is skipped."""
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
            if row.pop("version") != VERSION:
                raise ValueError(f"this ccwrap reads version {VERSION}")
            yield Label(**{**row, "trials": [Trial(*trial) for trial in row["trials"]]})
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path}:{number}: not a label: {error}") from None


def append(path: Path, label: Label) -> None:
    from filelock import FileLock

    row = {"version": VERSION, **asdict(label)}
    row["trials"] = [list(trial.values()) for trial in row["trials"]]
    with FileLock(f"{path}.lock"), path.open("ab+") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
