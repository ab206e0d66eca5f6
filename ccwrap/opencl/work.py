"""What the models know of one launch."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ccwrap.core.errors import UserError

_USUAL_GROUP = 64


@dataclass(frozen=True)
class Work:
    whole: tuple[int, ...]
    local: tuple[int, ...] | None = None
    transfer: float = 0  # bytes to and from the device
    arguments: Mapping[str, int] = field(default_factory=dict)  # the integer ones that are known, by name

    def __post_init__(self) -> None:
        if not 1 <= len(self.whole) <= 3 or not all(1 <= size < 2**64 for size in (*self.whole, *(self.local or ()))):
            raise UserError(f"a size is one to three numbers from 1 to 2^64, not {self.whole}, {self.local or 'none'}")
        if self.local and len(self.local) != len(self.whole):
            raise UserError(f"the local size {self.local} has not the dimensions of the global size {self.whole}")
        if not 0 <= self.transfer < math.inf:
            raise UserError(f"{self.transfer} is no number of bytes")

    @property
    def items(self) -> int:
        return math.prod(self.whole)

    @property
    def group(self) -> tuple[int, ...]:
        """The local size, or a guess at the driver's."""
        return self.local or (min(self.whole[0], _USUAL_GROUP), 1, 1)[: len(self.whole)]

    @property
    def groups(self) -> float:
        return max(1, self.items / math.prod(self.group))


def sizes(text: str) -> tuple[int, ...]:
    """From `1024`, `64,64`, `64x64` or `(64 64)`."""
    words = text.strip("()[] ").translate(str.maketrans("xX\N{MULTIPLICATION SIGN}*,;", " " * 6)).split()
    if not (1 <= len(words) <= 3 and all(word.removesuffix(".0").isdecimal() for word in words)):
        raise UserError(f"{text!r} is not a size such as 4096 or 64x64")
    return tuple(int(word.removesuffix(".0")) for word in words)


def arguments(text: str) -> dict[str, int]:
    words = re.sub(r"\s*=\s*", "=", text).replace(",", " ").replace(";", " ").split()
    if not all(pairs := [re.fullmatch(r"(\w+)=(-?\d{1,20})", word) for word in words]):
        raise UserError(f"{text!r} is not a list of integer arguments such as n=512,radius=3")
    return {pair[1]: int(pair[2]) for pair in pairs if pair}
