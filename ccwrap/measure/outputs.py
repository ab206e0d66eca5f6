"""Whether a run printed and wrote what the baseline did: exactly, or within a tolerance."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

STDOUT = "standard output"
Outputs = Mapping[str, bytes | None]  # by file name or STDOUT; None for a file that is not there

# A number that stands alone. One with a point may have a unit after it; a hash such as 3e5a is none.
_NUMBER = re.compile(
    rb"(?<![\w.])([-+]?(?:0[xX][\da-fA-F]+\.?[\da-fA-F]*[pP][-+]?\d+|(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?"
    rb"|\d+(?:[eE][-+]\d+)?(?!\w)))(?!\.?\d)"
)


def _shown(line: bytes | None) -> str:
    return "nothing" if line is None else repr(line.decode(errors="replace").strip("\n")[:120])


@dataclass(frozen=True)
class Check:
    filters: tuple[str, ...] = ()  # regular expressions; a line in which one is found is dropped
    relative: float = 0
    absolute: float = 0

    @property
    def is_exact(self) -> bool:
        return not (self.relative or self.absolute)

    def lines(self, content: bytes) -> list[bytes]:
        lines = content.splitlines(keepends=True)
        for pattern in map(re.compile, self.filters):
            lines = [line for line in lines if not pattern.search(line.decode(errors="replace").rstrip("\r\n"))]
        return lines

    def has_real_number(self, outputs: Outputs) -> bool:
        """Whether there is anything for a tolerance to be checked on."""
        lines = (
            line for content in outputs.values() if content and b"\0" not in content for line in self.lines(content)
        )
        return any(not number.lstrip(b"+-").isdigit() for line in lines for number in _NUMBER.findall(line))

    def _same_number(self, first: bytes, second: bytes) -> bool:
        """Whole numbers are counts and checksums, to which no tolerance applies."""
        if all(text.lstrip(b"+-").isdigit() for text in (first, second)):
            return first.lstrip(b"+-") == second.lstrip(b"+-") == b"0"
        try:
            one, other = (float.fromhex(t.decode()) if b"x" in t.lower() else float(t) for t in (first, second))
        except OverflowError:
            return False
        return math.isfinite(one) and math.isclose(one, other, rel_tol=self.relative, abs_tol=self.absolute)

    def _same_line(self, expected: bytes, actual: bytes) -> bool:
        ones, others = _NUMBER.split(expected), _NUMBER.split(actual)
        # A sign or a digit more moves the spaces of an aligned column.
        if [text.split() for text in ones[::2]] != [text.split() for text in others[::2]]:
            return False
        pairs = zip(ones[1::2], others[1::2], strict=True)
        return all(one == other or self._same_number(one, other) for one, other in pairs)

    def difference(self, expected: Outputs, actual: Outputs) -> str:
        """The first difference in words, or nothing."""
        for name, wanted in expected.items():
            found = actual[name]
            if wanted == found:
                continue
            if wanted is None or found is None:
                return f"{name} is {'missing' if found is None else 'written only sometimes'}"
            if b"\0" in wanted:  # digits in binary data are no numbers, and its line ends no lines
                return f"{name}, which is binary, differs"
            for one, other in itertools.zip_longest(self.lines(wanted), self.lines(found)):
                if one != other and (self.is_exact or not (one and other and self._same_line(one, other))):
                    return f"{name} has {_shown(other)} for {_shown(one)}"
        return ""
