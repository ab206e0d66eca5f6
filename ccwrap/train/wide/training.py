"""From the labels to models/wide.onnx and its card. Each network is trained without one fold, and scored on it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ccwrap.core.errors import UserError
from ccwrap.predict import card
from ccwrap.speed import wide_model
from ccwrap.speed.forecast import SIZE_WEIGHTS
from ccwrap.train import export
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.loops import training
from ccwrap.train.wide import labels
from ccwrap.train.wide.network import Network

EPOCHS = 500
CAUTION, THRESHOLD = 0.0, 0.05
_REAL_WEIGHT = 3
_PRICE_DECAY = 2e-4  # keeps the price of a kind that the labels seldom hold near LLVM's own


def _fitted(costs: torch.Tensor, gains: torch.Tensor, weights: torch.Tensor, seed: int, epochs: int) -> Network:
    torch.manual_seed(seed)
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), 0.02, weight_decay=0.05)
    for _ in range(epochs):
        optimiser.zero_grad()
        errors = torch.nn.functional.smooth_l1_loss(network({"costs": costs})[0], gains, reduction="none", beta=0.15)
        apart = network.in_copy.square().sum()
        ((weights * errors).mean() + _PRICE_DECAY * (network.prices.square().sum() + 10 * apart)).backward()
        optimiser.step()
    return network


def _scores(gains: NDArray[Any], chosen: NDArray[np.bool_]) -> dict[str, float]:
    found = {"speedup": np.exp((gains * chosen).mean()), "copied": chosen.mean()}
    found["below 0.90"] = (chosen & (gains < np.log(0.9))).mean()
    return {name: round(float(value), 3) for name, value in found.items()}


def train(path: Path, folder: Path, epochs: int = EPOCHS) -> dict[str, Any]:
    """Writes the model and its card into `folder`, and returns the card's data and scores."""
    torch.set_num_threads(1)
    found = [label for label in labels.read(path) if label.family != training.MIXED]
    if not all(folds := training.folds_of({label.family for label in found})):
        raise UserError(f"training needs {training.FOLDS} unrelated families, and {path} has {sum(map(bool, folds))}")
    given = wide_model.inputs([(label.plain, label.wide) for label in found])
    gains = (np.log([label.speedups for label in found]) @ SIZE_WEIGHTS).astype(np.float32)
    is_real = np.array([label.is_real for label in found])
    costs, weights = torch.from_numpy(given["costs"]), torch.from_numpy(np.where(is_real, _REAL_WEIGHT, 1.0))
    members, predicted = [], np.zeros_like(gains)
    for seed, families in enumerate(folds):
        unseen = np.array([label.family in families for label in found])
        members.append(_fitted(costs[~unseen], torch.from_numpy(gains[~unseen]), weights[~unseen], seed, epochs))
        predicted[unseen] = members[-1]({"costs": costs[unseen]})[0].detach().numpy()
    rules = {
        "model": predicted > THRESHOLD,
        "LLVM's costs alone": -np.log(given["costs"][:, 1].sum(1)) > THRESHOLD,
        "always": np.ones_like(is_real),
    }
    kinds = {kind: part for kind, part in (("real", is_real), ("generated", ~is_real)) if part.any()}
    record = {
        "data": {kind: int(part.sum()) for kind, part in kinds.items()},
        "folds": folds,
        "held_out": {k: {name: _scores(gains[p], rule[p]) for name, rule in rules.items()} for k, p in kinds.items()},
    }
    content = export.exported(Ensemble(members), {"costs": given["costs"][:2]}, {"gain": "costs"})
    draft = card.Card(card.VERSION, wide_model.SCHEMA, "", CAUTION, THRESHOLD, record=record)
    export.publish(content, draft, folder, card.NAME_OF_WIDE)
    return record
