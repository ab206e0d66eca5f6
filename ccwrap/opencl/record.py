"""What the layer tells of a run: each kind of launch, and how much was launched and moved."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag

from ccwrap.core import files
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import kernel, preprocessing
from ccwrap.opencl.preprocessing import Dialect, Expanded, without_macros
from ccwrap.opencl.rule import Refusal
from ccwrap.opencl.syntax import Program
from ccwrap.opencl.work import Work


class Habit(IntFlag):
    """What a program did that limits where it may be steered."""

    ONE_PLATFORM = 1  # it joined devices in a context, or asked for a function of its platform's
    UNSEEN = 2  # it ran what has no source here, or used a feature that is not checked on other devices


@dataclass(frozen=True)
class Seen:
    """A launch, with the fields that the layer sends."""

    name: str
    device: str
    version: str
    extensions: str
    folder: str
    options: str
    source: str
    headers: str  # the `fingerprint` for each device when it was built, if it includes any
    numbers: str  # is it a GPU, its units, the queue's properties, bytes of local arguments, dimensions, sizes
    values: str = field(compare=False, repr=False)  # each short argument's bytes in hexadecimal; handles among them

    def number(self, position: int) -> int:
        return int(self.numbers.split()[position])

    @property
    def sizes(self) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
        given, count = tuple(map(int, self.numbers.split()[5:])), self.number(4)
        return given[:count], given[3 : 3 + count] if given[3] else None

    @property
    def items(self) -> int:
        return math.prod(self.sizes[0])

    @property
    def key(self) -> str:
        """The same in every run that makes this launch, wherever it starts."""
        return files.digest(self.name, self.device, self.version, self.options, self.source, self.headers, self.numbers)

    @property
    def language(self) -> int:
        found = re.match(r"OpenCL (\d)\.(\d)", self.version)
        return int(f"{found[1]}{found[2]}0") if found else 120

    @property
    def compiler(self) -> str:
        """The same wherever the device's own macros are."""
        return files.digest(self.device, self.version, *without_macros(self.options))

    def _build(self, macros: Mapping[str, str]) -> tuple[bytes, str, Dialect, str]:
        if re.search(r"""['\\]|-D\s*\S*"|"-D""", self.options):
            raise Refusal("its build options quote a macro or escape a character, which drivers read differently")
        dialect = Dialect(self.language, tuple(self.extensions.split()), tuple(sorted(macros.items())))
        return os.fsencode(self.source), self.options, dialect, self.folder

    def fingerprint(self, toolchain: Toolchain) -> str:
        return preprocessing.fingerprint(toolchain, *self._build({}))

    def expanded(self, toolchain: Toolchain, macros: Mapping[str, str] | None = None) -> Expanded:
        """`macros` are those that the device is known to have."""
        return preprocessing.expand(toolchain, *self._build(macros or {}), self.headers)

    def read(
        self, toolchain: Toolchain, store: Store, expanded: Expanded, program: Program | None = None
    ) -> tuple[kernel.Kernel, Work]:
        found = kernel.read(toolchain, store, expanded, self.name, program)
        given = zip(found.parameters, map(bytes.fromhex, self.values.split(",")), strict=False)
        arguments = {n: int.from_bytes(own, "little", signed=True) for n, own in given if own and n in found.integers}
        return found, Work(*self.sizes, 0, arguments)


@dataclass
class Record:
    launches: list[Seen] = field(default_factory=list)
    counts: Sequence[int] = ()  # of each
    transfer: int = 0  # bytes
    moves: int = 0  # in which they went
    largest: int = 0  # buffer
    allocated: int = 0  # by all buffers together
    habits: int = 0

    @property
    def devices(self) -> set[str]:
        return {each.device for each in self.launches}
