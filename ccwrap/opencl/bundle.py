"""A source with coarsened kernels beside its own, and the file of their launch rules."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import coarsening
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program

VERSION = 1


class Bundle:
    """Of the named kernels, or else all. Raises Refusal if the source cannot be read."""

    def __init__(
        self, toolchain: Toolchain, path: Path, options: Sequence[str], asked: Coarsening, names: Sequence[str] = ()
    ) -> None:
        self._path, self.refused, self.coarsened = path, dict[str, str](), dict[str, coarsening.Coarsened]()
        words = shlex.join([f"-I{path.parent}", *options])
        self._program = Program(toolchain, expand(toolchain, path.read_bytes(), words, Dialect()))
        for name in dict.fromkeys(names) or self._program.kernels:
            try:
                self.coarsened[name] = coarsening.coarsen(self._program, name, asked)
            except Refusal as refusal:
                self.refused[name] = str(refusal)

    @property
    def text(self) -> bytes:
        rules = "".join(f"// {each.rule}\n" for each in self.coarsened.values())
        return rules.encode() + coarsening.source(self._program, list(self.coarsened.values()))

    def write(self, output: Path) -> None:
        if self._path.resolve() in (output.resolve(), Path(f"{output}.json").resolve()):
            raise UserError(f"{output} would replace {self._path}")
        if not output.parent.is_dir():
            raise UserError(f"{output.parent}: no such folder")
        rules = {name: asdict(each.rule) for name, each in self.coarsened.items()}
        files.publish(str(output), self.text)
        data = {"version": VERSION, "kernels": rules, "refused": self.refused}
        files.publish(f"{output}.json", json.dumps(data, indent=2).encode() + b"\n")
