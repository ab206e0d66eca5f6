"""Train the loop model from labels: python -m ccwrap.train.training --help.

The families are dealt into folds, and one network is trained without each fold. Its predictions for
that fold set the policy and give the scores. The networks are shipped together, as an ensemble.
"""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from ccwrap import files, installation
from ccwrap.predict import choices, model
from ccwrap.train import dataset, fitting, scoring
from ccwrap.train.generator import FAMILIES
from ccwrap.train.network import Ensemble

FOLDS = 5


def train(examples: list[dataset.Example], folder: Path, epochs: int) -> dict[str, object]:
    """Writes the model and its card's data into `folder`, and returns that data."""
    torch.set_num_threads(1)  # so that a rerun gives the same weights
    torch.set_flush_denormal(True)
    folds = [FAMILIES[fold::FOLDS] for fold in range(FOLDS)]
    members, held_out = [], []
    for seed, families in enumerate(folds):
        members.append(fitting.fit([e for e in examples if e.label.family not in families], epochs, seed))
        alone = Ensemble(members[-1:])
        unseen = [example for example in examples if example.label.family in families]
        held_out += [(e, model.combine(alone.outputs(e.inputs), e.function.flow)) for e in unseen]
        print(f"trained without {', '.join(families)}", flush=True)
    policy = scoring.calibrate(held_out)
    ensemble = Ensemble(members)
    weights = ensemble.to_onnx(examples[0].inputs)
    card = {
        "version": model.VERSION,
        "schema": choices.SCHEMA,
        "checksum": files.digest(weights),
        **asdict(policy),
        "programs": len(examples),
        "trials": sum(bool(trial.applied) for example in examples for trial in example.label.trials),
        "epochs": epochs,
        "folds": folds,
        "held_out": asdict(scoring.of_policy(policy, held_out)),
        "hindsight": asdict(scoring.of_hindsight(examples)),
    }
    (folder / f"{model.NAME}.onnx").write_bytes(weights)
    (folder / f"{model.NAME}.json").write_text(json.dumps(card, indent=1) + "\n")
    exported = model.Model(str(folder))
    for example in examples[:50]:
        for ours, theirs in zip(ensemble.outputs(example.inputs), exported.outputs(example.inputs), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-3)
    return card


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the loop model. Needs clang 19 and 22, and torch.")
    parser.add_argument("--labels", type=Path, default=Path(installation.MODELS, "labels", "loops.jsonl"))
    parser.add_argument("--output", type=Path, default=Path(installation.MODELS))
    parser.add_argument("--work", type=Path, default=Path("build/train"), help="keeps the programs' IR")
    parser.add_argument("--epochs", type=int, default=45)
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    card = train(dataset.load(options.labels, options.work), options.output, options.epochs)
    print(json.dumps({key: value for key, value in card.items() if key != "folds"}, indent=1))


if __name__ == "__main__":
    main()
