"""Files of JSON lines that grow as labels are measured, and that a kill may leave with half a last line."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ccwrap.core import files, installation
from ccwrap.core.errors import UserError


def line(row: dict[str, Any]) -> bytes:
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def lines(path: Path) -> list[str]:
    """The whole ones, if the file exists."""
    return path.read_text().split("\n")[:-1] if path.exists() else []


def start(path: Path, version: int, header: dict[str, Any]) -> None:
    """A file whose first line is a header."""
    path.parent.mkdir(parents=True, exist_ok=True)
    files.publish(str(path), line({"version": version, **header}))


def read(path: Path, version: int, starter: str) -> list[dict[str, Any]]:
    """The header, and then each whole line. `starter` is the command that makes such a file."""
    if not path.parent.exists():
        raise installation.absent_labels(path)
    try:
        rows = [json.loads(each) for each in path.read_text().split("\n")[:-1]]
        if rows[0]["version"] != version:
            raise ValueError(f"this ccwrap reads version {version}, not {rows[0]['version']!r}")
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path}: {error}; `{starter}` starts a new file") from None
    return rows


def append(path: Path, row: dict[str, Any]) -> None:
    with path.open("ab+") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.write(line(row))
