"""Read a ccwrap.toml. It is TOML, except that a setting's value needs no quotes."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Iterator
from typing import Any

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown

VERSION = "1"
TUNE_KEYS = (
    "build", "run", "confirm", "outputs", "filter", "tolerance", "absolute_tolerance", "objective", "meter", "budget",
    "overlap", "clock",
)  # fmt: skip
# A project's file may come from a stranger. These choose what is run, loaded or written to.
_TRUSTED_ONLY = ("cc", "cxx", "opt", "dir", "models", "logfile")
_BARE = re.compile(r"""^([ \t]*["']?\w+["']?[ \t]*=[ \t]*)([^\s"'\[#][^#\n]*?)[ \t]*(?=#|$)""", re.M)


def _load(path: str) -> tuple[dict[str, Any], list[str]]:
    """And its lines."""
    try:
        lines = (text := files.user_text(files.read(path))).split("\n")
        top, *tables = re.split(r"(?m)^(?=[ \t]*\[)", text, maxsplit=1)
        return tomllib.loads("".join([_BARE.sub(r"\1'''\2'''", top), *tables, "\n"])), lines
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at line ")
        number = min(int(place.partition(",")[0] or len(lines)), len(lines))
        raise UserError(f"{path}:{number}: cannot read {lines[number - 1].strip()[:60]!r}: {cause}") from None


def tune_table(path: str) -> dict[str, object]:
    """Once `settings` has checked its keys."""
    return dict(_load(path)[0].get("tune", {}))


def _check_table(path: str, name: str, keys: Collection[str], known: Collection[str]) -> None:
    if name != "tune":
        raise UserError(f"{path}: {unknown('table', name, ['tune'])}; settings go above every table")
    for key in (key for key in keys if key not in TUNE_KEYS):
        if key in known:
            raise UserError(f"{path}: {key} is not a key of [tune]; move it above that table")
        raise UserError(f"{path}: in [tune], {unknown('key', key, TUNE_KEYS)}")


def settings(path: str, known: Collection[str], trusted: bool) -> Iterator[tuple[str, str, str]]:
    """Each key, with its text and where it stands."""
    data, lines = _load(path)
    for key, value in data.items():
        number = next((n for n, line in enumerate(lines, 1) if line.partition("=")[0].strip(" \t\"'") == key), 1)
        origin, text = f"{path}:{number}", ", ".join(map(str, value)) or "," if isinstance(value, list) else str(value)
        if isinstance(value, dict):
            _check_table(path, key, value, known)
        elif key == "version":
            if text != VERSION:
                raise UserError(f"{origin}: this ccwrap reads version {VERSION}, not {text}; upgrade ccwrap")
        elif key not in known:
            raise UserError(f"{origin}: {unknown('key', key, known)}")
        elif key in _TRUSTED_ONLY and not trusted:
            raise UserError(f"{origin}: a project's file may not set {key}; use CCWRAP_{key.upper()}")
        elif not text or "\0" in text:
            raise UserError(f"{origin}: {key} has no readable value: {text!r}")
        elif key in _TRUSTED_ONLY and ("/" in text or key in ("dir", "models", "logfile")):
            yield key, os.path.join(os.path.dirname(path), os.path.expanduser(text)), origin
        else:
            yield key, text, origin
