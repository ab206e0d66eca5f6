"""models/labels/trials_FAMILY.jsonl: a header with the portfolio, then what it saves in one file a line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ccwrap.core.steps import Recipe
from ccwrap.size import lowering
from ccwrap.size.bench import Bench
from ccwrap.train import journal
from ccwrap.train.trials import subjects
from ccwrap.train.trials.subjects import Subject

VERSION = 1
METHOD = (
    "Bytes of real code, without outlining. A function's row has its bytes under clang, what the model is told of it, "
    "and what each recipe adds to its bytes. That is 0 where the recipe's code could not be kept."
)
Row = dict[str, Any]


def path(folder: Path, family: str) -> Path:
    return folder / f"trials_{family}.jsonl"


def read(file: Path) -> tuple[Row, list[Row]]:
    header, *rows = journal.read(file, VERSION, "python -m ccwrap.train.trials mine")
    return header, rows


def changes(bench: Bench, recipes: Mapping[str, Sequence[Recipe]]) -> dict[str, list[int]]:
    """What each recipe adds to a function's bytes."""
    own = {name: [lowering.permitted(bench.traits[name], each) for each in recipes[name]] for name in recipes}
    wanted = list(dict.fromkeys((name, each) for name in own for each in own[name] if each))
    made = dict(zip(wanted, lowering.attempt(bench, wanted), strict=True))
    return {
        name: [found.bytes - bench.lowered[name].bytes if (found := made.get((name, e))) else 0 for e in own[name]]
        for name in own
    }


def measure(subject: Subject, bench: Bench, portfolio: Sequence[Recipe]) -> Row:
    found = changes(bench, dict.fromkeys(bench.free(), portfolio))
    rows = [[lowering.facts(bench, name, subject.llvm), own] for name, own in found.items()]
    return {"subject": subject, "bytes": bench.own.size.fixed, "functions": rows}


def label_more(file: Path, family: str, most: int) -> None:
    """Goes on where the last run stopped, until the files have `most` bytes."""
    header, done = read(file)
    portfolio, known = [tuple(each.split()) for each in header["portfolio"]], {Subject(*row["subject"]) for row in done}
    total = sum(row["bytes"] for row in done)
    wanted = (pair for pair in subjects.subjects(family) if pair[0] not in known and total < most)
    for row in subjects.measured(wanted, lambda subject, bench: measure(subject, bench, portfolio)):
        journal.append(file, row)
        total += row["bytes"]
