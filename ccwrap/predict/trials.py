"""The model that spends a module's trials for size: which recipes, and on which functions.

For each function it predicts a few equally likely outcomes, each a saving for every recipe. That gives what a further
recipe is expected to add to those already chosen, and trials go to wherever that is most for their cost. It is small
enough for plain Python, so a build for size needs no server.
"""

from __future__ import annotations

import math
import os
from heapq import heapify, heappop, heappush
from operator import mul

from ccwrap.core import files, installation, quick_json
from ccwrap.core.errors import Fallback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ccwrap.core.steps import Recipe

    Rows = Sequence[Sequence[float]]

NAME, VERSION = "trials.json", 1
OUTCOMES = 8
_TRIAL = 25  # what a trial costs, in instructions, apart from its own
_LEAST_YIELD = 0.004  # bytes for an instruction on trial, at two candidates


def features(facts: Sequence[int]) -> list[float]:
    """A function's facts are counts, of which the first two are its bytes and its instructions."""
    return [math.log1p(count) if count > 0 else 0.0 for count in facts]


def cost(facts: Sequence[int]) -> int:
    return facts[1] + _TRIAL


def scale(size: int) -> float:
    """The unit of the model's savings, in bytes."""
    return float(max(size, 1) ** 0.75 / 10)


def _layer(rows: Rows, inputs: Sequence[float]) -> list[float]:
    """Each row ends with its bias."""
    inputs = [*inputs, 1.0]
    return [total if (total := sum(map(mul, row, inputs))) > 0 else 0.0 for row in rows]


def allotment(savings: Sequence[Rows], costs: Sequence[int], budget: float, least: float = 0) -> list[list[int]]:
    """The recipes to try on each function. `savings` has its bytes by recipe and outcome."""
    chosen: list[list[int]] = [[] for _ in savings]

    def offer(at: int, best: Sequence[float]) -> tuple[float, int, int, Sequence[float]]:
        totals = [sum(map(max, best, row)) for row in savings[at]]
        most = max(totals)
        # Rounded, so that the last bits of this machine's logarithm are unlikely to tip a decision.
        return -round((most - sum(best)) / len(best) / costs[at], 7), at, totals.index(most), best

    offers = [offer(at, [0.0] * len(own[0])) for at, own in enumerate(savings)]
    heapify(offers)
    while offers and -offers[0][0] > least:
        _, at, recipe, best = heappop(offers)
        if costs[at] <= budget:
            budget -= costs[at]
            chosen[at].append(recipe)
            heappush(offers, offer(at, list(map(max, best, savings[at][recipe]))))
    return chosen


class Model:
    """The one in this folder, or else the shipped one."""

    def __init__(self, folder: str) -> None:
        path = os.path.join(folder if os.path.exists(os.path.join(folder, NAME)) else installation.MODELS, NAME)
        try:
            self.data = quick_json.loads(files.read(path))
            if self.data["version"] != VERSION:
                raise ValueError(f"its version is {self.data['version']}, and this ccwrap reads {VERSION}")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Fallback("model", f"{path}: {error}") from None

    def portfolio(self, family: str) -> list[Recipe]:
        return [tuple(recipe.split()) for recipe in self.data["families"][family]["portfolio"]]

    def savings(self, family: str, facts: Sequence[int]) -> list[list[float]]:
        own = self.data["families"][family]
        outputs, unit = _layer(own["outputs"], _layer(own["hidden"], features(facts))), scale(facts[0])
        return [[each * unit for each in outputs[at : at + OUTCOMES]] for at in range(0, len(outputs), OUTCOMES)]

    def allot(self, family: str, asked: Sequence[Sequence[int]], count: int) -> list[list[Recipe]]:
        """`asked` has each function's facts. The trials cost at most as much as `count` on every function."""
        portfolio = self.portfolio(family)
        if count >= len(portfolio):
            return [portfolio] * len(asked)
        savings, costs = [self.savings(family, each) for each in asked], list(map(cost, asked))
        chosen = allotment(savings, costs, count * sum(costs), _LEAST_YIELD * 4 / count**2)
        return [[portfolio[number] for number in own] for own in chosen]
