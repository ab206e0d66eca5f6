"""The cycles that a packet waits for the one before it.

The stages are those of LLVM's itineraries for V60 to V73, by class of instruction. A result takes
(written - read + 1) // 2 packets, as LLVM's scheduler has it, and that is never more than two.
"""

from __future__ import annotations

import re
from functools import lru_cache

_REGISTER = re.compile(r"\br(\d+)(?::(\d+))?\b(?!\.new)")
_ASSIGNMENT = re.compile(r"(?:if \(.*?\) )?(\S+) ([-+&|^]?)= (.*)")
_ADDRESS = re.compile(r"mem\w*\((.*?)\)")
_FLOATING = re.compile(r"\b(convert_|[sd]f(add|sub|mpy|fixup|recip|invsqrt))")
_MULTIPLY = re.compile(r"mpy\w*\((.*?)\)")
_COMPOUND = re.compile(
    r"\(.*\(|:sat|:rnd|\.[lh]|\b(v?abs|v?min|v?max|[sd]fm(in|ax)|addasl|extract|insert|c[lt][01b]|normamt|popcount|brev)"
)


def _registers(text: str) -> list[int]:
    return [int(number) for pair in _REGISTER.findall(text) for number in pair if number]


@lru_cache(maxsize=1 << 14)
def _stages(instruction: str) -> tuple[dict[int, int], dict[int, int]]:
    """By register: the stage at which it is written, and the first at which it is read."""
    if not (parts := _ASSIGNMENT.match(instruction)):
        return {}, dict.fromkeys(_registers(instruction), 1 if instruction.startswith("loop") else 2)
    target, accumulates, source = parts.groups()
    address = _ADDRESS.search(instruction)
    early = _registers(address[1]) if address else []
    if target.startswith("mem"):
        return {}, dict.fromkeys(_registers(source), 3) | dict.fromkeys(early, 1)
    is_floating, product = _FLOATING.search(source), _MULTIPLY.search(source)
    early += _registers(source if is_floating else product[1] if product else "")
    stage = 5 if is_floating else 4 if address or product or accumulates or _COMPOUND.search(source) else 3
    read = dict.fromkeys(_registers(f"{source} {target if accumulates else ''}"), 2) | dict.fromkeys(early, 1)
    return dict.fromkeys(_registers(target), stage), read


@lru_cache(maxsize=1 << 14)
def stalls(before: tuple[str, ...], after: tuple[str, ...]) -> int:
    written = {register: stage for each in before for register, stage in _stages(each)[0].items()}
    gaps = (written.get(register, 0) - stage for each in after for register, stage in _stages(each)[1].items())
    return max(0, (max(gaps, default=0) + 1) // 2 - 1)
