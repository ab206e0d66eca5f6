"""Scripts that stand between a build system and its compilers and linker, and note what passes.

They are also the one sure way to put a flag after a package's own.
"""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_FAST_MATH = ("-ffast-math", "-Ofast", "-funsafe-math-optimizations")
_SOURCES = (".c", ".cc", ".cpp")
_SCRIPT = """\
#!/bin/sh
set -- {command}
printf '%s\\0' "$PWD" "$@" '
' >>{log}
{extra}
exec "$@"
"""
# A command that compiles and links deletes its objects, which have an absolute path outside /usr and /lib.
_KEEP = 'for word; do case $word in /usr/*|/lib*) ;; /*.o) cp --parents "$word" {kept} ;; esac; done'


@dataclass(frozen=True)
class Command:
    cwd: Path
    argv: tuple[str, ...]

    def __str__(self) -> str:
        return f"cd {shlex.quote(str(self.cwd))} && {shlex.join(self.argv)}"

    @property
    def output(self) -> Path:
        return (self.cwd / (self.argv[self.argv.index("-o") + 1] if "-o" in self.argv else "a.out")).resolve()

    @property
    def compiles(self) -> bool:
        return any(word.endswith(_SOURCES) for word in self.argv) and {"-E", "-M", "-MM"}.isdisjoint(self.argv)

    @property
    def level(self) -> str:
        return next((word for word in reversed(self.argv) if word.startswith("-O")), "-O0")

    @property
    def has_fast_math(self) -> bool:
        return next((w for w in reversed(self.argv) if w in (*_FAST_MATH, "-fno-fast-math")), "") in _FAST_MATH


@dataclass(frozen=True)
class Recorder:
    folder: Path

    @property
    def _records(self) -> Path:
        return self.folder / "records"

    @property
    def environment(self) -> dict[str, str]:
        """Clang looks for its linker in COMPILER_PATH first."""
        scripts = self.folder / "bin"
        return {"CC": str(scripts / "cc"), "CXX": str(scripts / "c++"), "COMPILER_PATH": str(scripts)}

    def _write(self, name: str, program: str, trailing: Sequence[str], log: str, extra: str = "") -> None:
        script = self.folder / "bin" / name
        script.parent.mkdir(parents=True, exist_ok=True)
        command = f'{shlex.quote(program)} "$@" {shlex.join(trailing)}'
        script.write_text(_SCRIPT.format(command=command, log=shlex.quote(str(self._records / log)), extra=extra))
        script.chmod(0o755)

    def start(self, cc: str, cxx: str, trailing: Sequence[str]) -> None:
        """Forgets what was noted before."""
        shutil.rmtree(self._records, ignore_errors=True)
        self._records.mkdir(parents=True)
        self._write("cc", cc, trailing, "compiles")
        self._write("c++", cxx, trailing, "compiles")
        self._write("ld", "ld.bfd", (), "links", _KEEP.format(kept=shlex.quote(str(self._records))))

    def _commands(self, log: str) -> list[Command]:
        records = [record.split("\0") for record in os.fsdecode((self._records / log).read_bytes()).split("\0\n\0")]
        return [Command(Path(cwd), tuple(argv)) for cwd, *argv in records[:-1]]

    def compiles(self) -> list[Command]:
        return [command for command in self._commands("compiles") if command.compiles]

    def link_of(self, product: Path) -> Command:
        """The last one, with our copies in place of the objects that are gone. A compiler's start files stay put."""
        link = next(each for each in reversed(self._commands("links")) if each.output == product.resolve())
        copies = {w: f"{self._records}{w}" for w in link.argv if w.startswith("/") and not os.path.exists(w)}
        return Command(link.cwd, tuple(copies[w] if os.path.isfile(copies.get(w, "")) else w for w in link.argv))
