"""The packets of each function, from what `llvm-objdump -dr --no-show-raw-insn` prints."""

from __future__ import annotations

import re
from typing import NamedTuple

_FUNCTION = re.compile(r"^[0-9a-f]{8} <(.*)>:$", re.M)
_PACKET = re.compile(r"^ *([0-9a-f]+): +\{([^}]*)\}(.*(?:\n\t.*)*)", re.M)
_RELOCATION = re.compile(r"[0-9a-f]{8}: +R_HEX_(\w+)\t(.*)")
_ASIDE = re.compile(rf"{_RELOCATION.pattern}|^ *[0-9a-f]+: | <[^\n;]*>|immext\(.*?\)", re.M)


class Packet(NamedTuple):
    address: int
    instructions: tuple[str, ...]
    ends: tuple[int, ...]  # the hardware loops that end with it, the inner one first
    callee: str  # where its call or jump goes, if the linker fills that in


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
    return list(map(_packet, _PACKET.finditer(text)))
