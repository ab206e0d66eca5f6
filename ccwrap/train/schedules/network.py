"""The loop model's trunk, with a head for a loop's shape and one for its II, and how it is fitted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ccwrap.hexagon import schedules
from ccwrap.hexagon.shapes import INTERVALS, SHAPES
from ccwrap.predict import arrays
from ccwrap.predict.arrays import Inputs, Vocabulary
from ccwrap.train import embeddings, fitting
from ccwrap.train.loops.network import Design, Trunk, head
from ccwrap.train.schedules.examples import Example

GATED = Design(schedules.GRAPHS, ("gated",) * 4)
TASKS = ("shape", "interval")
_TEMPERATURE = 0.02  # gains that differ by less than this hardly differ in rank


class Network(Trunk):
    """Its outputs are logarithms of speed-ups: each shape's at its best II, and what each II adds to the own one's."""

    def __init__(self, design: Design, tokens: Mapping[str, int]) -> None:
        super().__init__(design, tokens)
        self.shapes, self.intervals = head(len(SHAPES)), head(len(SHAPES) * len(INTERVALS))

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        shared = self.shared(given)
        return self.shapes(shared) / 4, self.intervals(shared).view(-1, len(SHAPES), len(INTERVALS)) / 16


def _error(predicted: Tensor, measured: Tensor, beta: float) -> Tensor:
    known = ~measured.isnan()
    return functional.smooth_l1_loss(predicted[known], measured[known], beta=beta, reduction="sum") / (1 + known.sum())


def _disorder(predicted: Tensor, measured: Tensor, spread: Tensor | float) -> Tensor:
    """Cross-entropy between the soft rankings of each row."""
    ours, theirs = ((each / spread).masked_fill(measured.isnan(), -1e4) for each in (predicted, measured))
    return -(theirs.softmax(-1) * ours.log_softmax(-1)).sum(-1).mean()


def _loss(tasks: Sequence[str], network: Network, batch: Mapping[str, Tensor]) -> Tensor:
    """A model of one task knows nothing of the other: it sees only the pipeliner's own II, or clang's own shape."""
    (shapes, intervals), gains = (output[batch["labelled_loop"]] for output in network(batch)), batch["outcomes"]
    gains = gains if "interval" in tasks else gains[:, :, :1]
    best = gains.nan_to_num(-1).amax(2).masked_fill(gains[:, :, 0].isnan(), torch.nan)
    spread = _TEMPERATURE + 0.1 * best.nan_to_num(0).amax(1, keepdim=True)
    losses = {"shape": 4 * _error(shapes, best, 0.1) + _disorder(shapes, best, spread) / 4}
    if "interval" in tasks:
        rows = slice(None if "shape" in tasks else 1)
        added, predicted = (gains - gains[:, :, :1])[:, rows], intervals[:, rows]
        tried = ~added[:, :, 1].isnan()
        order = _disorder(predicted[tried], added[tried], _TEMPERATURE) if tried.any() else 0
        losses["interval"] = 4 * _error(predicted, added, 0.05) + order / 8
    return torch.stack([losses[task] for task in tasks]).sum()


def inputs(example: Example, vocabularies: Mapping[str, Vocabulary], with_ast: bool) -> Inputs:
    return arrays.inputs(
        example.views if with_ast else schedules.without_ast(example.views), example.target, vocabularies
    )


def fit(
    examples: Sequence[Example],
    vocabularies: Mapping[str, Vocabulary],
    epochs: int,
    seed: int,
    design: Design = GATED,
    tasks: Sequence[str] = TASKS,
    with_ast: bool = True,
) -> Network:
    """An epoch shows each example without its AST, and then with it if that is wanted."""
    fitting.make_repeatable(seed)
    network = Network(design, {name: len(known) for name, known in vocabularies.items()})
    embeddings.embed(network.encoders, [each.views for each in examples], vocabularies)
    tables = [
        inputs(each, vocabularies, is_shown)
        | {"labelled_loop": np.array([each.label.loop]), "outcomes": each.gains[None]}
        for each in examples
        for is_shown in (False, True)[: 1 + with_ast]
    ]
    fitting.improve(network, tables, epochs, seed, loss=partial(_loss, tasks))
    return network
