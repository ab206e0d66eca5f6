"""From the labels to models/trials.json: a Poisson regression of each recipe's yield, and its scores.

All families and recipes share one set of weights. Each recipe has its own on top, which a ridge holds near zero.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import trials
from ccwrap.predict.sketch import RECIPES, Array
from ccwrap.train.trials import labels
from ccwrap.train.trials.scoring import calibrated, scores
from ccwrap.train.trials.subjects import HELD_OUT

EPOCHS = 6  # of Newton's method
_SHARED_RIDGE, _OWN_RIDGE = 1000, 3000  # in bytes saved
_SPANS, _STATE, _TRIED, _CONSTANT = 2, 4, 2, 4  # scales of the findings, which loosen the ridge on them
_MOST_SHARE, _MOST_BYTES = 0.1, 10  # of a saving, so that one function does not decide
Function = tuple[int, list[int], list[int]]  # its family, its facts, and what each recipe adds to its bytes


def _cases(functions: Sequence[Function]) -> tuple[Array, ...]:
    """Each function before any trial and after up to three. Returns families, inputs, savings and costs."""
    draw, rows = np.random.default_rng(0), []
    for family, facts, changes in functions:
        order, given = np.argsort(np.arange(RECIPES) + draw.normal(0, 2, RECIPES)).tolist(), trials.features(facts)
        for tried in (order[:count] for count in range(4)):
            seen = [changes[number] for number in tried]
            savings = [min(max(min([0, *seen]) - each, 0), _MOST_SHARE * facts[0] + _MOST_BYTES) for each in changes]
            costs = [trials.cost(facts) * (number not in tried) for number in range(RECIPES)]
            rows.append((family, given + trials.findings(facts[0], seen, tried, RECIPES), savings, costs))
    return tuple(np.array(column, float) for column in zip(*rows, strict=True))


def _step(inputs: Array, expected: Array, found: Array, weights: Array, ridge: float) -> Array:
    curvature = (inputs.T * expected) @ inputs + ridge * np.eye(len(weights))
    return np.clip(np.linalg.solve(curvature, inputs.T @ (found - expected) - ridge * weights), -0.5, 0.5)


def fit(functions: Sequence[Function], epochs: int) -> list[dict[str, Any]]:
    """The weights of each family, by recipe, for the logarithm of the yield."""
    families, raw, savings, costs = _cases(functions)
    count, mean = len(functions[0][1]), savings.sum() / costs.sum() + 1e-9
    centre = np.r_[raw[:, :count].mean(0), np.zeros(raw.shape[1] - count)]
    scale = np.r_[1 / (raw[:, :count].std(0) + 0.1), [_SPANS] * 3, [_STATE] * 3, [_TRIED] * RECIPES, _CONSTANT]
    inputs, parts = (raw - centre) * scale, [families == number for number in range(len(SIZE_FAMILIES))]
    shared, own = np.zeros(len(scale)), np.zeros((len(parts), RECIPES, len(scale)))

    def expected() -> Array:
        logarithms = np.zeros(savings.shape)
        for part, weights in zip(parts, own, strict=True):
            logarithms[part] = inputs[part] @ (shared + weights).T
        return np.asarray(mean * costs * np.exp(logarithms))

    for _ in range(epochs):
        shared += _step(inputs, expected().sum(1), savings.sum(1), shared, _SHARED_RIDGE)
        now = expected()
        for part, weights in zip(parts, own, strict=True):
            for row, hoped, found in zip(weights, now[part].T, savings[part].T, strict=True):
                row += _step(inputs[part], hoped, found, row, _OWN_RIDGE)
    plain = (shared + own) * scale
    plain[..., -1] += np.log(mean) - plain @ centre
    return [{"by_facts": each[:, :count].tolist(), "by_findings": each[:, count:].tolist()} for each in plain.round(3)]


def train(folder: Path, output: Path, epochs: int = EPOCHS) -> dict[str, Any]:
    """`folder` holds the labels. Returns the model's record."""
    found = {family: labels.read(labels.path(folder, family)) for family in SIZE_FAMILIES}
    seen, unseen = (
        {name: [row for row in rows if (row["subject"][0] in HELD_OUT) == side] for name, (_, rows) in found.items()}
        for side in (False, True)
    )
    functions = [(n, a, b) for n, name in enumerate(found) for row in seen[name] for a, b in row["functions"]]
    if not functions:
        raise UserError(f"{folder} has no labels of trials to train on; run `python -m ccwrap.train.trials label`")
    fitted = zip(found, fit(functions, epochs), strict=True)
    families = {name: {"portfolio": found[name][0]["portfolio"], **weights} for name, weights in fitted}

    def write(record: dict[str, Any]) -> None:
        text = json.dumps({"version": trials.VERSION, **record, "families": families}, separators=(",", ":"))
        files.publish(str(output / trials.NAME), f"{text}\n".encode())

    write({})
    model = trials.Model(str(output))
    for name, own in families.items():
        own["least"] = calibrated(model, name, seen[name])
    judged = {name: scores(model, name, seen[name], unseen[name]) for name in found if seen[name] and unseen[name]}
    write(record := {"trained_on": len(functions), "held_out_packages": HELD_OUT, "held_out": judged})
    return record
