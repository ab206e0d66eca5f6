"""Fine-tune a kernel model on a user's labels, and keep it if cross-validation finds it better."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ccwrap.core import installation
from ccwrap.core.errors import UserError
from ccwrap.opencl import models
from ccwrap.predict import card
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.export import weights_of
from ccwrap.train.fitting import BATCH
from ccwrap.train.kernels import scoring, training
from ccwrap.train.kernels.examples import Example

_STEPS, _RATE = 120, 2e-3
_MOST_SLOWED = 0.1


@dataclass(frozen=True)
class Verdict:
    name: str
    families: int
    before: dict[str, float]
    after: dict[str, float]
    wins: bool

    def __str__(self) -> str:
        def told(scores: dict[str, float]) -> str:
            if self.name == models.MAPPING:
                return f"{scores['right']:.0%} right, {scores['over the best fixed device']:.2f}x the best fixed device"
            return f"{scores['speed-up']:.2f}x of a possible {scores['best']:.2f}x, {scores['slowed']:.0%} slowed"

        return (
            f"{self.name}: {self.after['launches']} launches of {self.families} applications, each held out. "
            f"Fine-tuned: {told(self.after)}. The present model: {told(self.before)}. "
            f"{'Kept' if self.wins else 'No win, so it is dropped'}."
        )


def _tuned(trainer: training.Trainer, name: str, start: Ensemble, seen: Sequence[Example]) -> Ensemble:
    epochs = max(4, min(60, round(_STEPS * BATCH / len(seen))))
    members = enumerate(copy.deepcopy(list(start.members)))
    return Ensemble([trainer.improve(name, member, seen, epochs, seed, _RATE) for seed, member in members])


def _present(name: str, folder: str, examples: Sequence[Example]) -> dict[str, float]:
    model = models.Model(name, folder)
    predicted = [(each, model.outputs(each.counts, each.rows(name))) for each in examples]
    if name == models.MAPPING:
        return scoring.of_mapping(list(scoring.devices_picked(predicted)))
    for example, (gain, _) in predicted:
        gain[:, [not model.was_measured_on(device) for _, device in example.rows(name)]] = -1  # it abstains
    return scoring.of_coarsening(predicted, model.card.caution, model.card.threshold)


def fine_tune(name: str, examples: Sequence[Example], present: str, output: Path) -> Verdict:
    """It starts from the shipped model, and goes into `output` if it beats the one that is used with `present`."""
    if (families := len({each.label.family for each in examples})) < 2:
        raise UserError(f"the {name} model needs labels of two applications or more, so that each can be held out")
    names = list(dict.fromkeys(device.name for each in examples for _, device in each.rows(name)))
    if len(names) >= models.SLOTS:
        raise UserError(f"a model can be calibrated for {models.SLOTS - 1} devices, and the labels have {len(names)}")
    shipped = card.read(installation.MODELS, name)
    trainer = training.Trainer(shipped.vocabularies, names)
    start = Ensemble([trainer.blank(name, seed) for seed in range(training.MEMBERS[name])])
    start.load_state_dict(weights_of(Path(installation.MODELS, f"{name}.onnx").read_bytes()))
    predicted = list[Any]()
    for seen, unseen in training.folds(examples):
        predicted += trainer.predict(name, _tuned(trainer, name, start, seen), unseen)
    before, caution = _present(name, present, examples), shipped.caution
    if name == models.MAPPING:
        after = scoring.of_mapping(list(scoring.devices_picked(predicted)))
        wins = after["of the best"] > before["of the best"]
    else:
        after = scoring.of_coarsening(predicted, caution := training.caution_for(predicted), shipped.threshold)
        wins = after["speed-up"] > max(1, before["speed-up"]) and after["slowed"] <= max(before["slowed"], _MOST_SLOWED)
    if wins:
        made = replace(shipped, caution=caution, record={"calibrated": names, "held_out": after, "replaced": before})
        trainer.publish(name, _tuned(trainer, name, start, examples), examples[0], output, made)
    return Verdict(name, families, before, after, wins)
