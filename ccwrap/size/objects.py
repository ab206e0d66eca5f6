"""The bytes of an ELF or WebAssembly object, in all and by function, as a linker will leave them.

So a call on RISC-V counts as the jump that it is relaxed to. An entry that only says that Arm code cannot be unwound
does not count, since a run of those becomes one.

It is read here and not by llvm-size, whose start would cost a small compile a tenth more for each candidate.
"""

from __future__ import annotations

import struct
from bisect import bisect_right
from functools import cached_property
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_WRITE, _ALLOC = 1, 2
_SYMBOL_TABLE, _RELOCATIONS, _NO_BITS = 2, 4, 8
_FUNCTION, _ABSOLUTE = 2, 1
_ARM, _ARM_INDEX, _CANNOT_UNWIND = 40, 0x70000001, 1
_RISCV, _CALLS, _RELAXES, _RELAXED = 243, (18, 19), 51, 4


class Size:
    def __init__(self, fixed: int = 0, data: int = 0, zeros: int = 0) -> None:
        self.fixed = fixed  # code, read-only data and unwind tables
        self.data = data  # writable, with initial values
        self.zeros = zeros
        self.image = fixed + data

    def __add__(self, other: Size) -> Size:
        return Size(self.fixed + other.fixed, self.data + other.data, self.zeros + other.zeros)

    def beats(self, other: Size) -> bool:
        """Smaller, and not by moving bytes into writable memory."""
        is_smaller = self.fixed < other.fixed and self.image < other.image
        return is_smaller and self.image + self.zeros < other.image + other.zeros


class _Section:
    def __init__(self, *fields: int) -> None:
        self.name, self.kind, self.flags, _, self.offset, self.size, self.link, self.info, _, _ = fields


class _Symbol:
    def __init__(self, name: str, is_function: bool, is_global: bool, section: int, value: int, size: int) -> None:
        self.name, self.is_function, self.is_global = name, is_function, is_global
        self.section = section  # 0 for one that another object must define
        self.value, self.size = value, size


class _Elf:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.wide, self.order = content[4] == 2, "<>"[content[5] == 2]
        (self._machine,) = self._at(18, "H")
        start, step, count, names = self._at(40, "Q10xHHH") if self.wide else self._at(32, "I10xHHH")
        layout = "IIQQQQIIQQ" if self.wide else "10I"
        first = _Section(*self._at(start, layout))  # which holds the numbers that overflow the header
        self.sections = [_Section(*self._at(start + step * i, layout)) for i in range(count or first.size)]
        self._names = self.sections[first.link if names == 0xFFFF else names].offset

    def _at(self, offset: int, layout: str) -> tuple[int, ...]:
        return struct.unpack_from(self.order + layout, self.content, offset)

    def _string(self, start: int) -> str:
        return self.content[start : self.content.index(0, start)].decode("utf-8", "surrogateescape")

    def _entries(self, section: _Section, layout: str) -> Iterator[tuple[int, ...]]:
        return struct.iter_unpack(self.order + layout, self.content[section.offset : section.offset + section.size])

    @cached_property
    def _relaxed(self) -> list[tuple[int, int]]:
        """The section and offset of each call that the linker may shorten."""
        found = []
        for table in self.sections if self._machine == _RISCV and not self.wide else ():
            if table.kind == _RELOCATIONS and self.sections[table.info].flags & _ALLOC:
                rows = list(self._entries(table, "IIi"))
                found += [(table.info, a[0]) for a, b in pairwise(rows) if b[1] == _RELAXES and a[1] & 255 in _CALLS]
        return found

    def size(self) -> Size:
        parts = [0, 0, 0]
        for section in self.sections:
            if section.flags & _ALLOC:
                parts[2 if section.kind == _NO_BITS else section.flags & _WRITE] += section.size
            if section.kind == _ARM_INDEX and self._machine == _ARM:
                parts[0] -= 8 * sum(word == _CANNOT_UNWIND for _, word in self._entries(section, "II"))
        parts[0] -= _RELAXED * len(self._relaxed)
        return Size(*parts)

    @cached_property
    def symbols(self) -> list[_Symbol]:
        found = []
        for table in (section for section in self.sections if section.kind == _SYMBOL_TABLE):
            names = self.sections[table.link].offset
            for name, *rest in self._entries(table, "IBxHQQ" if self.wide else "IIIBxH"):
                info, section, value, size = rest if self.wide else rest[2:] + rest[:2]
                is_function, is_global = info & 15 == _FUNCTION, info > 15
                called = self._string(names + name) if is_function or is_global else ""
                found.append(_Symbol(called, is_function, is_global, section, value, size))
        return found

    def _frames(self, section: _Section) -> dict[int, int]:
        """The length of each entry of .eh_frame, by the offset of the address of its code."""
        lengths, at = {}, 0
        while at < section.size:
            lengths[at + 8] = 4 + self._at(section.offset + at, "I")[0]
            at += lengths[at + 8]
        return lengths

    def _tables(self) -> Iterator[tuple[int, int, int, bool]]:
        """For each entry of an unwind or jump table: the section and offset of its code, its bytes, and which kind."""
        for table in (section for section in self.sections if section.kind == _RELOCATIONS):
            holder = self.sections[table.info]
            name = self._string(self._names + holder.name)
            frames = self._frames(holder) if name == ".eh_frame" else {}
            if frames or "rodata" in name:
                for at, info, addend in self._entries(table, "QQq" if self.wide else "IIi"):
                    target = self.symbols[info >> (32 if self.wide else 8)]
                    length = frames.get(at, 0) if frames else 8 if self.wide and info & 255 == _ABSOLUTE else 4
                    yield target.section, target.value + addend, length, bool(frames)

    def by_function(self) -> dict[str, tuple[int, int]]:
        functions = [symbol for symbol in self.symbols if symbol.is_function and symbol.section]
        starts = sorted({(0, 0), *((symbol.section, symbol.value) for symbol in functions)})
        jumps, frames = dict.fromkeys(starts, 0), dict.fromkeys(starts, 0)
        for section, offset, length, unwinds in self._tables():
            start = starts[bisect_right(starts, (section, max(offset, 0))) - 1]
            if start[0] == section and (start[1] == offset) == unwinds:
                (frames if unwinds else jumps)[start] += length
        for place in self._relaxed:
            jumps[starts[bisect_right(starts, place) - 1]] -= _RELAXED
        return {s.name: (s.size + jumps[s.section, s.value], frames[s.section, s.value]) for s in functions}


