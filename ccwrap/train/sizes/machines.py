"""The machines that code size is measured for, as flags for compiling C or C++. Nothing is linked."""

from __future__ import annotations

# One C library serves every 32-bit machine: they agree on the sizes of int, long and pointers, and no code is run.
_INCLUDE = "/usr/arm-linux-gnueabihf/include"
_HEADERS = (
    "-nostdlibinc",
    f"-stdlib++-isystem{_INCLUDE}/c++/12",
    f"-stdlib++-isystem{_INCLUDE}/c++/12/arm-linux-gnueabihf",
    f"-idirafter{_INCLUDE}",
    "-Qunused-arguments",
)
# Clang defines _GNU_SOURCE for C++ on Linux only, and libstdc++ needs it.
_FOREIGN = (*_HEADERS, "-D_GNU_SOURCE")
# Without it glibc asks for the soft-float list of stubs, which is not installed.
_NOT_ARM = (*_FOREIGN, "-D__ARM_PCS_VFP")

MACHINES: dict[str, tuple[str, ...]] = {
    "x86-64": (),
    "cortex-m4": ("--target=thumbv7em-none-eabihf", "-mcpu=cortex-m4", *_FOREIGN),
    "cortex-a7": ("--target=armv7a-linux-gnueabihf", "-mthumb", "-mcpu=cortex-a7", *_HEADERS),
    "riscv32": ("--target=riscv32-unknown-elf", "-march=rv32imac", *_NOT_ARM),
    "wasm32": ("--target=wasm32-unknown-unknown", *_NOT_ARM),
}
FAMILY_OF = {"x86-64": "x86", "cortex-m4": "arm", "cortex-a7": "arm", "riscv32": "riscv", "wasm32": "wasm"}
