"""Fit the trunk and its two heads for size, and score their rankings on the labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import sketch
from ccwrap.predict.sketch import Array, Sketch
from ccwrap.train import fitting
from ccwrap.train.sequences.network import Network, batch
from ccwrap.train.sizes.labels import Label

_FILES_A_BATCH = 8
_MOST_WEIGHT, _MOST_FILE_WEIGHT = 3000, 15_000  # bytes


def _least(changes: Array) -> Array:
    """For each row, the least of each subset's columns."""
    return np.stack([changes[:, subset].min(1) for subset in sketch.subsets(changes.shape[1])], 1)


class Example(NamedTuple):
    label: Label
    sketch: Sketch
    family: int
    changes: Array  # bytes, by function and recipe; never above 0, since clang's own is a candidate
    wholes: Array  # bytes, in one row, by file recipe

    @classmethod
    def of(cls, label: Label) -> Example:
        changes, wholes = np.array(label.changes, np.float32).T, np.array([label.wholes], np.float32) - label.plain
        family = SIZE_FAMILIES.index(label.subject.family)
        return cls(label, label.sketch(), family, np.minimum(changes, 0), wholes)


class _Rows(NamedTuple):
    """One head's targets for some files."""

    families: torch.Tensor
    percents: torch.Tensor  # by subset
    weights: torch.Tensor

    @classmethod
    def of(cls, families: Sequence[int], changes: Array, sizes: Array, most: int) -> _Rows:
        percents = np.maximum(100 * _least(changes) / sizes[:, None], -25)
        weights = np.minimum(sizes, most) / most
        return cls(torch.tensor(families), torch.from_numpy(percents).float(), torch.from_numpy(weights).float())

    def loss(self, predicted: torch.Tensor) -> torch.Tensor:
        """Only differences between subsets decide a ranking, so each row's mean counts for little."""
        error = predicted[torch.arange(len(self.families)), self.families] - self.percents
        return (self.weights * (error - 0.8 * error.mean(1, keepdim=True)).square().mean(1)).sum() / _FILES_A_BATCH

    def start(self, layer: torch.nn.Module) -> None:
        """Make an output layer predict each family's mean, which is the best fixed order. It learns from there."""
        assert isinstance(layer, torch.nn.Linear)
        weights = (self.families == torch.arange(len(SIZE_FAMILIES))[:, None]) * self.weights
        with torch.no_grad():
            layer.weight.zero_()
            layer.bias.copy_((weights @ self.percents / weights.sum(1, keepdim=True).clamp(min=1e-6)).flatten())


def _targets(examples: Sequence[Example]) -> tuple[_Rows, _Rows]:
    own = np.maximum(np.concatenate([each.label.own for each in examples]), 8)
    families = [each.family for each in examples for _ in each.label.own]
    plain, wholes = np.array([e.label.plain for e in examples]), np.concatenate([e.wholes for e in examples])
    return (
        _Rows.of(families, np.concatenate([each.changes for each in examples]), own, _MOST_WEIGHT),
        _Rows.of([each.family for each in examples], wholes, plain, _MOST_FILE_WEIGHT),
    )


def _loss(network: Network, examples: Sequence[Example]) -> torch.Tensor:
    by_function, by_file = network.for_size(batch([each.sketch for each in examples]))
    of_functions, of_files = _targets(examples)
    return of_functions.loss(by_function) + 4 * of_files.loss(by_file)


def fit(examples: Sequence[Example], epochs: int, seed: int) -> Network:
    torch.manual_seed(seed)
    network, parts = Network(), fitting.shuffled(examples, _FILES_A_BATCH, epochs, seed)
    for rows, layer in zip(_targets(examples), (network.sizes[-1], network.files), strict=True):
        rows.start(layer)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, max(len(parts), 10), pct_start=0.25)
    fitting.descend(network, schedule, (_loss(network, part) for part in parts), 5)
    return network


def _savings(changes: Array, predicted: Array, trained_on: Array, total: int) -> dict[str, float]:
    """In percent of `total` bytes. The fixed choices are the best on the training files."""
    ranks = np.array([sketch.ranking(row.tolist(), changes.shape[1]) for row in predicted])
    kept = {"portfolio": changes}
    for count in 1, 2, 3:
        kept[f"top {count}"] = np.take_along_axis(changes, ranks[:, :count], 1)
        kept[f"fixed {count}"] = changes[:, sketch.best_fixed(trained_on, count)]
    return {name: round(float(-100 * columns.min(1).sum() / total), 2) for name, columns in kept.items()}


def scores(
    outputs: Callable[[Sketch], Sequence[Array]], training: Sequence[Example], held_out: Sequence[Example]
) -> dict[str, object]:
    found: dict[str, object] = {}
    for number, family in enumerate(SIZE_FAMILIES):
        seen, unseen = ([each for each in part if each.family == number] for part in (training, held_out))
        if seen and unseen:
            total, predicted = sum(each.label.plain for each in unseen), [outputs(each.sketch) for each in unseen]
            for head, (name, field) in enumerate({"functions": "changes", "files": "wholes"}.items()):
                known, true = (np.concatenate([getattr(each, field) for each in part]) for part in (seen, unseen))
                rows = np.concatenate([each[head].mean(0)[:, number] for each in predicted])
                found[f"{family} {name}"] = {"count": len(true), **_savings(true, rows, known, total)}
    return found
