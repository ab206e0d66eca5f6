"""What the model knows of the target. It follows from the flags and the model's card, never from the build host."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from ccwrap.program.module import Function

NAMES = ("vector_width", "fma", "tuned", "llvm22", "level1", "level2", "level3")
# KiB of data cache. The third level differs among a design's chips, so the card's stands.
_CACHES = {
    "znver1 znver2 znver3": (32, 512),
    "znver4 skylake-avx512 cascadelake cooperlake": (32, 1024),
    "znver5": (48, 1024),
    "nehalem westmere sandybridge ivybridge haswell broadwell skylake": (32, 256),
    "icelake-client rocketlake": (48, 512),
    "icelake-server tigerlake alderlake": (48, 1280),
    "raptorlake meteorlake sapphirerapids emeraldrapids graniterapids": (48, 2048),
}
_BY_CPU = {cpu: sizes for cpus, sizes in _CACHES.items() for cpu in cpus.split()}
USUAL_CACHES = (32, 512, 32768)


def _attribute(function: Function, name: str) -> str:
    found = re.search(f'"{name}"="([^"]*)"', function.attributes)
    return found[1] if found else ""


def _cpu(function: Function) -> str:
    return _attribute(function, "tune-cpu") or function.target[0]


def vector_bits(function: Function) -> int:
    bits = 256 if "avx2" in function.features else 128
    if "avx512f" in function.features and _cpu(function).startswith("znver"):  # LLVM keeps Intel's to 256
        bits = 512
    preferred = _attribute(function, "prefer-vector-width")
    return min(int(preferred), 512 if "avx512f" in function.features else bits) if preferred.isdigit() else bits


def caches(function: Function, otherwise: Sequence[int]) -> tuple[int, ...]:
    """Those of the processor that the function is tuned for, if it names one."""
    return (*_BY_CPU.get(_cpu(function), otherwise[:2]), otherwise[2])


def describe(function: Function, major: int, cache_sizes: Sequence[int]) -> list[float]:
    return [
        math.log2(max(vector_bits(function), 128) / 128),
        float("fma" in function.features),
        float(not _cpu(function).startswith(("generic", "x86-64"))),
        float(major >= 22),
        *(math.log2(size / usual) for size, usual in zip(cache_sizes, USUAL_CACHES, strict=True)),
    ]
