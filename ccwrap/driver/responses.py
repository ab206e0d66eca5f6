"""Expand `@file` arguments as clang does, to classify them. Clang still gets the originals."""

from __future__ import annotations

import os

from ccwrap.core import files
from ccwrap.core.errors import Bypass

_MAX_DEPTH = 16


def _words(text: str) -> list[str]:
    words, word, quote = [], "", ""
    characters = iter(text)
    for character in characters:
        if character == "\\":
            word += next(characters, "\\")
        elif character == quote:
            quote = ""
        elif not quote and character in "'\"":
            quote = character
        elif not quote and character in " \t\r\n":
            words.append(word)
            word = ""
        else:
            word += character
    return [word for word in (*words, word) if word]


def expand(arguments: list[str], depth: int = 0) -> list[str]:
    expanded = []
    for argument in arguments:
        if not argument.startswith("@"):
            expanded.append(argument)
            continue
        path = argument[1:]
        try:
            # A pipe can be read only once, and that once is clang's.
            data = files.read(path) if os.path.isfile(path) and depth < _MAX_DEPTH else b"\0"
        except OSError:
            data = b"\0"
        if b"\0" in data:  # which UTF-16 has too
            raise Bypass("response-file", path)
        expanded += expand(_words(os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))), depth + 1)
    return expanded
