"""models/labels/sizes_FAMILY.jsonl: a header with the portfolios, then the measured bytes of one file a line."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ccwrap import files, installation
from ccwrap.errors import UserError
from ccwrap.plan import SizePlan
from ccwrap.predict import sketch
from ccwrap.predict.sketch import Sketch
from ccwrap.train import journal
from ccwrap.train.sizes import mining
from ccwrap.train.sizes.corpus import WORK
from ccwrap.train.sizes.subjects import WITHOUT_OUTLINING, Subject
from ccwrap.transform.steering import Steering

VERSION = 1
FOLDER = Path(installation.MODELS, "labels")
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

    def sketch(self, steering: Steering | None = None) -> Sketch:
        """The file is compiled again unless its arrays are at hand."""
        kept = WORK / "sketches" / f"{files.digest(sketch.SCHEMA, self.hash, repr(self.subject))[:20]}.npz"
        if not kept.exists():
            steering = steering or self.subject.steering()
            if steering.inlined.hash != self.hash:
                raise UserError(f"{self.subject}: this clang or source gives other IR than was measured")
            made = sketch.sketch(steering.inlined, self.subject.llvm, steering.level, steering.measured)
            kept.parent.mkdir(parents=True, exist_ok=True)
            np.savez_compressed(partial := kept.with_suffix(".partial.npz"), **made._asdict())
            partial.rename(kept)
        with np.load(kept) as arrays:
            return Sketch(**arrays)


def read(file: Path) -> tuple[dict[str, Any], list[Label]]:
    header, *rows = journal.read(file, VERSION, "python -m ccwrap.train.sizes mine")
    return header, [Label(**{**row, "subject": Subject(*row["subject"])}) for row in rows]


def measure(subject: Subject, steering: Steering, header: dict[str, Any]) -> Label:
    def costs(plan: SizePlan) -> list[int]:
        return list(map(round, steering.costs(steering.compile(plan, WITHOUT_OUTLINING)).values()))

    recipes, own = [tuple(recipe.split()) for recipe in header["portfolio"]], costs(SizePlan())
    changes = [[a - b for a, b in zip(costs(mining.everywhere(steering, each)), own, strict=True)] for each in recipes]
    asked = [steering.permitted_for_file(tuple(recipe.split())) for recipe in header["file_portfolio"]]
    wholes = {file: mining.file_bytes(steering, recipes[0], file) for file in set(asked)}
    return Label(subject, steering.inlined.hash, own, changes, steering.plain.size.fixed, [wholes[f] for f in asked])


def label_more(file: Path, subjects: list[Subject]) -> None:
    """Goes on where the last run stopped."""
    header, done = read(file)
    measured = {label.subject for label in done}
    for subject, steering in mining.compiled(subject for subject in subjects if subject not in measured):
        label = measure(subject, steering, header)
        label.sketch(steering)
        journal.append(file, {**asdict(label), "subject": list(asdict(subject).values())})
