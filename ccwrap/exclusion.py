"""The setting `exclude`: patterns for the files and functions that get no plan."""

from __future__ import annotations

import ctypes
import functools
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

_SOURCE = re.compile(r".*(/.*|\.(c|i|ii|cc|cp|cpp|cxx|c\+\+|\*))", re.I)


def _matches_file(pattern: str, source: str, root: str) -> bool:
    """A pattern matches the end of a path, and a folder's stands for all below it."""
    pattern, paths = os.path.normpath(pattern), [os.path.abspath(source), os.path.realpath(source)]
    if not pattern.startswith("/"):
        pattern, paths = f"*/{pattern}", [path[len(root) :] if path.startswith(f"{root}/") else path for path in paths]
    return any(fnmatchcase(path, pattern + below) for path in paths for below in ("", "/*"))


def for_source(patterns: Sequence[str], source: str, root: str = "") -> list[str]:
    """The patterns for its functions' names. The folders above `root`, the project's, have no say."""
    found = []
    for pattern in patterns:
        file, *function = re.split(r"(?<!:):(?!:)", pattern, maxsplit=1)
        if not (function or _SOURCE.fullmatch(file)):
            found.append(pattern)
        elif _matches_file(file, source, root):
            found.append(function[0] if function else "*")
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


def excludes(patterns: Sequence[str], name: str) -> bool:
    """By its linkage name, or by its name in C++ with any number of the scopes before it."""
    plain, count = demangled(name).replace("(anonymous namespace)::", ""), 1
    while count:
        plain, count = re.subn(r"<[^<>]*>|\[abi:\w+\]", "", plain)
    scopes = plain.partition("(")[0].rpartition(" ")[2].split("::")
    names = {name, *("::".join(scopes[first:]) for first in range(len(scopes)))}
    return any(fnmatchcase(each, pattern) for each in names for pattern in patterns)
