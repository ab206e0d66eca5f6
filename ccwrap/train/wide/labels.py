"""Labels for wide copies: a copy's measured speed-up, beside LLVM's costs for it and for clang's own code."""

from __future__ import annotations

import statistics
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from ccwrap.core import installation
from ccwrap.core.errors import UserError
from ccwrap.core.plan import FunctionPlan
from ccwrap.core.progress import counted
from ccwrap.measure import machine
from ccwrap.speed.resumed import Resumed
from ccwrap.train import corpus, isolation, journal
from ccwrap.train.compiled import Compiled, clang_of
from ccwrap.train.isolation import KERNEL
from ccwrap.train.loops import dataset, measuring
from ccwrap.train.loops import labels as loop_labels
from ccwrap.train.race import Race

VERSION = 1
PATH = Path(installation.LABELS, "wide.jsonl")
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


def _measure(known: loop_labels.Label, race: Race, work: Path) -> Label | None:
    """None for a function that can have no copy."""
    subject, clang = corpus.subject(known.family, known.seed, known.name, work), clang_of(known.llvm, work)
    compiled = Compiled(subject, clang, known.flags, work)
    module = isolation.isolate(compiled.tools, compiled.module, subject.function)
    workshop = Resumed(compiled.tools, module)
    plain = workshop.prices([KERNEL])[KERNEL]
    wide = workshop.attempt({KERNEL: FunctionPlan(clone="avx2")})[KERNEL].wide
    timed = [
        trial.cloned
        for trial in measuring.measure(subject, clang, known.flags, race, work, copy_alone=True).trials
        if trial.cloned
    ]
    if isinstance(wide, str) or not timed:
        return None
    speedups = [round(statistics.geometric_mean(size), 3) for size in zip(*timed, strict=True)]
    return Label(known.family, known.name or str(known.seed), known.llvm, known.flags, {**plain}, {**wide}, speedups)


def measure(subjects: Iterable[loop_labels.Label], path: Path, work: Path) -> None:
    """Appends what the file lacks, for each function of the loop labels whose build allows a copy."""
    work.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        journal.start(path, VERSION, {"machine": machine.this().cpu})
    done = [(each.family, each.subject, each.llvm, each.flags) for each in read(path)]
    wanted = [
        each
        for each in dataset.usable(subjects)
        if any(trial.cloned for trial in each.trials)
        and (each.family, each.name or str(each.seed), each.llvm, each.flags) not in done
    ]
    wanted.sort(key=lambda each: (not each.name, each.name.partition(":")[0], each.llvm, each.flags))
    with tempfile.TemporaryDirectory(prefix="ccwrap-labels-") as folder:
        race = Race(clang_of(19, work).clang, Path(folder))
        for each in counted(wanted, "timing", "function"):
            try:
                if label := _measure(each, race, work):
                    journal.append(path, asdict(label))
            except measuring.FAILURES as error:
                print(f"{each.family} {each.name or each.seed}: {error!r:.600}", file=sys.stderr, flush=True)
