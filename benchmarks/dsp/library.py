"""A real fixed-point library from Debian's sources, built for Hexagon without a C library, and run under qemu."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ccwrap.core import processes
from ccwrap.train.real import debian
from tests.support import cross

_DRIVERS = Path(__file__).with_name("drivers")
_HEADERS = ("assert.h", "math.h", "stdio.h", "stdlib.h", "string.h")
_AMR = "opencore/codecs_v2/audio/gsm_amr"
_GSM = "add code decode gsm_create gsm_decode gsm_destroy gsm_encode long_term lpc preprocess rpe short_term table"
_BLOCK = re.compile(r"^IN: ?(.*)\n0x(\w+):((?:.+\n)+)", re.M)


@dataclass(frozen=True)
class Library:
    name: str  # also its driver's
    package: str
    files: str  # its sources, or the Makefile.am that lists them
    includes: str
    options: str = ""

    @cached_property
    def tree(self) -> Path:
        return debian.fetch(self.package)

    @cached_property
    def sources(self) -> list[Path]:
        if not self.files.endswith("Makefile.am"):
            return [self.tree / name for name in self.files.split()]
        makefile = self.tree / self.files
        text = re.sub(r"(?m)^#.*|^\w+_enc_SOURCES.*|.*dummy.*", "", makefile.read_text())
        variables = dict(re.findall(r"(?m)^(\w+) = (\S+)$", text)) | {"top_srcdir": str(self.tree)}
        names = re.findall(r"(?m)^\s+([^\s*]+\.c(?:pp)?)\b", text)
        while any("$(" in name for name in names):
            names = [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], name) for name in names]
        return [makefile.parent / name for name in names]

    def flags(self, folder: Path) -> list[str]:
        """As C, which is how opencore builds its .cpp files too. The standard headers are written into `folder`."""
        for header in _HEADERS:
            (folder / header).write_text(f'#include "{_DRIVERS / "libc.h"}"\n')
        own = [*(f"-I{self.tree / each}" for each in self.includes.split()), *self.options.split()]
        return ["-O3", *cross.HEXAGON, "-w", "-DNDEBUG", "-nostdlibinc", "-isystem", str(folder), *own, "-xc"]

    def run(self, clang: str, objects: Sequence[Path], folder: Path) -> tuple[bytes, Counter[str]]:
        """What the driver prints, and the packets that each of the library's own functions executes."""
        others = [folder / f"{name}-driver.o" for name in (self.name, "libc")]
        for name, other in zip((self.name, "libc"), others, strict=True):
            if not other.exists():
                source = str(_DRIVERS / f"{name}.c")
                processes.check([clang, *self.flags(folder), "-O1", "-c", source, "-o", str(other)], 60)
        status, printed = cross.run(clang, "hexagon", others[0], others[1], *objects)
        if status or not printed:
            raise RuntimeError(f"{self.name} ends with {status}, and prints {printed!r}")
        return printed, _packets(folder / "program")


def _packets(program: Path) -> Counter[str]:
    """From qemu's log of each block that it translates or runs. The library lies between libc.c and the runtime."""
    symbols = re.findall(r"(\w+) [Tt] (\S+)", processes.check(["llvm-nm-19", "-n", str(program)], 60).decode())
    names = [name for _, name in symbols]
    start, end = (int(symbols[at][0], 16) for at in (names.index("cosine") + 1, names.index("putchar")))
    logging = ["-d", "in_asm,exec,nochain", "-dfilter", f"{start:#x}+{end - start:#x}", "-D", f"{program}.log"]
    processes.check(["qemu-hexagon", *logging, str(program)], 120)
    log = Path(f"{program}.log").read_text()
    blocks = {int(at, 16): (name, text.count("{")) for name, at, text in _BLOCK.findall(log)}
    found = Counter[str]()
    for line, times in Counter(log.split("\n")).items():
        if line.startswith("Trace"):
            name, size = blocks[int(line.split("/")[1], 16)]
            found[name] += times * size
    return found


LIBRARIES = (
    Library("gsm", "libgsm", " ".join(f"src/{name}.c" for name in _GSM.split()), "inc", "-DSASR -DWAV49"),
    Library(
        "amrnb",
        "opencore-amr",
        "amrnb/Makefile.am",
        f"amrnb oscl {_AMR}/common/dec/include "
        + " ".join(f"{_AMR}/amr_nb/{part}" for part in ("dec/src", "common/include", "dec/include", "enc/src")),
    ),
    Library("amrwb-encoder", "vo-amrwbenc", "Makefile.am", ". amrwbenc/inc common/include"),
    Library(
        "amrwb-decoder",
        "opencore-amr",
        "amrwb/Makefile.am",
        f"amrwb oscl {_AMR}/common/dec/include {_AMR}/amr_wb/dec/src {_AMR}/amr_wb/dec/include",
        "-mllvm -hlir-simplify-limit=10",  # without which clang 19 never ends on one of its files
    ),
    Library("aac", "vo-aacenc", "Makefile.am", "aacenc/inc aacenc/basic_op common/include"),
    Library("aptx", "libfreeaptx", "freeaptx.c", "."),
    Library("kissfft", "kissfft", "kiss_fft.c kiss_fftr.c", ".", "-DFIXED_POINT=16"),
)
