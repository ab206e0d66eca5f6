"""Fit the head for speed on a trunk that stays as it is, and choose how sure it must be."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ccwrap.predict import sketch
from ccwrap.predict.sequences import confident
from ccwrap.predict.sketch import Array, Sketch
from ccwrap.speed import screen
from ccwrap.train import fitting
from ccwrap.train.sequences.network import Network, batch, speed_head
from ccwrap.train.speed import labels
from ccwrap.train.speed.labels import Label

_EPOCHS = 150
_RANGE = (-0.12, 0.25)  # of a target; how badly a sequence loses does not matter, since it is then not chosen
_CAUTIONS, _THRESHOLDS = (0.0, 1.0, 2.0), (0.01, 0.02, 0.03, 0.04, 0.06, 0.08)
_LOSS_WEIGHT, _TOLL = 2, 0.005  # a plan also costs a second compile
_NOTICEABLE = math.log(1.05)


class Example(NamedTuple):
    label: Label
    sketch: Sketch
    gains: Array  # log speed-ups, by sequence
    targets: Array  # less half of any loss at a small size
    is_asked: bool  # a build would show it to the models

    @classmethod
    def of(cls, label: Label) -> Example:
        function = label.ir()
        gains, small = (np.log([ratio or 1.0 for ratio in ratios]) for ratios in (label.ratios, label.small_ratios))
        targets = gains + np.minimum(small, 0) / 2
        return cls(label, sketch.for_speed(function, label.llvm), gains, targets, not screen.dismissal(function))


def _fitted(inputs: Tensor, examples: Sequence[Example], seed: int) -> nn.Sequential:
    torch.manual_seed(seed)
    head = speed_head()
    targets = torch.tensor(100 * np.clip([each.targets for each in examples], *_RANGE), dtype=torch.float32)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=4 * _EPOCHS)
    parts = (part for _ in range(_EPOCHS) for part in torch.randperm(len(examples)).chunk(4))
    fitting.descend(head, schedule, (nn.functional.huber_loss(head(inputs[p]), targets[p], delta=5) for p in parts))
    return head


def fit(members: Sequence[Network], examples: Sequence[Example]) -> tuple[float, float]:
    """Gives each member its head. Returns the caution and threshold that do best on folds left out in turn."""
    with torch.no_grad():
        inputs = [member.for_speed(batch([each.sketch for each in examples])) for member in members]
    predicted = np.zeros((len(examples), len(members), sketch.SPEED_SEQUENCES))
    for fold, (seed, given) in itertools.product(labels.folds()[1:], enumerate(inputs)):
        unseen = np.array([each.label.group in fold for each in examples])
        head = _fitted(given[~unseen], list(itertools.compress(examples, ~unseen)), seed)
        predicted[unseen, seed] = head(given[unseen]).detach().numpy() / 100
    for seed, (member, given) in enumerate(zip(members, inputs, strict=True)):
        member.speeds = _fitted(given, examples, seed)

    def worth(policy: tuple[float, float]) -> float:
        picks = ((each, confident(row, *policy)) for each, row in zip(examples, predicted, strict=True))
        gains = [min(each.targets[pick], _RANGE[1]) for each, pick in picks if pick is not None]
        return float(sum(min(gain, _LOSS_WEIGHT * gain) - _TOLL for gain in gains))

    return max(itertools.product(_CAUTIONS, _THRESHOLDS), key=worth)


def scores(examples: Sequence[Example], picks: Sequence[int | None]) -> dict[str, float]:
    gains = [float(each.gains[pick]) for each, pick in zip(examples, picks, strict=True) if pick is not None]
    return {
        "functions": len(examples),
        "planned": len(gains),
        "faster by 5%": sum(gain > _NOTICEABLE for gain in gains),
        "slower by 5%": sum(gain < -_NOTICEABLE for gain in gains),
        "speed-up of the planned": round(math.exp(statistics.fmean(gains or [0])), 3),
        "speed-up of all": round(math.exp(sum(gains) / max(1, len(examples))), 4),
    }
