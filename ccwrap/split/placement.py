"""The predicted latency of each cut, and the two policies that choose one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, SupportsIndex

import numpy as np

from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.measure.roofline import Link
from ccwrap.split.costs import Costs
from ccwrap.split.tensors import Array

POLICIES = ("latency", "idle-budget")
BUDGET = 1 / 30  # the time between two frames of a camera
_WORTH_A_MOVE = 0.97  # since a new cut loads new halves on both sides


class Option(NamedTuple):
    cut: int
    sent: int  # bytes
    device: float  # seconds
    link: float
    server: float

    @property
    def latency(self) -> float:
        return self.device + self.link + self.server


@dataclass(frozen=True)
class Offered:
    """Options as an array for each field, since a device chooses among thousands of them for every input."""

    columns: Array

    def __iter__(self) -> Iterator[Option]:
        return map(self.at, range(self.columns.shape[1]))

    def at(self, number: SupportsIndex) -> Option:
        cut, sent, device, link, server = self.columns[:, number].tolist()
        return Option(int(cut), int(sent), device, link, server)

    def under(self, most_bytes: float) -> Offered:
        return Offered(self.columns.compress(self.columns[1] < most_bytes, axis=1))

    @property
    def latencies(self) -> Array:
        return np.asarray(self.columns[2:].sum(axis=0))


def options(costs: Costs, device: Array, server: Array, link: Link) -> Offered:
    """`device` and `server` are cumulative seconds by cut. The last option sends nothing."""
    cuts, sent, back = costs.traffic_columns
    travelling = (link.latency + sent / link.up + back / link.down) * (cuts < len(costs.layers))
    return Offered(np.array([cuts, sent, device[cuts], travelling, server[-1] - server[cuts]]))


def least_latency(offered: Offered, present: int | None = None) -> Option:
    latencies = offered.latencies
    if present is not None:
        latencies[offered.columns[0] == present] *= _WORTH_A_MOVE
    return offered.at(np.argmin(latencies))


def idle_budget(offered: Offered, budget: float) -> Option:
    """The last cut that the device reaches within its budget. If sending takes longer than that, the smallest."""
    _, sent, device, link, _ = offered.columns
    last = max(0, int(np.count_nonzero(device <= budget)) - 1)
    return offered.at(last - np.argmin(sent[last::-1]) if link[last] > budget else last)


@dataclass(frozen=True)
class Policy:
    name: str = POLICIES[0]
    budget: float = BUDGET

    def __post_init__(self) -> None:
        if self.name not in POLICIES:
            raise UserError(unknown("policy", self.name, POLICIES))

    def choose(self, offered: Offered, present: int | None = None) -> Option:
        return least_latency(offered, present) if self.name == "latency" else idle_budget(offered, self.budget)
