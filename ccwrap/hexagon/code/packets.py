"""The packets of each function, from what `llvm-objdump -dr --no-show-raw-insn` prints."""

from __future__ import annotations

import re
import zlib
from typing import NamedTuple

_FUNCTION = re.compile(r"^[0-9a-f]{8} <(.*)>:$", re.M)
_PACKET = re.compile(r"^ *([0-9a-f]+): +\{([^}]*)\}(.*(?:\n\t.*)*)", re.M)
_RELOCATION = re.compile(r"[0-9a-f]{8}: +R_HEX_(\w+)\t(.*)")
_ASIDE = re.compile(rf"{_RELOCATION.pattern}|^ *[0-9a-f]+: | <[^\n;]*>|immext\(.*?\)", re.M)
_EXTENDED = re.compile(r"(?<=: {2})R_HEX_(\w*32\w*_X)\t(.*?)([-+]0x\w+)?\n([^\n]*?)##-?\w+(\)?)")
_SMALL_DATA = re.compile(r"gp\+#\w+(.*R_HEX_GPREL\w+\t(.*?)([-+]0x\w+)?)$", re.M)
_SYMBOLS, _SYMBOL_ROOM = 0x4000_0000, 1 << 18


class Packet(NamedTuple):
    address: int
    instructions: tuple[str, ...]
    ends: tuple[int, ...]  # the hardware loops that end with it, the inner one first
    callee: str  # where its call or jump goes, if the linker fills that in


def _address(symbol: str, addend: str | None) -> str:
    return f"##{_SYMBOLS + zlib.crc32(symbol.encode()) % 4096 * _SYMBOL_ROOM + int(addend or '0', 0):#x}"


def _linked(text: str) -> str:
    """With a made-up address for each variable, as if it were linked without a table of offsets."""

    def extended(found: re.Match[str]) -> str:
        kind, symbol, addend, before, after = found.groups()
        if "PCREL" in kind:  # whose addend includes the extender's place in its packet
            own, start = text[found.start() - 11 : found.start() - 3], text.rindex(": {", 0, found.start())
            addend = str(int(addend or "0", 0) - int(own, 16) + int(text[start - 8 : start], 16))
        if "GOT" in kind and "memw(" in before:
            before, after = before.rpartition("memw(")[0], ""
        return f"R_HEX_{kind}\t{symbol}\n{before}{_address(symbol, addend)}{after}"

    return _SMALL_DATA.sub(lambda found: _address(found[2], found[3]) + found[1], _EXTENDED.sub(extended, text))


def _packet(match: re.Match[str]) -> Packet:
    instructions = tuple(filter(None, map(str.strip, re.split(r"[;\n]", _ASIDE.sub("", match[2])))))
    ends = re.search(r":endloop(\d+)", match[3])
    callee = next((symbol for kind, symbol in _RELOCATION.findall(match[0]) if "B22" in kind), "")
    return Packet(int(match[1], 16), instructions, tuple(map(int, ends[1])) if ends else (), callee.strip())


def functions(listing: str) -> dict[str, str]:
    """Each one's part of the listing. Names at one address, such as aliases and empty functions, share it."""
    _, *parts = _FUNCTION.split(listing)
    found, text = {}, ""
    for name, own in zip(parts[-2::-2], parts[::-2], strict=True):
        found[name] = text = own if own.strip() else text
    return found


def read(text: str) -> list[Packet]:
    return list(map(_packet, _PACKET.finditer(_linked(text) if "R_HEX" in text else text)))
