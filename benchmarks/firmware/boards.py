"""The two processors, and the commands that compile and link for them.

Every side links the same prebuilt picolibc and libgcc, which Debian made with gcc. Clang links with lld, and gcc with
GNU ld. The flags make up for the defaults in which they differ: short enums on Arm, the merging of strings' tails, and
addressing from RISC-V's global pointer.
"""

from __future__ import annotations

import functools
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import processes
from ccwrap.core.errors import UserError

SUPPORT = Path(__file__).resolve().with_name("board")
_SMALL = (
    *("-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer", "-fno-exceptions"),
    *("-fno-unwind-tables", "-fno-asynchronous-unwind-tables", "-DNDEBUG", "-w"),
)


@dataclass(frozen=True)
class Board:
    name: str
    gnu: str  # the prefix of gcc and binutils
    target: str  # clang's
    processor: tuple[str, ...]
    lld: tuple[str, ...]
    qemu: str  # with its default processor, since 7.2's user mode cannot start a Cortex-M

    @property
    def gcc(self) -> str:
        return f"{self.gnu}-gcc"

    @property
    def picolibc(self) -> Path:
        return Path("/usr/lib/picolibc", self.gnu)

    def require(self) -> None:
        if not (shutil.which(self.gcc) and shutil.which(self.qemu) and self.picolibc.is_dir()):
            raise UserError(f"{self.name} needs Debian's gcc-{self.gnu}, picolibc-{self.gnu} and qemu-user")

    def flags(self, is_gcc: bool) -> list[str]:
        """For compiles and links alike."""
        return [*(["-Os"] if is_gcc else ["-Oz", f"--target={self.target}"]), *self.processor, *_SMALL]

    def link_flags(self, is_gcc: bool) -> list[str]:
        linker = [] if is_gcc else ["-fuse-ld=lld", "-Wl,-O2", *self.lld]
        script = ["-nostdlib", "-static", "-Wl,--gc-sections", "-T", str(SUPPORT / "flash.ld")]
        return [*linker, *script, "-Wl,--start-group", *_libraries(self), "-Wl,--end-group"]


@functools.cache
def _libraries(board: Board) -> list[str]:
    variant, libgcc = (
        processes.check([board.gcc, *board.processor, question], 60).decode().strip()
        for question in ("-print-multi-directory", "-print-libgcc-file-name")
    )
    return [os.fspath(board.picolibc / "lib" / variant / "libc.a"), libgcc]


_ALL = (
    Board(
        "cortex-m4",
        "arm-none-eabi",
        "thumbv7em-none-eabihf",
        ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-fshort-enums"),
        (),
        "qemu-arm",
    ),
    Board(
        "rv32",
        "riscv64-unknown-elf",
        "riscv32-unknown-elf",
        ("-march=rv32imac", "-mabi=ilp32"),
        ("-Wl,--relax-gp",),
        "qemu-riscv32",
    ),
)
BOARDS = {board.name: board for board in _ALL}
