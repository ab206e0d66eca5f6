"""models/labels/speed_sequences.jsonl: a header with the portfolio, then one line per measured function."""

from __future__ import annotations

import functools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ccwrap.core import installation
from ccwrap.core.errors import UserError
from ccwrap.predict import card
from ccwrap.program.module import Function
from ccwrap.train import corpus, journal
from ccwrap.train.compiled import Compiled, clang_of
from ccwrap.train.generator import generate
from ccwrap.train.subject import Subject

VERSION = 1
PATH = Path(installation.LABELS, "speed_sequences.jsonl")
WORK = (Path(installation.PACKAGE).parent / "build" / "train").resolve()  # shared with the loop model's training
Passes = tuple[str, ...]
Reading = list[float]  # speed-ups at the small, moderate and large size


@functools.cache
def folds() -> list[list[str]]:
    """The loop model's split, as its card records it. The first fold is held out."""
    return list(card.read(installation.MODELS).record["folds"])


def speedup(readings: Iterable[Reading]) -> float:
    """Over the moderate and large sizes, as the loop model is scored."""
    return statistics.geometric_mean([ratio for reading in readings for ratio in reading[1:]])


@dataclass(frozen=True)
class Label:
    """Code 0 is plain clang's, so that its reading is the control. The others are the portfolio's distinct codes."""

    group: str  # a generator's family, or debian/PACKAGE
    seed: int
    name: str  # of a real function in the catalogue
    llvm: int
    flags: list[str]
    hash: str
    codes: list[int | None] = field(default_factory=list)  # by portfolio index; None where refused or failed
    first: list[Reading] = field(default_factory=list)  # by code
    second: list[Reading] = field(default_factory=list)  # by code; empty unless the first looked like a win
    sizes: list[int] = field(default_factory=list)  # bytes, by code
    changed: list[int] = field(default_factory=list)  # the sequences that crashed or gave another result
    failure: str = ""  # why nothing was measured
    optional: bool = False  # the generator was asked for loops that test an argument

    @property
    def key(self) -> tuple[object, ...]:
        return self.group, self.seed, self.name, self.llvm, self.optional, *self.flags

    @property
    def real(self) -> bool:
        return bool(self.name)

    @property
    def held_out(self) -> bool:
        return self.group in folds()[0]

    def readings(self, code: int) -> list[Reading]:
        return [each[code] for each in (self.first, self.second) if each and each[code]]

    @property
    def ratios(self) -> list[float | None]:
        """By portfolio index, from both readings where there are two."""
        return [None if code is None else speedup(self.readings(code)) if code else 1.0 for code in self.codes]

    @property
    def small_ratios(self) -> list[float | None]:
        """The same at the small size, which `ratios` leaves out."""
        mean = statistics.geometric_mean
        return [None if c is None else mean([r[0] for r in self.readings(c)]) if c else 1.0 for c in self.codes]

    def compiled(self) -> Compiled:
        clang = clang_of(self.llvm, WORK)
        if self.optional:
            return Compiled(Subject.of(generate(self.group, self.seed, True), WORK), clang, self.flags, WORK)
        return Compiled(corpus.subject(self.group, self.seed, self.name, WORK), clang, self.flags, WORK)

    def ir(self) -> Function:
        function = self.compiled().function
        if function.hash != self.hash:
            raise UserError(f"{self.group} {self.name or self.seed}: this clang or source gives other IR than measured")
        return function


def _rows(path: Path) -> list[dict[str, Any]]:
    return journal.read(path, VERSION, "python -m ccwrap.train.speed")


def start(path: Path, sequences: Sequence[Passes], how: dict[str, object]) -> None:
    journal.start(path, VERSION, {**how, "portfolio": [" ".join(sequence) for sequence in sequences]})


def portfolio(path: Path = PATH) -> list[Passes]:
    return [tuple(sequence.split()) for sequence in _rows(path)[0]["portfolio"]]


def attempted(path: Path = PATH) -> list[Label]:
    """With the functions that could not be measured."""
    try:
        return [Label(**{"name": "", **row}) for row in _rows(path)[1:]]
    except TypeError as error:
        raise UserError(f"{path}: not a label: {error}") from None


def read(path: Path = PATH) -> list[Label]:
    return [label for label in attempted(path) if not label.failure]


def append(path: Path, label: Label) -> None:
    row = {
        each.name: value
        for each in fields(label)
        if (value := getattr(label, each.name)) not in ("", []) and value is not False
    }
    journal.append(path, row)
