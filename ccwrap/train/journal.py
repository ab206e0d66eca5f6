"""A file of JSON lines that grows as labels are measured. Its first line is a header with a version."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ccwrap import files
from ccwrap.errors import UserError


def _line(row: dict[str, Any]) -> bytes:
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def start(path: Path, version: int, header: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    files.publish(str(path), _line({"version": version, **header}))


def read(path: Path, version: int, starter: str) -> list[dict[str, Any]]:
    """A last line that a kill cut short is skipped. `starter` is the command that makes such a file."""
    try:
        rows = [json.loads(line) for line in path.read_text().split("\n")[:-1]]
        if rows[0]["version"] != version:
            raise ValueError(f"this ccwrap reads version {version}, not {rows[0]['version']!r}")
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path}: {error}; `{starter}` starts a new file") from None
    return rows


def append(path: Path, row: dict[str, Any]) -> None:
    with path.open("ab+") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.write(_line(row))
