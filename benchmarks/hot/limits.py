"""List each program's hot functions with what limits them, as limits.toml has it."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.hot import shares
from benchmarks.hot.shares import Shares
from tests.support import printing

_FILE = tomllib.loads(Path(__file__).with_name("limits.toml").read_text())
TRANSFORMATIONS: dict[str, list[str]] = _FILE["transformations"]  # with the trials of each
FLAGS: dict[str, str] = _FILE["flags"]
_OUTCOMES = ("trial", "built", "open", "none")


@dataclass(frozen=True)
class Row:
    functions: Shares
    cause: str = "not labelled"
    rewrite: str = "open"  # a trial's name, or another of the outcomes
    part: float = 1  # of the functions' time, in the loops that the trial stands for

    @property
    def share(self) -> float:
        return sum(self.functions.values())

    @property
    def outcome(self) -> str:
        return self.rewrite if self.rewrite in _OUTCOMES else "trial"


def rows(program: str, functions: Shares) -> list[Row]:
    """A function belongs to the first row whose pattern fits it."""
    left, found = shares.hottest(functions), []
    for patterns, label in {**_FILE["programs"][program], "*": ()}.items():
        words = [word.replace("[", "[[]") for word in patterns.split()]
        if own := {name: left.pop(name) for name in list(left) if any(fnmatchcase(name, word) for word in words)}:
            found.append(Row(own, *label))
    return sorted(found, key=lambda row: -row.share)


def _table(title: str, programs: Mapping[str, Shares]) -> dict[str, float]:
    """Returns each outcome's share of the mean program."""
    outcomes = dict.fromkeys(_OUTCOMES, 0.0)
    printing.head(title, "Functions, with their shares in %", "Limit", "Rewrite")
    for program, functions in programs.items():
        for number, row in enumerate(rows(program, functions)):
            names = ", ".join(f"`{name}` {100 * share:.0f}" for name, share in row.functions.items())
            rewrite = f"[{row.rewrite}](hot/trials/{row.rewrite}.c)" if row.outcome == "trial" else row.rewrite
            printing.row("" if number else program, names, row.cause, rewrite + f" ({row.part:.0%})" * (row.part < 1))
            outcomes[row.outcome] += row.share / len(programs)
    return outcomes


def main() -> None:
    sets = {"Development set": shares.development(), "Training packages": shares.training()}
    outcomes = {title: _table(title, programs) for title, programs in sets.items()}
    printing.head("Share of the mean program", "Listed", *_OUTCOMES)
    for title, found in outcomes.items():
        printing.row(title, *(f"{share:.0%}" for share in (sum(found.values()), *found.values())))


if __name__ == "__main__":
    main()
