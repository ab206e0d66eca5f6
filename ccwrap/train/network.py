"""The relational graph network, and its export to ONNX."""

from __future__ import annotations

import io
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ccwrap.predict.choices import CHOICES, CONTEXT, SIZES
from ccwrap.program.features import PLACE_NAMES
from ccwrap.program.graph import EDGE_TYPES, FEATURES

WIDTH = 32
HEAD_WIDTH = 128
ROUNDS = 3
DROPOUT = 0.1
OUTPUTS = ("gain", "spread", "chance", "heat")


class Network(nn.Module):
    """Per loop: each choice's gain, spread and chance (see `policy.Prediction`), and the loop's heat."""

    def __init__(self) -> None:
        super().__init__()
        features = len(FEATURES) - len(PLACE_NAMES) + len(CONTEXT)
        self.embed = nn.Linear(features, WIDTH)
        self.rounds = nn.ModuleList(nn.Linear((EDGE_TYPES + 1) * WIDTH, WIDTH) for _ in range(ROUNDS))
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(ROUNDS))
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(WIDTH + features, HEAD_WIDTH),
            nn.SiLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(HEAD_WIDTH, HEAD_WIDTH),
            nn.SiLU(),
            nn.Linear(HEAD_WIDTH, len(CHOICES) * (2 * len(SIZES) + 1)),
        )
        self.heat = nn.Sequential(nn.Linear(WIDTH + features + len(PLACE_NAMES), WIDTH), nn.SiLU(), nn.Linear(WIDTH, 1))

    def forward(
        self, nodes: Tensor, sources: Tensor, slots: Tensor, weights: Tensor, loops: Tensor
    ) -> tuple[Tensor, ...]:
        place, nodes = nodes[loops, : len(PLACE_NAMES)], nodes[:, len(PLACE_NAMES) :]
        state = torch.relu(self.embed(nodes))
        for mix, norm in zip(self.rounds, self.norms, strict=True):
            messages = state.index_select(0, sources) * weights[:, None]
            empty = state.new_zeros(state.shape[0] * EDGE_TYPES, WIDTH)
            if self.training:  # faster, but its ONNX form does not sum over repeated indices
                inbox = empty.index_add_(0, slots, messages)
            else:
                inbox = empty.scatter_add(0, slots[:, None].expand(-1, WIDTH), messages)
            state = norm(state + torch.relu(mix(torch.cat([state, inbox.view(-1, EDGE_TYPES * WIDTH)], 1))))
        summary = torch.cat([state[loops], nodes[loops]], 1)
        each = self.head(summary).reshape(-1, len(CHOICES), 2 * len(SIZES) + 1)
        spread = nn.functional.softplus(each[:, :, len(SIZES) : -1] - 1.5)
        return (
            each[:, :, : len(SIZES)],
            spread,
            each[:, :, -1],
            self.heat(torch.cat([summary, place], 1))[:, 0],
        )


class Ensemble(nn.Module):
    """Each output has the members as its first axis."""

    def __init__(self, members: list[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.eval()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(map(torch.stack, zip(*(member(*inputs) for member in self.members), strict=True)))

    def outputs(self, inputs: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        with torch.no_grad():
            return [output.numpy() for output in self(*map(torch.from_numpy, inputs.values()))]

    def to_onnx(self, example: dict[str, NDArray[Any]]) -> bytes:
        axes = {name: {0: f"{name}_count"} for name in example} | {name: {1: "loops_count"} for name in OUTPUTS}
        file: Any = io.BytesIO()
        torch.onnx.export(
            self,
            tuple(map(torch.from_numpy, example.values())),
            file,
            input_names=list(example),
            output_names=list(OUTPUTS),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        return bytes(file.getvalue())
