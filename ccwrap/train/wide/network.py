"""Learnt prices for each kind of work, and a small network for what prices cannot tell."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ccwrap.speed.widening import KINDS, TOUCHED

_WIDTH = 16


class Network(nn.Module):
    """The prices carry over to large functions, of which only a part changes. So the network's say is that part."""

    def __init__(self) -> None:
        super().__init__()
        self.prices = nn.Parameter(torch.zeros(len(KINDS)))
        self.in_copy = nn.Parameter(torch.zeros(len(KINDS)))  # what each kind costs more or less there
        self.touched = nn.Parameter(torch.tensor([float(kind in TOUCHED) for kind in KINDS]), requires_grad=False)
        self.rest = nn.Sequential(nn.Linear(2 * len(KINDS), _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, 1))

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor]:
        costs = given["costs"]
        prices = torch.stack([self.prices, self.prices + self.touched * self.in_copy])
        times = (costs * prices.exp()).sum(2).log()
        changed = (costs[:, 0] - costs[:, 1]).abs().sum(1).clamp(max=1)
        return (times[:, 0] - times[:, 1] + changed * self.rest(costs.sqrt().flatten(1))[:, 0],)
