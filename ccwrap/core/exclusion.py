"""The setting `exclude`: patterns for the files and functions that get no plan."""

from __future__ import annotations

import ctypes
import functools
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

_SOURCE = re.compile(r".*(/.*|\.(c|i|ii|cc|cp|cpp|cxx|c\+\+|\*))", re.I)
_OPERATOR = re.compile(r"\boperator(?:\(\)|(?:<=>|<<?=?|>>?=?|->\*?)(?: (?=<))?)")

EXCLUDED = "the setting `exclude` names it"


def _matches_file(pattern: str, source: str, root: str) -> bool:
    """A pattern matches the end of a path, and a folder's stands for all below it."""
    pattern, paths = os.path.normpath(pattern), [os.path.abspath(source), os.path.realpath(source)]
    if not pattern.startswith("/"):
        pattern, paths = f"*/{pattern}", [path[len(root) :] if path.startswith(f"{root}/") else path for path in paths]
    return any(fnmatchcase(path, pattern + below) for path in paths for below in ("", "/*"))


def for_source(patterns: Sequence[str], source: str, root: str = "") -> list[str]:
    """The patterns for its functions' names. The folders above `root`, the project's, have no say.

    A source that is not known, as in a link, may be any.
    """
    found = []
    for pattern in patterns:
        file, *function = re.split(r"(?<!:):(?!:)", pattern, maxsplit=1)
        if not (function or _SOURCE.fullmatch(file)):
            found.append(pattern)
        elif not (file and source) or _matches_file(file, source, root):
            found.append("".join(function) or "*")
    return found


@functools.cache
def _demangler() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libstdc++.so.6")
    except OSError:
        return None


def demangled(name: str) -> str:
    if not (name.startswith("_Z") and (library := _demangler())):
        return name
    call = library["__cxa_demangle"]
    call.restype = ctypes.c_void_p
    if not (text := call(os.fsencode(name), None, None, None)):
        return name
    found = os.fsdecode(ctypes.string_at(text))
    library.free(ctypes.c_void_p(text))
    return found


def _spellings(name: str) -> Iterator[str]:
    """With any number of its scopes, with or without its template arguments, and with or without its parameters."""
    text = re.sub(r"\(anonymous namespace\)::|\[abi:\w+\]", "", demangled(name))
    # Brackets and spaces within an operator's name or template arguments are hidden, so that only its own are seen.
    masked, count = _OPERATOR.sub(lambda found: "_" * len(found[0]), text), 1
    while count:
        masked, count = re.subn(r"<[^<>]*>", lambda found: "\0" * len(found[0]), masked)
    end = len(masked.partition("(")[0])
    first = masked.rfind(" ", 0, end) + 1
    for start in first, *(found.end() for found in re.compile("::").finditer(masked, first, end)):
        yield text[start:]
        yield text[start:end]
        yield "".join(text[n] for n in range(start, end) if masked[n] != "\0")


def excludes(patterns: Sequence[str], name: str) -> bool:
    """By its linkage name, or by its name in C++."""
    names = {name, demangled(name), *_spellings(name)}
    return any(each == pattern or fnmatchcase(each, pattern) for each in names for pattern in patterns)
