"""Clang's own configuration files, whose options it adds to every command."""

from __future__ import annotations

import os
import shlex

from ccwrap.core import files

_MOST_DEPTH = 8
UNREADABLE = "--unreadable-configuration"


def read(path: str, seen: list[str], depth: int = 0) -> list[str]:
    """The options, with those of the files that it includes. `seen` gets each file."""
    seen.append(path)
    try:
        text = os.fsdecode(files.read(path)).replace("\\\n", "")
        words = shlex.split("\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#")))
    except (OSError, ValueError):
        return [UNREADABLE]
    found, folder = [], os.path.dirname(path)
    for word in (each.removeprefix("$").replace("<CFGDIR>", folder) for each in words):  # `$` is for links alone
        is_included = word.startswith("@") and depth < _MOST_DEPTH
        found += read(os.path.join(folder, word[1:]), seen, depth + 1) if is_included else [word]
    return found


def is_default(name: str) -> bool:
    """Whether clang reads a file of this name unasked, for some target."""
    stem = name.removesuffix(".cfg")
    return stem != name and not stem.endswith("flang") and (stem.startswith("clang") or stem.count("-") >= 2)
