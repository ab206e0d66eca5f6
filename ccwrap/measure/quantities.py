"""Rates, sizes and times with units, as people type and read them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from ccwrap.core.errors import UserError

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30}
_QUANTITY = re.compile(r"\s*\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\D*?)\s*")


@dataclass(frozen=True)
class Kind:
    example: str
    units: Mapping[str, float]  # after a prefix; one in lower case may be typed in any
    prefixes: Mapping[str, float]
    bare: tuple[float, float]  # a number without a unit is in the base unit, and believed only within this range
    least: float

    def parse(self, given: object, origin: str) -> float:
        if found := _QUANTITY.fullmatch(str(given)):
            number, unit = float(found[1]), "".join(found[2].split())
            values = [number] if not unit and self.bare[0] <= number <= self.bare[1] else []
            for prefix, scale in self.prefixes.items():
                rest = unit[len(prefix) :] if unit.lower().startswith(prefix) else ""
                values += [number * scale * self.units[each] for each in (rest, rest.lower()) if each in self.units]
            if unit.endswith("b/s") and unit[0] in "mgt":  # as often meant for bytes as for bits
                raise UserError(f"{origin}: {given!r} could be bits or bytes; write it like {self.example}")
            if values and self.least <= values[0] < math.inf:
                return values[0]
        raise UserError(f"{origin}: {given!r} is not a positive number with a unit, such as {self.example}")


_BITS = dict.fromkeys(("b/s", "bps", "bit/s", "bits/s", "bit"), 1 / 8)
_BYTES = dict.fromkeys(("B/s", "B/S", "Bps", "B/sec", "byte/s", "bytes/s"), 1.0)
_OPERATIONS = dict.fromkeys(("flops", "flop/s", "flops/s", "ops", "op/s"), 1.0)
_SECONDS = {"s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "\N{MICRO SIGN}s": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6}
COMPUTE = Kind("'24 GFLOPS'", _OPERATIONS, _PREFIXES, (1e6, math.inf), 1)
RATE = Kind("'8 MB/s' or '100 Mbit/s'", _BYTES | _BITS, _PREFIXES, (1e5, math.inf), 1)
SIZE = Kind("'512 KiB'", {"b": 1, "bytes": 1}, _PREFIXES, (2048, math.inf), 1)
BYTES = Kind("'16 MB'", SIZE.units, _PREFIXES, (0, math.inf), 0)
TIME = Kind("'20 ms'", _SECONDS, {"": 1}, (0, 0), 0)


def shown(value: float, unit: str) -> str:
    prefix = next((each for each in "TGMk" if value >= 0.9995 * _PREFIXES[each.lower()]), "")
    return f"{value / _PREFIXES[prefix.lower()]:.3g} {prefix}{unit}".strip()


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{3 if seconds < 0.01 else 1}f} ms"
