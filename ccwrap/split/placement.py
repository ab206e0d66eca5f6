"""The predicted latency of each cut, and the two policies that choose one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.measure.roofline import Link
from ccwrap.split.costs import Costs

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


def options(costs: Costs, device: Sequence[float], server: Sequence[float], link: Link) -> list[Option]:
    """`device` and `server` are cumulative seconds by cut. The last option sends nothing."""
    return [
        Option(cut, sent, device[cut], link.latency + link.transfer(sent, back), server[-1] - server[cut])
        if cut < len(costs.layers)
        else Option(cut, 0, device[cut], 0, 0)
        for cut, (sent, back) in costs.traffic.items()
    ]


def least_latency(offered: Sequence[Option], present: int | None = None) -> Option:
    return min(offered, key=lambda each: each.latency * (_WORTH_A_MOVE if each.cut == present else 1))


def idle_budget(offered: Sequence[Option], budget: float) -> Option:
    """The last cut that the device reaches within its budget. If sending takes longer than that, the smallest."""
    reached = [each for each in offered if each.device <= budget] or offered[:1]
    return min(reached[::-1], key=lambda each: each.sent) if reached[-1].link > budget else reached[-1]


@dataclass(frozen=True)
class Policy:
    name: str = POLICIES[0]
    budget: float = BUDGET

    def __post_init__(self) -> None:
        if self.name not in POLICIES:
            raise UserError(unknown("policy", self.name, POLICIES))

    def choose(self, offered: Sequence[Option], present: int | None = None) -> Option:
        return least_latency(offered, present) if self.name == "latency" else idle_budget(offered, self.budget)
