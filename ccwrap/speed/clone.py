"""When a build lets a function have an AVX2 clone. The plugin checks the function's own code."""

from __future__ import annotations

from ccwrap.core.plan import CLONES
from ccwrap.program.module import Function

# What the plugin adds, with the features that those imply.
_NEEDED = "sse sse2 sse3 ssse3 sse4.1 sse4.2 popcnt movbe avx avx2 bmi bmi2 lzcnt".split()
ALONE = CLONES[1]


def copies(name: str) -> tuple[str, str]:
    """The local functions that hold a cloned function's code. Its own name goes to the dispatcher."""
    return f"{name}.base", f"{name}.avx2"


def target_refusal(function: Function) -> str | None:
    """This reads only its text."""
    module = function.module
    if not module.target.has_wide_copies or "-m:e-" not in module.layout or "-p:32" in module.layout:
        return "the target is not x86-64 with ELF and 64-bit pointers"
    if "avx2" in function.features:
        return "it is compiled for AVX2 already"
    kernel = function.has("noimplicitfloat") or function.has("noredzone") or "soft-float" in function.features
    if kernel or '"use-soft-float"="true"' in function.attributes:
        return "it is compiled as kernel code"
    if ' section "' in function.header:  # such code may be copied elsewhere, or run before data is mapped
        return "it has a section of its own"
    features = function.target[1].split(",")
    if off := next((name for name in _NEEDED if f"-{name}" in features), None):
        return f"a flag or target attribute of yours turns {off} off"
    return None
