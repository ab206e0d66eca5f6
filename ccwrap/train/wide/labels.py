"""Labels for wide copies: the loop labels' timings of a copy alone, each beside LLVM's costs for both kinds of code."""

from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from ccwrap import installation
from ccwrap.errors import UserError
from ccwrap.plan import FunctionPlan
from ccwrap.progress import counted
from ccwrap.train import corpus, dataset, journal
from ccwrap.train import labels as loop_labels
from ccwrap.train.compiled import Compiled, clang_of
from ccwrap.transform.apply import Resumed

VERSION = 1
PATH = Path(installation.MODELS, "labels", "wide.jsonl")
COMMAND = "python -m ccwrap.train.wide"


@dataclass(frozen=True)
class Label:
    family: str
    subject: str  # a real function's name, or a generated one's seed
    llvm: int
    flags: list[str]
    plain: dict[str, float]
    wide: dict[str, float]
    speedups: list[float]  # at a small, a moderate and a large size

    @property
    def is_real(self) -> bool:
        return self.family.startswith("debian/")


def read(path: Path) -> list[Label]:
    try:
        return [Label(**row) for row in journal.read(path, VERSION, COMMAND)[1:]]
    except TypeError as error:
        raise UserError(f"{path}: not a label: {error}") from None


def _timed(label: loop_labels.Label) -> list[float]:
    return next((trial.cloned for trial in label.trials if trial.choice == str(FunctionPlan())), [])


def _of_source(timed: list[loop_labels.Label], work: Path) -> Iterator[Label]:
    """They share a source and flags, and so one run of LLVM. A function whose IR is not the one timed is left out."""
    first = timed[0]
    subjects = [corpus.subject(each.family, each.seed, each.name, work) for each in timed]
    for _, pairs in itertools.groupby(zip(timed, subjects, strict=True), lambda pair: pair[1].source):
        own = list(pairs)
        compiled = Compiled(own[0][1], clang_of(first.llvm, work), first.flags, work)
        functions = compiled.module.functions
        same = [(each, s.function) for each, s in own if s.function in functions and functions[s.function].hash == each.hash]
        compared = Resumed(compiled.tools, compiled.module).compare({name: None for _, name in same})
        for each, name in same:
            if not (found := compared[name]).refusal:
                subject = each.name or str(each.seed)
                yield Label(each.family, subject, each.llvm, each.flags, {**found.plain}, {**found.wide}, _timed(each))


def derive(measured: Iterable[loop_labels.Label], path: Path, work: Path) -> None:
    """Appends what the file lacks."""
    work.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        journal.start(path, VERSION, {})
    known = {json.dumps([each.family, each.subject, each.llvm, each.flags]) for each in read(path)}

    def source(label: loop_labels.Label) -> tuple[object, ...]:
        return label.family, label.name.partition(":")[0] or str(label.seed), label.llvm, label.flags

    wanted = [
        each
        for each in dataset.usable(measured)
        if _timed(each) and json.dumps([each.family, each.name or str(each.seed), each.llvm, each.flags]) not in known
    ]
    groups = [list(group) for _, group in itertools.groupby(sorted(wanted, key=source), source)]
    for group in counted(groups, "asking LLVM", "source"):
        try:
            for label in _of_source(group, work):
                journal.append(path, asdict(label))
        except UserError as error:
            print(f"{group[0].family} is skipped: {str(error).partition(chr(10))[0]}", file=sys.stderr)
