"""What the mapping model is compared with: decision trees, other graph layers, and an LSTM over tokens."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import torch
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn

from ccwrap.train.encoder import WIDTH, Encoder
from ccwrap.train.kernels import scoring
from ccwrap.train.kernels.examples import Example
from ccwrap.train.kernels.labels import Label, Race


def _sizes(race: Race) -> list[float]:
    return [race.work.items, math.prod(race.work.group), race.work.groups, race.work.transfer]


def _picked(seen: Sequence[tuple[Race, list[float]]], unseen: Sequence[tuple[Race, list[float]]]) -> list[scoring.Pick]:
    """Devices are matched by what comes before the CPU's model in their names."""
    tree = DecisionTreeClassifier(min_samples_leaf=20, max_depth=8, class_weight="balanced", random_state=0)
    tree.fit([row for _, row in seen], [scoring.winner(race).partition("-")[0] for race, _ in seen])
    kinds = zip(unseen, tree.predict([row for _, row in unseen]), strict=True)
    return [(race, next(d.name for d in race.seconds if d.name.startswith(kind))) for (race, _), kind in kinds]


def tree_on_sizes(seen: Sequence[Label], unseen: Sequence[Race]) -> list[scoring.Pick]:
    return _picked([(race, _sizes(race)) for each in seen for race in each.races], [(r, _sizes(r)) for r in unseen])


def tree_on_counts(seen: Sequence[Example], unseen: Sequence[Example]) -> list[scoring.Pick]:
    def rows(part: Sequence[Example]) -> list[tuple[Race, list[float]]]:
        return [
            (race, [*_sizes(race), *(race.work.items * n for n in (e.counts.operations, e.counts.traffic))])
            for e in part
            for race in e.label.races
        ]

    return _picked(rows(seen), rows(unseen))


class Rgcn(nn.Module):
    def __init__(self, edge_types: int) -> None:
        super().__init__()
        self.mix = nn.Linear((edge_types + 1) * WIDTH, WIDTH)

    def forward(self, inbox: Tensor, state: Tensor, given: Tensor) -> Tensor:
        return torch.relu(self.mix(torch.cat([inbox, state], 1)))


class Film(nn.Module):
    """A node scales and shifts what each type of edge brings it."""

    def __init__(self, edge_types: int) -> None:
        super().__init__()
        self.maps = nn.Parameter(torch.randn(edge_types, WIDTH, WIDTH) / WIDTH**0.5)
        self.film = nn.Linear(WIDTH, 2 * edge_types * WIDTH)

    def forward(self, inbox: Tensor, state: Tensor, given: Tensor) -> Tensor:
        messages = torch.einsum("ntw,twv->ntv", inbox.view(len(inbox), -1, WIDTH), self.maps)
        scale, shift = self.film(state).view(len(inbox), 2, -1, WIDTH).unbind(1)
        return state + torch.relu((1 + scale) * messages + shift).mean(1)


class Lstm(Encoder):
    """It reads the AST's tokens in order, and no edge."""

    def __init__(self, tokens: int) -> None:
        super().__init__(tokens, 0, 0, ())
        self.lstm = nn.LSTM(WIDTH, 2 * WIDTH, batch_first=True)

    def forward(self, view: Mapping[str, Tensor], at_anchors: Tensor | None) -> Tensor:
        lengths = torch.bincount(view["holders"])
        texts = self.of_token(self.vectors)[view["tokens"]].split(lengths.tolist())
        states: Tensor = self.lstm(nn.utils.rnn.pad_sequence(list(texts), batch_first=True))[0]
        return states.cumsum(1)[torch.arange(len(lengths)), lengths - 1] / lengths[:, None]
