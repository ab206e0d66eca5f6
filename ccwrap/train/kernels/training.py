"""From the labels to models/mapping.onnx, models/coarsening.onnx and their cards."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from ccwrap.core.errors import UserError
from ccwrap.opencl import models
from ccwrap.opencl.models import COARSENING, MAPPING
from ccwrap.predict import arrays, card
from ccwrap.predict.arrays import Vocabulary
from ccwrap.train import embeddings, export, fitting
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.kernels import network, scoring
from ccwrap.train.kernels.examples import Example
from ccwrap.train.kernels.network import Network
from ccwrap.train.loops.network import Design

EPOCHS, FOLDS = 16, 4
MEMBERS = {MAPPING: 1, COARSENING: 3}
THRESHOLD = 0.03
_CAUTIONS = (0.5, 0.75, 1, 1.25, 1.5, 2, 3)
_REGRET = 5  # how many times a loss counts, beside a gain


def folds(examples: Sequence[Example], count: int = FOLDS) -> list[tuple[list[Example], list[Example]]]:
    """The examples to train on and to score on, split by family."""
    families = list(dict.fromkeys(each.label.family for each in examples))
    parts = (families[number::count] for number in range(min(count, len(families))))
    return [
        ([e for e in examples if e.label.family not in own], [e for e in examples if e.label.family in own])
        for own in parts
    ]


@dataclass(frozen=True)
class Trainer:
    tokens: dict[str, list[str]]
    calibrated: Sequence[str] = ()
    design: Design = network.DESIGN

    @classmethod
    def of(cls, examples: Sequence[Example], design: Design = network.DESIGN) -> Trainer:
        return cls(embeddings.tokens_of([each.counts.views for each in examples], design.graphs), (), design)

    @property
    def known(self) -> dict[str, Vocabulary]:
        return embeddings.numbered(self.tokens)

    def blank(self, name: str, seed: int) -> Network:
        fitting.make_repeatable(seed)
        return network.KINDS[name](self.design, {view: len(own) for view, own in self.tokens.items()})

    def improve(
        self, name: str, own: Network, seen: Sequence[Example], epochs: int, seed: int, rate: float = fitting.RATE
    ) -> Network:
        known = self.known
        tables = [table for each in seen if each.has(name) for table in each.tables(name, known, self.calibrated)]
        fitting.improve(own, tables, epochs, seed, rate, network.KINDS[name].loss)
        return own

    def mapper(self, seen: Sequence[Example], epochs: int, seed: int = 0) -> Network:
        own = self.blank(MAPPING, seed)
        embeddings.embed(own.encoders, [each.counts.views for each in seen], self.known)
        return self.improve(MAPPING, own, seen, epochs, seed)

    def coarsener(self, mapper: Network, seen: Sequence[Example], epochs: int, seed: int = 0) -> Network:
        """It starts from all of the mapper's weights but the head's."""
        own = self.blank(COARSENING, seed)
        start: Mapping[str, Tensor] = mapper.state_dict()
        own.load_state_dict({key: each for key, each in start.items() if not key.startswith("head.")}, strict=False)
        return self.improve(COARSENING, own, seen, epochs, seed)

    def inputs(self, name: str, example: Example) -> arrays.Inputs:
        given = models.inputs(example.counts, example.rows(name), self.known, self.calibrated)
        return {key: array for key, array in given.items() if key != "terms" or name == MAPPING}

    def predict(self, name: str, model: Ensemble, unseen: Sequence[Example]) -> scoring.Predicted:
        return [(each, model.outputs(self.inputs(name, each))) for each in unseen if each.has(name)]

    def publish(self, name: str, model: Ensemble, sample: Example, output: Path, made: card.Card) -> None:
        content = export.exported(model, self.inputs(name, sample), dict.fromkeys(models.OUTPUTS[name], "rows"))
        export.publish(content, replace(made, vocabularies=self.tokens), output, name)


def caution_for(predicted: scoring.Predicted) -> float:
    def worth(caution: float) -> float:
        gains = (math.log(chosen) for chosen, _ in scoring.speedups(predicted, caution, THRESHOLD))
        return sum(min(gain, _REGRET * gain) for gain in gains)

    return max(reversed(_CAUTIONS), key=worth)


def train(examples: Sequence[Example], output: Path, epochs: int = EPOCHS) -> dict[str, dict[str, Any]]:
    """Returns the cards' records. Their scores are of networks that each lacked a fold; the shipped ones see all."""
    if len({each.label.family for each in examples}) < 2:
        raise UserError("training needs kernels of two families or more, so that each can be held out")
    trainer, mapped, coarsened = Trainer.of(examples), list[Any](), list[Any]()
    for seen, unseen in folds(examples):
        mapper = trainer.mapper(seen, epochs)
        coarsened += trainer.predict(COARSENING, Ensemble([trainer.coarsener(mapper, seen, epochs)]), unseen)
        mapped += trainer.predict(MAPPING, Ensemble([mapper]), unseen)
    caution, mapper = caution_for(coarsened), trainer.mapper(examples, epochs)
    members = {COARSENING: [trainer.coarsener(mapper, examples, epochs, seed) for seed in range(MEMBERS[COARSENING])]}
    scores = {
        MAPPING: scoring.of_mapping(list(scoring.devices_picked(mapped))),
        COARSENING: scoring.of_coarsening(coarsened, caution, THRESHOLD),
    }
    data = {"kernels": len(examples), "families": dict(Counter(each.label.family for each in examples))}
    records = {name: data | {"held_out": own} for name, own in scores.items()}
    for name, record in records.items():
        made = card.Card(card.VERSION, models.SCHEMA, "", caution, THRESHOLD, [], record=record)
        trainer.publish(name, Ensemble(members.get(name, [mapper])), examples[0], output, made)
    return records
