"""From the labels to models/wide.onnx and its card. Each network is trained without one fold, and scored on it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ccwrap.core.errors import UserError
from ccwrap.predict import card
from ccwrap.speed import wide_model, widening
from ccwrap.train import export
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.loops import training
from ccwrap.train.programs import labels as program_labels
from ccwrap.train.programs import scoring
from ccwrap.train.programs.choices import COPY, PROPOSED
from ccwrap.train.programs.labels import PLAIN
from ccwrap.train.wide import examples, labels
from ccwrap.train.wide.network import Network

EPOCHS = 500
CAUTION, THRESHOLD = 0.0, 0.02
_PRICE_DECAY = 1.2e-4  # keeps the price of a kind that the labels seldom hold near LLVM's own


def _fitted(costs: torch.Tensor, gains: torch.Tensor, weights: torch.Tensor, seed: int, epochs: int) -> Network:
    torch.manual_seed(seed)
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), 0.02, weight_decay=0.05)
    for _ in range(epochs):
        optimiser.zero_grad()
        errors = torch.nn.functional.smooth_l1_loss(network({"costs": costs})[0], gains, reduction="none", beta=0.15)
        apart = network.in_copy.square().sum()
        (
            (weights * errors).sum() / weights.sum() + _PRICE_DECAY * (network.prices.square().sum() + 10 * apart)
        ).backward()
        optimiser.step()
    return network


def _scores(gains: NDArray[Any], chosen: NDArray[np.bool_]) -> dict[str, float]:
    found = {"speedup": np.exp((gains * chosen).mean()), "copied": chosen.mean()}
    found["below 0.90"] = (chosen & (gains < np.log(0.9))).mean()
    return {name: round(float(value), 3) for name, value in found.items()}


def _planner(predicted: Mapping[tuple[str, str], float]) -> scoring.Policy:
    """Where the labelled plan was a copy alone or nothing, these predictions decide."""

    def choose(label: program_labels.Label, function: program_labels.Function) -> str:
        plain, copy = (function.trials[each].costs for each in (PLAIN, COPY))
        if scoring.essence(function.trials[PROPOSED].plan) not in ("", scoring.LONE_COPY):
            return PROPOSED
        gain = predicted.get((f"debian/{label.package}", function.name), 0) - THRESHOLD
        return COPY if copy and widening.is_open(plain) and widening.pays(plain, copy, gain, 1) else PLAIN

    return choose


def held_out(found: Sequence[examples.Example], epochs: int) -> tuple[list[Network], list[list[str]], NDArray[Any]]:
    """A network for each fold, the folds, and each example's prediction by the network that never saw its family."""
    torch.set_num_threads(1)
    if not all(folds := training.folds_of({each.family for each in found})):
        raise UserError(f"training needs {training.FOLDS} unrelated families, and has {sum(map(bool, folds))}")
    costs = torch.from_numpy(wide_model.inputs([(each.plain, each.wide) for each in found])["costs"])
    gains, weights = (torch.tensor([float(getattr(each, name)) for each in found]) for name in ("gain", "weight"))
    members, predicted = [], np.zeros(len(found))
    for seed, families in enumerate(folds):
        unseen = np.array([each.family in families for each in found])
        members.append(_fitted(costs[~unseen], gains[~unseen], weights[~unseen], seed, epochs))
        predicted[unseen] = members[-1]({"costs": costs[unseen]})[0].detach().numpy()
    return members, folds, predicted


def policy_of(found: Sequence[examples.Example], predicted: Iterable[float]) -> scoring.Policy:
    pairs = zip(found, predicted, strict=True)
    return _planner({(each.family, each.name): gain for each, gain in pairs if each.kind == examples.IN_PLACE})


def examples_of(path: Path, programs: Iterable[program_labels.Label], weight: float = 0) -> list[examples.Example]:
    """By default the programs only score it, since to learn from them makes unseen ones no faster."""
    alone = examples.alone(label for label in labels.read(path) if label.family != training.MIXED)
    return [*alone, *examples.in_place(programs, weight)]


def train(path: Path, programs_path: Path, folder: Path, epochs: int = EPOCHS) -> dict[str, Any]:
    """Writes the model and its card into `folder`, and returns the card's data and scores."""
    found = examples_of(path, programs := program_labels.read(programs_path))
    members, folds, predicted = held_out(found, epochs)
    given, gains = wide_model.inputs([(each.plain, each.wide) for each in found]), np.array([e.gain for e in found])
    rules = {
        "model": predicted > THRESHOLD,
        "LLVM's costs alone": -np.log(given["costs"][:, 1].sum(1)) > THRESHOLD,
        "always": np.ones(len(found), bool),
    }
    kinds = {kind: np.array([each.kind == kind for each in found]) for kind in sorted({each.kind for each in found})}
    scores: dict[str, Any] = {
        kind: {name: _scores(gains[part], rule[part]) for name, rule in rules.items()} for kind, part in kinds.items()
    }
    scores["whole programs"] = scoring.score(programs, policy_of(found, predicted))
    record = {"data": {kind: int(part.sum()) for kind, part in kinds.items()}, "folds": folds, "held_out": scores}
    content = export.exported(Ensemble(members), {"costs": given["costs"][:2]}, {"gain": "costs"})
    draft = card.Card(card.VERSION, wide_model.SCHEMA, "", CAUTION, THRESHOLD, record=record)
    export.publish(content, draft, folder, card.NAME_OF_WIDE)
    return record
