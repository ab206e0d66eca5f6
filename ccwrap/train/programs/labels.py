"""The label file: a line for each program, with the samples of its hot functions under each choice."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from ccwrap.core import installation
from ccwrap.core.errors import UserError
from ccwrap.train import journal

VERSION = 1
PATH = Path(installation.LABELS, "programs.jsonl")
COMMAND = "python -m ccwrap.train.programs"
PLAIN, CONTROL = "plain", "control"  # both are clang's own code


@dataclass(frozen=True)
class Trial:
    plan: str  # what was carried out, in words
    samples: int
    bytes: int  # of the function and its copies
    costs: dict[str, float]  # LLVM's, for the code that runs; empty where it was not asked
    forecast: float  # the speed-up that the planner predicts, if the plan is its own


@dataclass(frozen=True)
class Function:
    name: str
    source: str
    depth: int  # of its deepest nest
    trials: dict[str, Trial]  # by choice


@dataclass(frozen=True)
class Label:
    package: str
    version: str
    llvm: int
    level: int
    samples: dict[str, int]  # of the whole run, by choice
    functions: list[Function]


def read(path: Path) -> list[Label]:
    try:
        rows = journal.read(path, VERSION, COMMAND)[1:]
        for row in rows:
            row["functions"] = [
                Function(**each | {"trials": {choice: Trial(*trial) for choice, trial in each["trials"].items()}})
                for each in row["functions"]
            ]
        return [Label(**row) for row in rows]
    except (TypeError, LookupError) as error:
        raise UserError(f"{path}: not a label: {error}") from None


def append(path: Path, label: Label) -> None:
    row = asdict(label)
    for function in row["functions"]:
        function["trials"] = {choice: list(trial.values()) for choice, trial in function["trials"].items()}
    journal.append(path, row)
