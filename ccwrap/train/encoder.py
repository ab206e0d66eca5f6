"""Graph networks that give each loop a vector: rounds of messages, then attention over the loop's nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ccwrap.train.embeddings import DIMENSIONS

WIDTH = 32


class _RowSum(torch.autograd.Function):
    """Torch would export `index_add` in a form that does not sum over repeated indices."""

    @staticmethod
    def forward(context: Any, empty: Tensor, places: Tensor, values: Tensor) -> Tensor:
        return empty.index_add(0, places[:, 0], values)

    @staticmethod
    def symbolic(graph: Any, empty: Any, places: Any, values: Any) -> Any:
        return graph.op("ScatterND", empty, places, values, reduction_s="add").setType(empty.type())


def summed(values: Tensor, places: Tensor, rows: int, training: bool) -> Tensor:
    empty = values.new_zeros(rows, values.shape[1])
    return empty.index_add_(0, places, values) if training else _RowSum.apply(empty, places[:, None], values)


def view_of(given: Mapping[str, Tensor], graph: str) -> dict[str, Tensor]:
    """One graph's part of a network's inputs."""
    return {key.partition("_")[2]: value for key, value in given.items() if key.startswith(f"{graph}_")}


class Relational(nn.Module):
    """The neighbours of each edge type go through an MLP, and a map of the node's own input is added."""

    def __init__(self, edge_types: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(edge_types * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.own = nn.Linear(WIDTH, WIDTH)

    def forward(self, inbox: Tensor, state: Tensor, given: Tensor) -> Tensor:
        return torch.tanh(self.mlp(inbox) + self.own(given))


class Gated(nn.Module):
    """A GRU takes in the messages."""

    def __init__(self, edge_types: int) -> None:
        super().__init__()
        self.message = nn.Linear(edge_types * WIDTH, WIDTH)
        self.gates = nn.Linear(2 * WIDTH, 2 * WIDTH)
        self.candidate = nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, inbox: Tensor, state: Tensor, given: Tensor) -> Tensor:
        message = self.message(inbox)
        reset, update = torch.sigmoid(self.gates(torch.cat([message, state], 1))).split(WIDTH, 1)
        return state + update * (torch.tanh(self.candidate(torch.cat([message, reset * state], 1))) - state)


class Convolution(nn.Module):
    """A GCN's layer, which is blind to the types of edges."""

    def __init__(self, edge_types: int) -> None:
        super().__init__()
        self.edge_types = edge_types
        self.mix = nn.Linear(WIDTH, WIDTH)

    def forward(self, inbox: Tensor, state: Tensor, given: Tensor) -> Tensor:
        return torch.relu(self.mix((state + inbox.view(-1, self.edge_types, WIDTH).sum(1)) / 4))


LAYERS = {"relational": Relational, "gated": Gated, "convolution": Convolution}


class Encoder(nn.Module):
    """Its input is one view, as `view_of` gives it. Its output has two widths per loop."""

    def __init__(self, tokens: int, features: int, edge_types: int, layers: Sequence[str]) -> None:
        super().__init__()
        self.edge_types = edge_types
        self.register_buffer("vectors", torch.zeros(tokens + 1, DIMENSIONS))
        self.of_token = nn.Linear(DIMENSIONS, WIDTH)
        nn.init.normal_(self.of_token.weight, std=0.3)  # the vectors have unit length
        self.of_features = nn.Linear(features, WIDTH) if features else None
        self.rounds = nn.ModuleList(LAYERS[layer](edge_types) for layer in layers)
        self.attention = nn.Linear(2 * WIDTH, 2 * WIDTH)

    def forward(self, view: Mapping[str, Tensor], at_anchors: Tensor | None) -> Tensor:
        given = self.of_token(self.vectors).index_select(0, view["tokens"])
        if self.of_features is not None:
            given = given + self.of_features(view["features"])
        if at_anchors is not None:
            given = given + summed(at_anchors, view["anchors"], given.shape[0], self.training)
        state = given
        for layer in self.rounds:
            messages = state.index_select(0, view["sources"]) * view["weights"][:, None]
            inbox = summed(messages, view["slots"], state.shape[0] * self.edge_types, self.training)
            state = layer(inbox.view(-1, self.edge_types * WIDTH), state, given)
        weight, content = self.attention(torch.cat([state, given], 1)).split(WIDTH, 1)
        attended = (torch.sigmoid(weight) * torch.tanh(content)).index_select(0, view["members"])
        readout = summed(attended * view["portions"][:, None], view["holders"], view["anchors"].shape[0], self.training)
        return torch.cat([state.index_select(0, view["anchors"]), readout], 1)
