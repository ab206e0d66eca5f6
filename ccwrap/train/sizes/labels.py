"""models/labels/sizes_FAMILY.jsonl: a header with the portfolios, then the measured bytes of one file a line."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ccwrap.core import files, installation
from ccwrap.core.errors import UserError
from ccwrap.core.plan import SizePlan
from ccwrap.predict import sketch
from ccwrap.predict.sketch import Sketch
from ccwrap.size.recompiler import Recompiler
from ccwrap.train import journal
from ccwrap.train.sizes import mining
from ccwrap.train.sizes.corpus import WORK
from ccwrap.train.sizes.subjects import WITHOUT_OUTLINING, Subject

VERSION = 1
FOLDER = Path(installation.LABELS)
METHOD = (
    "Bytes of real objects. `own` is each function's code, jump tables and unwind entries under clang's passes, and "
    "`changes` what each recipe adds to that when every function gets it; both are without outlining. `plain` is the "
    "code, read-only data and unwind tables of clang's object, and `wholes` the same under each file recipe, with the "
    "first recipe for every function."
)


def path(folder: Path, family: str) -> Path:
    return folder / f"sizes_{family}.jsonl"


@dataclass(frozen=True)
class Label:
    subject: Subject
    hash: str
    own: list[int]
    changes: list[list[int]]
    plain: int
    wholes: list[int]

    def sketch(self, recompiler: Recompiler | None = None) -> Sketch:
        """The file is compiled again unless its arrays are at hand."""
        kept = WORK / "sketches" / f"{files.digest(sketch.SCHEMA, self.hash, repr(self.subject))[:20]}.npz"
        if not kept.exists():
            recompiler = recompiler or self.subject.recompiler()
            if recompiler.inlined.hash != self.hash:
                raise UserError(f"{self.subject}: this clang or source gives other IR than was measured")
            made = sketch.sketch(recompiler.inlined, self.subject.llvm, recompiler.level, recompiler.measured)
            kept.parent.mkdir(parents=True, exist_ok=True)
            np.savez_compressed(partial := kept.with_suffix(".partial.npz"), **made._asdict())
            partial.rename(kept)
        with np.load(kept) as arrays:
            return Sketch(**arrays)


def read(file: Path) -> tuple[dict[str, Any], list[Label]]:
    header, *rows = journal.read(file, VERSION, "python -m ccwrap.train.sizes mine")
    return header, [Label(**{**row, "subject": Subject(*row["subject"])}) for row in rows]


def measure(subject: Subject, recompiler: Recompiler, header: dict[str, Any]) -> Label:
    def costs(plan: SizePlan) -> list[int]:
        return list(map(round, recompiler.costs(recompiler.compile(plan, WITHOUT_OUTLINING)).values()))

    recipes, own = [tuple(recipe.split()) for recipe in header["portfolio"]], costs(SizePlan())
    changes = [
        [a - b for a, b in zip(costs(mining.everywhere(recompiler, each)), own, strict=True)] for each in recipes
    ]
    asked = [recompiler.permitted_for_file(tuple(recipe.split())) for recipe in header["file_portfolio"]]
    wholes = {file: mining.file_bytes(recompiler, recipes[0], file) for file in set(asked)}
    return Label(
        subject, recompiler.inlined.hash, own, changes, recompiler.plain.size.fixed, [wholes[f] for f in asked]
    )


def label_more(file: Path, subjects: list[Subject]) -> None:
    """Goes on where the last run stopped."""
    header, done = read(file)
    measured = {label.subject for label in done}
    for subject, recompiler in mining.compiled(subject for subject in subjects if subject not in measured):
        label = measure(subject, recompiler, header)
        label.sketch(recompiler)
        journal.append(file, {**asdict(label), "subject": list(asdict(subject).values())})
