"""The sequence model's network. Its outputs are in percent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import sketch
from ccwrap.predict.sketch import Sketch
from ccwrap.program import blocks
from ccwrap.train.encoder import summed

WIDTH = 48
_FEATURES, _TYPES, _FAMILIES = len(blocks.FEATURES), len(blocks.EDGE_TYPES), len(SIZE_FAMILIES)
_INNERMOST = blocks.FEATURES.index("innermost")
Batch = Mapping[str, Tensor]


def batch(sketches: Sequence[Sketch]) -> dict[str, Tensor]:
    """Several files as one graph."""
    shifted, nodes, functions = [], 0, 0
    for number, each in enumerate(sketches):
        places = {"sources": each.sources + nodes, "slots": each.slots + nodes * _TYPES}
        shifted.append(each._replace(owners=each.owners + functions, homes=each.homes + number, **places))
        nodes, functions = nodes + len(each.owners), functions + len(each.homes)
    columns = zip(Sketch._fields, zip(*shifted, strict=True), strict=True)
    return {name: torch.from_numpy(np.concatenate(arrays)) for name, arrays in columns}


def _mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs))


def speed_head() -> nn.Sequential:
    return nn.Sequential(nn.Dropout(0.2), *_mlp(2 * _FEATURES + WIDTH + sketch.FACTS, 96, sketch.SPEED_SEQUENCES, 0.2))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_block = nn.Linear(_FEATURES, WIDTH)
        self.rounds = nn.ModuleList(nn.Linear((_TYPES + 1) * WIDTH, WIDTH) for _ in range(2))
        self.of_function = nn.Linear(_FEATURES + WIDTH + sketch.FACTS, 2 * WIDTH)
        self.sizes = _mlp(2 * WIDTH, WIDTH, _FAMILIES * len(sketch.subsets(sketch.RECIPES)), 0.1)
        self.of_file = nn.Linear(2 * WIDTH + sketch.FACTS, WIDTH)
        self.files = nn.Linear(2 * WIDTH + 1, _FAMILIES * len(sketch.subsets(sketch.FILE_RECIPES)))
        self.speeds = speed_head()

    def _states(self, given: Batch) -> Tensor:
        state = torch.relu(self.of_block(given["features"]))
        for layer in self.rounds:
            inbox = summed(
                state.index_select(0, given["sources"]), given["slots"], state.shape[0] * _TYPES, self.training
            )
            state = torch.relu(state + layer(torch.cat([state, torch.log1p(inbox).view(-1, _TYPES * WIDTH)], 1)))
        return state

    def _pooled(self, given: Batch, values: Tensor) -> Tensor:
        return torch.log1p(summed(values, given["owners"], given["facts"].shape[0], self.training))

    def for_speed(self, given: Batch, state: Tensor | None = None) -> Tensor:
        """What the head for speed reads: the innermost loops above all, since they take the time."""
        features = given["features"]
        hot = features[:, _INNERMOST : _INNERMOST + 1].sign()
        parts = [features, (torch.exp(features) - 1) * hot, (self._states(given) if state is None else state) * hot]
        return torch.cat([self._pooled(given, torch.cat(parts, 1)), given["facts"]], 1)

    def for_size(self, given: Batch, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        pooled = self._pooled(given, torch.cat([given["features"], self._states(given) if state is None else state], 1))
        functions = torch.relu(self.of_function(torch.cat([pooled / 2, given["facts"]], 1)))
        parts, count = torch.relu(self.of_file(torch.cat([functions / 4, given["facts"]], 1))), given["wholes"].shape[0]
        bytes_ = given["wholes"][:, None]
        means = summed(parts * given["shares"][:, None], given["homes"], count, self.training)
        density = summed(parts, given["homes"], count, self.training) * 200 / (bytes_ + 500)
        files = self.files(torch.cat([means, density, torch.log(bytes_) / 8], 1))
        return self.sizes(functions).view(functions.shape[0], _FAMILIES, -1), files.view(count, _FAMILIES, -1)

    def forward(self, given: Batch) -> tuple[Tensor, ...]:
        state = self._states(given)
        return *self.for_size(given, state), self.speeds(self.for_speed(given, state))
