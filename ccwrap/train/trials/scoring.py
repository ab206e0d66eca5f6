"""What the model's trials save in labelled files, beside what fixed recipes save."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ccwrap.predict import sketch, trials
from ccwrap.train.trials.labels import Row

_AIM, _STEPS = 1.7, 4  # trials, and rounds of calibrating


def _savings(rows: Sequence[Row]) -> np.ndarray[Any, Any]:
    return np.array([[max(-each, 0) for each in own] for row in rows for _, own in row["functions"]])


def _tried(model: trials.Model, family: str, row: Row, count: int) -> list[list[int]]:
    """The recipes that a build would try on each function of a file."""
    chosen: list[list[int]] = [[] for _ in row["functions"]]

    def attempt(wanted: list[tuple[int, int]]) -> list[int]:
        for at, recipe in wanted:
            chosen[at].append(recipe)
        return [row["functions"][at][1][recipe] for at, recipe in wanted]

    model.spend(family, [facts for facts, _ in row["functions"]], count, attempt)
    return chosen


def _spent(rows: Sequence[Row], chosen: Sequence[Sequence[int]]) -> float:
    """1 is each function's code once."""
    costs = np.array([trials.cost(facts) for row in rows for facts, _ in row["functions"]])
    return float(costs @ list(map(len, chosen)) / max(costs.sum(), 1))


def calibrated(model: trials.Model, family: str, rows: Sequence[Row]) -> float:
    """Sets the logarithm of the least yield, so that two candidates spend a little under two trials on these files."""
    own = model.data["families"][family]
    own["least"] = -4.5
    for _ in range(_STEPS):
        spent = _spent(rows, [each for row in rows for each in _tried(model, family, row, 2)])
        own["least"] = round(own["least"] + 1.2 * float(np.log(max(spent, 0.5) / _AIM)), 3)
    return float(own["least"])


def scores(model: trials.Model, family: str, seen: Sequence[Row], unseen: Sequence[Row]) -> dict[str, Any]:
    """In percent of the files' bytes. `trials` is what the model spent, where 1 is each function's code once."""
    true, total = _savings(unseen), sum(row["bytes"] for row in unseen)
    found: dict[str, Any] = {"functions": len(true), "portfolio": true.max(1).sum()}
    for count in 1, 2, 3:
        chosen = [own for row in unseen for own in _tried(model, family, row, count)]
        found[f"model {count}"] = sum(row[own].max(initial=0) for row, own in zip(true, chosen, strict=True))
        found[f"trials {count}"] = round(_spent(unseen, chosen), 2)
        found[f"fixed {count}"] = true[:, sketch.best_fixed(-_savings(seen), count)].max(1).sum()
    found["fixed 3 in hindsight"] = true[:, sketch.best_fixed(-true, 3)].max(1).sum()
    kept = ("functions", "trials")
    return {
        name: each if name.startswith(kept) else round(100 * float(each) / total, 2) for name, each in found.items()
    }
