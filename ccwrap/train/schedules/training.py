"""From the labels to models/schedules.onnx and its card."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ccwrap.core.errors import UserError
from ccwrap.hexagon import schedules
from ccwrap.hexagon.shapes import SHAPES
from ccwrap.predict import card
from ccwrap.predict.arrays import Vocabulary
from ccwrap.train import embeddings, export
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.schedules import labels, network
from ccwrap.train.schedules.examples import Example, examples

EPOCHS = 8
# Each network is trained without one of these folds of families, and scored on it.
FOLDS = (("fir", "short fir", "convolution"), ("iir", "cascade", "reduction"), ("butterfly", "complex", "channels"))
_LEAST_HOPE = -0.02  # a loop whose best shape is predicted to lose more is not tried
_TRIED = 4


def _kept(model: Ensemble, seen: Sequence[Example], unseen: Sequence[Example], known: Mapping[str, Vocabulary]) -> Any:
    """For each example, the gain of the best shape among those that each rule would try."""

    def by_shape(part: Sequence[Example]) -> Any:
        return np.nan_to_num(np.array([each.gains for each in part]), nan=-1).max(2)

    gains, trained_on = by_shape(unseen), by_shape(seen)
    fixed = max(combinations(range(1, len(SHAPES)), _TRIED), key=lambda own: trained_on[:, [0, *own]].max(1).sum())
    found = {"every shape": gains.max(1), f"best fixed {_TRIED}": gains[:, [0, *fixed]].max(1)}
    for with_ast in False, True:
        hopes = np.array([model.outputs(network.inputs(e, known, with_ast))[0][0, e.label.loop] for e in unseen])
        offered = [np.flatnonzero(~np.isnan(each.gains[:, 0])).tolist() for each in unseen]
        for count in 1, _TRIED:
            rows = zip(gains, hopes, offered, strict=True)
            kept = [row[[0, *schedules.likeliest(hope, own, count)]].max() for row, hope, own in rows]
            found[f"top {count}{' with the AST' * with_ast}"] = np.array(kept)
    return found


def train(path: Path, output: Path, epochs: int = EPOCHS) -> dict[str, Any]:
    """Returns the card's record."""
    found = list(examples(labels.read(path)))
    for fold in FOLDS:
        if not any(each.label.family in fold for each in found):
            raise UserError(f"{path} has no loop of {' or '.join(fold)} to hold out; label more seeds")
    tokens = embeddings.tokens_of([each.views for each in found], schedules.GRAPHS)
    known = embeddings.numbered(tokens)
    members, scores = [], []
    for seed, fold in enumerate(FOLDS):
        seen, unseen = ([each for each in found if (each.label.family in fold) == side] for side in (False, True))
        members.append(network.fit(seen, known, epochs, seed))
        scores.append(_kept(Ensemble(members[-1:]), seen, unseen, known))
    held_out = {rule: round(math.exp(np.concatenate([each[rule] for each in scores]).mean()), 3) for rule in scores[0]}
    record = {
        "loops": len(found),
        "trials": sum(len(each.label.trials) for each in found),
        "families": dict(Counter(each.label.family for each in found)),
        "formats": dict(Counter(each.label.format for each in found)),
        "folds": FOLDS,
        "held_out": held_out,
    }
    sample = network.inputs(max(found, key=lambda each: len(each.views.parents)), known, True)
    content = export.exported(Ensemble(members), sample, dict.fromkeys(schedules.OUTPUTS, "loops"))
    draft = card.Card(
        card.VERSION, schedules.SCHEMA, "", 0, _LEAST_HOPE, ["hexagon"], vocabularies=tokens, record=record
    )
    export.publish(content, draft, output, card.NAME_OF_SCHEDULES)
    return record
