"""The kernel networks, which differ only in their heads, and their losses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from ccwrap.opencl import features, models
from ccwrap.opencl.rule import CHOICES, FACTORS
from ccwrap.predict.arrays import EDGE_TYPES
from ccwrap.train.encoder import WIDTH, Encoder, view_of
from ccwrap.train.fitting import percentile_loss
from ccwrap.train.loops.network import DROPOUT, Design

DESIGN = Design(("ir", "ast"), ("relational",) * 3)
_WIDE = 80
_WORST_GAIN = -0.7  # how much worse than this a coarsening is does not matter
_SHARPNESS = 12  # the odds that a device wins, per logarithm of the ratio of times
# A row is a step's share in each choice. The first steps are common to all dimensions and strides.
_STEPS = torch.tensor(
    [[0.6 * (own.factor >= factor) for own in CHOICES] for factor in FACTORS]
    + [[0.4 * (own.factor >= to.factor and replace(own, factor=to.factor) == to) for own in CHOICES] for to in CHOICES]
)


class Network(nn.Module):
    """A vector for the kernel from its graphs and counts, and then one for each row: a launch on a device."""

    def __init__(self, design: Design, tokens: Mapping[str, int], outputs: int) -> None:
        super().__init__()
        sizes = {"ir": len(features.NODE_NAMES), "ast": 0}
        self.encoders = nn.ModuleDict(
            {n: Encoder(tokens[n], sizes[n], EDGE_TYPES[n], design.layers) for n in design.graphs}
        )
        self.of_kernel = nn.Linear(len(features.KERNEL_NAMES) + 2 * WIDTH * len(design.graphs), _WIDE)
        self.of_row = nn.Linear(_WIDE + models.ROW_WIDTH, _WIDE)
        self.of_slot = nn.Parameter(torch.zeros(models.SLOTS, _WIDE))
        self.mix, self.head = nn.Linear(_WIDE, _WIDE), nn.Linear(_WIDE, outputs)

    def raw(self, given: Mapping[str, Tensor]) -> Tensor:
        parts = [given["loops"]]
        for name, encoder in self.encoders.items():
            parts.append(functional.dropout(encoder(view_of(given, name), None), 3 * DROPOUT, self.training) / 2)
        kernel = functional.silu(self.of_kernel(torch.cat(parts, 1))).index_select(0, given["row_loop"])
        row = self.of_row(torch.cat([kernel, given["rows"]], 1)) + self.of_slot.index_select(0, given["slots"])
        row = functional.silu(row)
        found: Tensor = self.head(row + functional.silu(self.mix(row)))
        return found


class Mapper(Network):
    """It corrects each term of the roofline's time, so a device that it never saw gets a sensible one."""

    def __init__(self, design: Design, tokens: Mapping[str, int]) -> None:
        super().__init__(design, tokens, 4)

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        return (torch.logsumexp(given["terms"] + self.raw(given), 1),)

    def loss(self, batch: Mapping[str, Tensor]) -> Tensor:
        (times,), measured = self(batch), batch["times"]
        errors = functional.smooth_l1_loss(times, measured, beta=0.2, reduction="none")
        ours, theirs = (_SHARPNESS * (t[batch["first_row"]] - t[batch["second_row"]]) for t in (times, measured))
        order = functional.binary_cross_entropy_with_logits(ours, theirs.sigmoid(), reduction="sum") / (1 + len(ours))
        return (errors * batch["worth"]).sum() / batch["worth"].sum() + order / 2


class Coarsener(Network):
    """For each choice: the logarithm of its speed-up, and how far below that its tenth percentile lies.

    Both are sums of a step for each doubling, so a label teaches the choices beside it too.
    """

    def __init__(self, design: Design, tokens: Mapping[str, int]) -> None:
        super().__init__(design, tokens, 2 * len(_STEPS))

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        gain, spread = (steps @ _STEPS for steps in self.raw(given).split(len(_STEPS), 1))
        return gain, functional.softplus(spread - 1)

    def loss(self, batch: Mapping[str, Tensor]) -> Tensor:
        known = ~batch["outcomes"].isnan()
        (gain, spread), measured = (
            (each[known] for each in self(batch)),
            batch["outcomes"][known].clamp(min=_WORST_GAIN),
        )
        risk = percentile_loss(measured - gain.detach() + spread)
        return (functional.smooth_l1_loss(gain, measured, beta=0.2, reduction="none") + risk).sum() / (1 + len(gain))


KINDS: Mapping[str, type[Mapper] | type[Coarsener]] = {models.MAPPING: Mapper, models.COARSENING: Coarsener}
