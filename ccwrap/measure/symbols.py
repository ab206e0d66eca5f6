"""The functions of a linked ELF file, and the size of an object, as LLVM's tools report them."""

from __future__ import annotations

import bisect
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import processes
from ccwrap.core.toolchain import Toolchain

_SYMBOL = re.compile(r"^ *\d+: ([\da-f]+) +(\w+) (FUNC|FILE) +(\w+) +\w+(?: \[.*?\])? +(?:\d+|ABS) (.*)$", re.M)
_SEGMENT = re.compile(r"^ +LOAD +(\w+) (\w+) \w+ (\w+)", re.M)


def _tool(toolchain: Toolchain, name: str, *arguments: str) -> str:
    return os.fsdecode(processes.check([toolchain.tool(name), *arguments], 120))


@dataclass(frozen=True)
class Symbol:
    address: int
    size: int
    name: str
    file: str  # the last name of a local symbol's source; empty for a global one


class Symbols:
    def __init__(self, toolchain: Toolchain, binary: Path) -> None:
        listing = _tool(toolchain, "llvm-readelf", "--wide", "--segments", "--symbols", str(binary))
        self._segments = [tuple(int(field, 16) for field in row) for row in _SEGMENT.findall(listing)]
        self.functions: list[Symbol] = []
        file = ""
        for address, size, kind, binding, name in _SYMBOL.findall(listing.rpartition("Symbol table '")[2]):
            if kind == "FILE":
                file = os.path.basename(name)
            else:
                local = file if binding == "LOCAL" else ""
                self.functions.append(Symbol(int(address, 16), int(size, 0), name.partition("@")[0], local))
        self.functions.sort(key=lambda symbol: symbol.address)

    def at(self, offset: int) -> list[Symbol]:
        """The function at this offset in the file, under each of its names."""
        address = next((at + offset - start for start, at, size in self._segments if 0 <= offset - start < size), 0)
        end = bisect.bisect_right(self.functions, address, key=lambda symbol: symbol.address)
        return [symbol for symbol in self.functions[max(0, end - 8) : end] if address < symbol.address + symbol.size]


def code_size(toolchain: Toolchain, object_file: Path) -> int:
    """The bytes that it adds to a program's image: code, unwind tables and initialised data."""
    text, data = _tool(toolchain, "llvm-size", str(object_file)).splitlines()[1].split()[:2]
    return int(text) + int(data)
