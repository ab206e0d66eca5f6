"""The loop network: an encoder per graph, a shared trunk, and a head per decision."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ccwrap.predict import processor
from ccwrap.predict.arrays import EDGE_TYPES
from ccwrap.program.features import INSTRUCTION_NAMES
from ccwrap.program.views import LOOP_FEATURES
from ccwrap.speed import choices
from ccwrap.train.encoder import WIDTH, Encoder, view_of

TRUNK_WIDTH = 192
HEAD_WIDTH = 96
DROPOUT = 0.1
DECISIONS = {"whole": choices.WHOLE, "tiling": choices.TILINGS, "jam": choices.JAMS, "hint": choices.HINTS}
_SIZES = len(choices.SIZES)
_PER_OPTION = 4 * _SIZES + 2
# No plan and no clone gains nothing, and risks nothing.
_CHANGES = torch.tensor([[[float(bool(option) or cloned)] for cloned in (0, 1)] for option in choices.OPTIONS])
# What a clone does for a loop as it is, it tends to do under these options too.
_KEEPS_SHAPE = torch.tensor([[float(option in (*choices.WHOLE[1:], *choices.HINTS))] for option in choices.OPTIONS])


@dataclass(frozen=True)
class Design:
    graphs: tuple[str, ...] = ("ir",)  # the loops' features come with the IR
    layers: tuple[str, ...] = ("relational", "gated", "gated")


def head(outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(TRUNK_WIDTH, HEAD_WIDTH), nn.SiLU(), nn.Linear(HEAD_WIDTH, outputs))


class Trunk(nn.Module):
    def __init__(self, design: Design, tokens: Mapping[str, int]) -> None:
        super().__init__()
        self.has_ir = "ir" in design.graphs
        features = len(processor.NAMES) + self.has_ir * len(LOOP_FEATURES)
        self.encoders = nn.ModuleDict(
            {
                name: Encoder(tokens[name], (name == "ir") * len(INSTRUCTION_NAMES), EDGE_TYPES[name], design.layers)
                for name in design.graphs
            }
        )
        self.of_loop = nn.Linear(features, WIDTH) if self.has_ir else None
        self.trunk = nn.Sequential(
            nn.Linear(features + 2 * WIDTH * len(design.graphs), TRUNK_WIDTH),
            nn.SiLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(TRUNK_WIDTH, TRUNK_WIDTH),
            nn.SiLU(),
        )

    def shared(self, given: Mapping[str, Tensor]) -> Tensor:
        """A vector for each loop."""
        loops = nn.functional.dropout(given["loops"], DROPOUT, self.training)
        features = torch.cat([loops, given["target"]], 1) if self.has_ir else given["target"]
        parts = [features]
        for name, encoder in self.encoders.items():
            at_anchors = self.of_loop(features) if self.of_loop and name == "ir" else None
            parts.append(encoder(view_of(given, name), at_anchors))
        vectors: Tensor = self.trunk(torch.cat(parts, 1))
        return vectors


class Network(Trunk):
    """Its outputs are `OUTPUTS`. For the first four, see `pricing.Forecast`.

    The other two give a loop's time: the logarithms of how many instructions it runs, and of what each costs.
    """

    def __init__(self, design: Design, tokens: Mapping[str, int]) -> None:
        super().__init__(design, tokens)
        self.heads = nn.ModuleDict({name: head(len(options) * _PER_OPTION) for name, options in DECISIONS.items()})
        self.time = head(2)

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        shared = self.shared(given)
        each = torch.cat([own(shared) for own in self.heads.values()], 1).view(-1, len(choices.OPTIONS), _PER_OPTION)
        plain, cloning, spread, chance, code = each.split([_SIZES, _SIZES, 2 * _SIZES, 1, 1], 2)
        cloned = plain * _CHANGES[:, 0] + cloning + cloning[:, :1] * _KEEPS_SHAPE
        gain = torch.stack([plain, cloned], 2) * _CHANGES
        spread = nn.functional.softplus(spread - 2).view(-1, len(choices.OPTIONS), 2, _SIZES) * _CHANGES
        count, cost = self.time(shared).unbind(1)
        return gain, spread, chance[:, :, 0], torch.exp(code[:, :, 0].clamp(-6, 5) - 1), 3 * count, cost
