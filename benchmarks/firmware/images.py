"""Build one image, count its flash bytes and run it. What clang and gcc gave is kept for later runs."""

from __future__ import annotations

import functools
import json
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from benchmarks import cpu_time
from benchmarks.digests import tree_digest
from benchmarks.firmware.boards import SUPPORT, Board
from benchmarks.firmware.programs import Program
from ccwrap.core import files, processes
from ccwrap.train.real import debian
from tests.support.sandbox import Sandbox

LTO = {"none": (), "full": ("-flto",), "thin": ("-flto=thin",)}
# A line of lld's map for a section from an archive: two addresses, the size, the alignment and the name.
_PREBUILT = re.compile(r"^ *\w+ +\w+ +(\w+) +\d+ +\S+\.a\(.*\):\(\.(?:text|s?rodata|s?data|tdata)\b", re.MULTILINE)


@dataclass(frozen=True)
class Image:
    flash: int  # bytes of code, constants and initial data
    prebuilt: int  # those of them from picolibc and libgcc, if lld linked it
    seconds: float  # of CPU, to compile and link
    output: str


@dataclass(frozen=True)
class Build:
    program: Program
    tree: Path
    board: Board
    lto: str
    compiler: str
    extra: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.program.name}-{self.board.name}-{self.lto}"

    def commands(self, folder: Path) -> list[list[str]]:
        """To be run in the tree, so that no path of this machine gets into the image."""
        program, is_gcc = self.program, self.compiler == self.board.gcc
        plain = [self.compiler, *self.board.flags(is_gcc), *self.extra]
        whole = [*plain, *LTO["full" if is_gcc and self.lto == "thin" else self.lto]]
        picolibc = ["-isystem", str(self.board.picolibc / "include")]
        own = [f"-I{path}" for path in (folder / "include", SUPPORT, *program.includes.split())]
        own += [*program.flags.split(), *([] if program.is_libc else picolibc)]
        # Start-up code stays out of LTO, as is usual.
        compiles = [[*plain, *picolibc, "-c", str(SUPPORT / "board.c")]]
        compiles += [[*whole, *own, "-c", source] for source in (str(program.driver), *program.files(self.tree))]
        objects = [str(folder / f"{number}-{Path(argv[-1]).stem}.o") for number, argv in enumerate(compiles)]
        link = [*whole, *objects, *program.link.split(), *self.board.link_flags(is_gcc), f"-Wl,-Map={folder}/image.map"]
        made = zip([*compiles, link], [*objects, str(folder / "image.elf")], strict=True)
        return [[*argv, "-o", output] for argv, output in made]


def measure(build: Build, box: Sandbox, folder: Path) -> Image:
    """Leaves the objects, image.elf and image.map in `folder`. Raises RuntimeError if the build or the run fails."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    generated = {name: box.run(*command.split(), cwd=build.tree) for name, command in build.program.generated.items()}
    for name, text in {**build.program.headers, **generated}.items():
        (header := folder / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text)
    commands, start = build.commands(folder), cpu_time.so_far()
    for argv in commands:
        box.run(*argv, cwd=build.tree, timeout=1800)
    seconds, image = cpu_time.so_far() - start, folder / "image.elf"
    text, data = box.run(f"{build.board.gnu}-size", image).splitlines()[1].split()[:2]
    prebuilt = sum(int(size, 16) for size in _PREBUILT.findall((folder / "image.map").read_text()))
    return Image(int(text) + int(data), prebuilt, seconds, box.run(build.board.qemu, image, timeout=120))


@functools.cache
def _version(compiler: str) -> bytes:
    return processes.check([compiler, "--version"], 60)


def baseline(build: Build, box: Sandbox, store: Path, anew: bool) -> Image:
    """Measured once for all that decides it. No path of a checkout does, so checkouts can share a store."""
    commands = repr(build.commands(Path())).replace(str(SUPPORT.parent), "")
    sources = debian.version(build.tree), tree_digest(SUPPORT), build.program.driver.read_bytes()
    key = files.digest(_version(build.compiler), commands, repr(build.program), *sources)
    folder = store / f"{build.name}-{Path(build.compiler).name}-{key[:12]}"
    store.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if anew or not (folder / "image.json").exists():
            files.publish(str(folder / "image.json"), json.dumps(asdict(measure(build, box, folder))).encode())
        return Image(**json.loads((folder / "image.json").read_text()))