class _Wasm:
    _IMPORTS, _CODE, _DATA, _SYMBOLS = 2, 10, 11, 8
    _LOCAL, _UNDEFINED, _NAMED = 2, 0x10, 0x40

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

    def _imported_functions(self) -> list[str]:
        if self._IMPORTS not in self.sections:
            return []
        self.at, names = self.sections[self._IMPORTS][0], []
        for _ in range(self._number()):
            _, name, kind = self._string(), self._string(), self._number()
            names += [name] if kind == 0 else []
            first = self._number()
            if kind in (1, 2):  # a table or a memory, with its limits
                has_most = (self._number() if kind == 1 else first) & 1
                self._skip(1 + has_most)
            elif kind:
                self._skip(1)
        return names

    def _skip(self, numbers: int) -> None:
        for _ in range(numbers):
            self._number()

    @cached_property
    def symbols(self) -> list[_Symbol]:
        """Its functions and data."""
        imported, bodies, found = self._imported_functions(), [], []
        if self._CODE in self.sections:
            self.at = self.sections[self._CODE][0]
            for _ in range(self._number()):
                bodies.append(self._number())
                self.at += bodies[-1]
        self.at, limit = self.sections["linking"]
        self._skip(1)  # the version
        for kind, _ in self._chunks(limit):
            for _ in range(self._number() if kind == self._SYMBOLS else 0):
                sort, flags = self._number(), self._number()
                is_defined, is_global = not flags & self._UNDEFINED, not flags & self._LOCAL
                if sort == 1:  # data
                    found.append(_Symbol(self._string(), False, is_global, is_defined, 0, 0))
                    self._skip(3 * is_defined)
                    continue
                index = self._number()
                name = self._string() if sort != 3 and (is_defined or flags & self._NAMED) else ""
                if sort == 0:
                    size = bodies[index - len(imported)] if is_defined else 0
                    found.append(_Symbol(name or imported[index], True, is_global, is_defined, index, size))
        return found

    def by_function(self) -> dict[str, tuple[int, int]]:
        return {symbol.name: (symbol.size, 0) for symbol in self.symbols if symbol.is_function and symbol.section}


def is_readable(content: bytes) -> bool:
    return content.startswith((b"\x7fELF", b"\0asm"))


class Object:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self._reader = _Wasm(content) if content.startswith(b"\0asm") else _Elf(content)
        self.size = self._reader.size()

    @cached_property
    def parts(self) -> dict[str, tuple[int, int]]:
        """By function: the bytes of its code and jump tables, and those of its entry in .eh_frame."""
        return self._reader.by_function()

    @cached_property
    def functions(self) -> dict[str, int]:
        return {name: sum(parts) for name, parts in self.parts.items()}

    @cached_property
    def exported(self) -> frozenset[str]:
        return frozenset(symbol.name for symbol in self._reader.symbols if symbol.is_global and symbol.section)

    @cached_property
    def needed(self) -> frozenset[str]:
        """The symbols that another object must define."""
        return frozenset(symbol.name for symbol in self._reader.symbols if symbol.is_global and not symbol.section)
