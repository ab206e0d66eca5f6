"""The processor that a measurement is taken on."""

from __future__ import annotations

import platform
from dataclasses import dataclass
from pathlib import Path

_CACHES = Path("/sys/devices/system/cpu/cpu0/cache")


@dataclass(frozen=True)
class Machine:
    architecture: str
    cpu: str
    caches: tuple[int, ...]  # KiB of data cache at levels 1 to 3; empty when the system does not tell


def caches() -> tuple[int, ...]:
    sizes = {}
    try:
        for index in _CACHES.glob("index*"):
            if (index / "type").read_text().strip() != "Instruction":
                sizes[int((index / "level").read_text())] = int((index / "size").read_text().strip().rstrip("K"))
    except (OSError, ValueError):
        return ()
    return (sizes[1], sizes[2], sizes.get(3, sizes[2])) if sizes.keys() >= {1, 2} else ()


def _facts() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def has_avx2() -> bool:
    return "avx2" in _facts().get("flags", "").split()


def this() -> Machine:
    facts = _facts()
    numbers = (f"{key.split()[-1]} {facts[key]}" for key in ("cpu family", "model", "CPU part") if key in facts)
    return Machine(platform.machine(), ", ".join([facts.get("model name", platform.machine()), *numbers]), caches())
