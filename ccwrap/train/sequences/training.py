"""From the labels for size and for speed to models/sequences.onnx and its card."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch

from ccwrap.core.errors import UserError
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import card, sketch
from ccwrap.predict.sequences import confident
from ccwrap.train import export
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.sequences import size_heads, speed_head
from ccwrap.train.sizes import labels as size_labels
from ccwrap.train.speed import labels as speed_labels

MEMBERS, EPOCHS = 4, 14
HELD_OUT = ("darknet", "leveldb", "lwip", "mujs", "openjpeg2")  # packages, for size


def train(folder: Path, output: Path, epochs: int = EPOCHS) -> dict[str, Any]:
    """`folder` holds the labels. Returns the card's record."""
    torch.set_num_threads(1)
    portfolios: dict[str, list[str]] = {}
    sized: list[size_heads.Example] = []
    mined = {}
    for family in SIZE_FAMILIES:
        header, found = size_labels.read(size_labels.path(folder, family))
        portfolios |= {family: header["portfolio"], f"{family} files": header["file_portfolio"]}
        mined[family] = header["mined_on"]
        sized += map(size_heads.Example.of, found)
    timed_path = folder / speed_labels.PATH.name
    portfolios["speed"] = [" ".join(sequence) for sequence in speed_labels.portfolio(timed_path)]
    timed = [speed_head.Example.of(label) for label in speed_labels.read(timed_path) if any(label.codes)]

    seen, unseen = ([e for e in sized if (e.label.subject.package in HELD_OUT) == side] for side in (False, True))
    if not seen:
        raise UserError(f"{folder} has no labels for size to train on; run `python -m ccwrap.train.sizes label`")
    if sum(any(each.label.group in fold for each in timed) for fold in speed_labels.folds()[1:]) < 2:
        raise UserError(f"{timed_path} has too few families to train on; run `python -m ccwrap.train.speed` for longer")
    members = [size_heads.fit(seen, epochs, seed) for seed in range(MEMBERS)]
    policy = speed_head.fit(members, [each for each in timed if not each.label.held_out])
    ensemble = Ensemble(members)
    judged = [each for each in timed if each.label.held_out and each.is_asked]
    picks = [confident(ensemble.outputs(each.sketch._asdict())[2][:, 0] / 100, *policy) for each in judged]
    record = {
        "mined_on": mined,
        "labels": {"files": len(sized), "functions": sum(len(e.changes) for e in sized), "timed": len(timed)},
        "held_out_packages": HELD_OUT,
        "held_out_groups": speed_labels.folds()[0],
        "held_out": {
            "size": size_heads.scores(lambda given: ensemble.outputs(given._asdict()), seen, unseen),
            "speed": speed_head.scores(judged, picks),
        },
        "portfolios": portfolios,
    }
    counted = dict(zip(sketch.OUTPUTS, ("facts", "wholes", "facts"), strict=True))
    draft = card.Card(card.VERSION, sketch.SCHEMA, "", *policy, record=record)
    export.publish(export.exported(ensemble, seen[0].sketch._asdict(), counted), draft, output, card.NAME_OF_SEQUENCES)
    return record
