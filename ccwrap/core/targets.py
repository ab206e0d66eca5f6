"""All that differs between targets. toolchain/plugin/Target.cpp is the plugin's side of this table."""

from __future__ import annotations

from typing import NamedTuple

from ccwrap.core.plan import REWRITES


class Target(NamedTuple):
    size_family: str = ""  # whose recipes for size it gets, if any
    has_wide_copies: bool = False
    rewrites: tuple[str, ...] = ()  # those that it gets unasked
    borrows_jams: bool = False  # without labels of its own, it gets the jams that pay in x86-64's 128-bit vectors
    has_x87: bool = False  # which does its arithmetic unless there is SSE2
    vector_registers: int = 32  # AVX-512 has 32 too
    pipeliner: tuple[str, ...] | None = None  # the options that turn LLVM's software pipeliner on, if it has one
    is_scheduled: bool = False  # its loops get an unroll factor and an II by trial, and their code is rehearsed
    can_outline: bool = False
    outlines_without_unwinding: bool = False  # so LLVM's outliner is off unless it is asked for
    links_by_function: bool = False  # a linker can drop one function of an object, even without sections
    also_runs: tuple[str, ...] = ()  # other architectures whose programs such a machine runs


_ARM = Target("arm", can_outline=True, outlines_without_unwinding=True)
# By the start of the triple.
_TARGETS = {
    "x86_64": Target("x86", True, REWRITES, has_x87=True, vector_registers=16, also_runs=("i386", "i686")),
    **dict.fromkeys(("i386", "i486", "i586", "i686"), Target(has_x87=True)),
    "aarch64": Target(rewrites=("pack", "counts"), borrows_jams=True, pipeliner=("-aarch64-enable-pipeliner",)),
    "thumb": _ARM,
    "armv": _ARM,
    "riscv32": Target("riscv", can_outline=True),
    "wasm32": Target("wasm", links_by_function=True),
    "powerpc": Target(pipeliner=("-ppc-enable-pipeliner",)),
    "hexagon": Target(pipeliner=(), is_scheduled=True),
}
SIZE_FAMILIES = ("x86", "arm", "riscv", "wasm")  # in the order of the sequence model's outputs


def of(architecture: str) -> Target:
    return next((target for start, target in _TARGETS.items() if architecture.startswith(start)), Target())
