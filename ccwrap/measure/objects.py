"""The bytes of an ELF or WebAssembly object, in all and by function.

It is read here and not by llvm-size, whose start would cost a small compile a tenth more for each candidate.
"""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_WRITE, _ALLOC, _NO_BITS = 1, 2, 8
_OWNED = re.compile(
    r"(?:\.ARM\.ex(?:idx|tab))?\.(?:text(?:\.(?:unlikely|hot|startup|exit))?|s?rodata|gcc_except_table)\.(.+)", re.S
)


class Size(NamedTuple):
    fixed: int  # code, read-only data and unwind tables
    data: int  # writable, with initial values
    zeros: int

    @property
    def image(self) -> int:
        return self.fixed + self.data

    def beats(self, other: Size) -> bool:
        """Smaller, and not by moving bytes into writable memory."""
        return self.fixed < other.fixed and self.image < other.image and sum(self) < sum(other)


class _Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class _Elf:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.wide, self.order = content[4] == 2, "<>"[content[5] == 2]
        start, step, count, names = self._at(40, "Q10xHHH") if self.wide else self._at(32, "I10xHHH")
        layout = "IIQQQQIIQQ" if self.wide else "10I"
        first = _Section(*self._at(start, layout))  # which holds the numbers that overflow the header
        self.sections = [_Section(*self._at(start + step * i, layout)) for i in range(count or first.size)]
        self._names = self.sections[first.link if names == 0xFFFF else names].offset

    def _at(self, offset: int, layout: str) -> tuple[int, ...]:
        return struct.unpack_from(self.order + layout, self.content, offset)

    def _name(self, section: _Section) -> str:
        start = self._names + section.name
        return self.content[start : self.content.index(0, start)].decode("utf-8", "surrogateescape")

    def size(self) -> Size:
        parts = [0, 0, 0]
        for section in self.sections:
            if section.flags & _ALLOC:
                parts[2 if section.kind == _NO_BITS else section.flags & _WRITE] += section.size
        return Size(*parts)

    def _frames(self) -> Iterator[tuple[int, int]]:
        """For each entry of .eh_frame, the section that it describes and its length."""
        for table in (s for s in self.sections if self._name(s) in (".rel.eh_frame", ".rela.eh_frame")):
            frames, symbols = self.sections[table.info], self.sections[table.link]
            targets = {}
            for at in range(table.offset, table.offset + table.size, table.entry_size):
                offset, info = self._at(at, "QQ" if self.wide else "II")
                symbol = symbols.offset + symbols.entry_size * (info >> (32 if self.wide else 8))
                targets[offset] = self._at(symbol + (6 if self.wide else 14), "H")[0]
            at = 0
            while at < frames.size:
                length = 4 + self._at(frames.offset + at, "I")[0]
                yield targets.get(at + 8, 0), length
                at += length

    def by_function(self) -> dict[str, int]:
        owners = {
            number: match[1]
            for number, section in enumerate(self.sections)
            if section.flags & _ALLOC and (match := _OWNED.fullmatch(self._name(section)))
        }
        sizes: Counter[str] = Counter()
        for number, length in (*((n, self.sections[n].size) for n in owners), *self._frames()):
            if number in owners:
                sizes[owners[number]] += length
        return dict(sizes)


class _Wasm:
    _CODE, _DATA, _SYMBOLS, _UNDEFINED, _NAMED = 10, 11, 8, 0x10, 0x40

    def __init__(self, content: bytes) -> None:
        self.content, self.at = content, 8
        self.sections: dict[int | str, tuple[int, int]] = {}  # where each one's contents start and end
        for kind, end in self._chunks(len(content)):
            name = kind or self._string()
            self.sections[name] = self.at, end

    def _number(self) -> int:
        value = shift = 0
        while True:
            byte = self.content[self.at]
            value, shift, self.at = value | (byte & 127) << shift, shift + 7, self.at + 1
            if byte < 128:
                return value

    def _string(self) -> str:
        length = self._number()
        self.at += length
        return self.content[self.at - length : self.at].decode("utf-8", "surrogateescape")

    def _chunks(self, limit: int) -> Iterator[tuple[int, int]]:
        while self.at < limit:
            kind, length = self._number(), self._number()
            end = self.at + length
            yield kind, end
            self.at = end

    def size(self) -> Size:
        """Its data segments do not say whether they are written to."""
        spans = (self.sections.get(kind, (0, 0)) for kind in (self._CODE, self._DATA))
        return Size(sum(end - start for start, end in spans), 0, 0)

    def _defined(self) -> Iterator[tuple[int, str]]:
        """The index and name of each function that it defines."""
        self.at, limit = self.sections["linking"]
        self._number()  # the version
        for kind, _ in self._chunks(limit):
            for _ in range(self._number() if kind == self._SYMBOLS else 0):
                sort, flags = self._number(), self._number()
                if sort == 1:  # data
                    self._string()
                    for _ in range(0 if flags & self._UNDEFINED else 3):
                        self._number()
                    continue
                index, is_named = self._number(), sort != 3 and (not flags & self._UNDEFINED or flags & self._NAMED)
                name = self._string() if is_named else ""
                if sort == 0 and not flags & self._UNDEFINED:
                    yield index, name

    def by_function(self) -> dict[str, int]:
        if self._CODE not in self.sections:
            return {}
        self.at, bodies = self.sections[self._CODE][0], []
        for _ in range(self._number()):
            bodies.append(self._number())
            self.at += bodies[-1]
        defined = list(self._defined())
        first = min((index for index, _ in defined), default=0)  # imports are numbered before them
        return {name: bodies[index - first] for index, name in defined}


def is_readable(content: bytes) -> bool:
    return content.startswith((b"\x7fELF", b"\0asm"))


def _reader(content: bytes) -> _Elf | _Wasm:
    return _Wasm(content) if content.startswith(b"\0asm") else _Elf(content)


def size(content: bytes) -> Size:
    return _reader(content).size()


def by_function(content: bytes) -> dict[str, int]:
    """Each function's code, jump tables and unwind entries. An ELF object must have a section for each function."""
    return _reader(content).by_function()
