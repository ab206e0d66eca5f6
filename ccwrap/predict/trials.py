"""The model that spends a module's trials for size: which recipes, and on which functions.

For each function it predicts a few equally likely outcomes, each a saving for every recipe. That gives what a further
recipe is expected to add to those already chosen, and trials go to wherever that is most for their cost. After a first
round it is asked again, with what those trials have shown. It is small enough for plain Python, so a build for size
needs no server.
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
    from collections.abc import Callable, Mapping, Sequence

    from ccwrap.core.steps import Recipe

    Rows = Sequence[Sequence[float]]
    # Tries recipes on functions, both by their numbers, and returns the bytes that each adds.
    Attempt = Callable[[list[tuple[int, int]]], Sequence[int]]

NAME, VERSION = "trials.json", 1
OUTCOMES = 8
_TRIAL = 25  # what a trial costs, in instructions, apart from its own
_LEAST_YIELD = 0.004  # bytes for an instruction on trial, at one candidate
_ROUNDS = (0.4, 1.0)  # the share of the trials that may be spent by the end of each


def features(facts: Sequence[int]) -> list[float]:
    """A function's facts are counts, of which the first two are its bytes and its instructions."""
    return [math.log1p(count) if count > 0 else 0.0 for count in facts]


def findings(changes: Sequence[float], unit: float) -> list[float]:
    """What a function's trials so far have shown."""
    if not changes:
        return [0.0] * 5
    least, most = (math.copysign(math.log1p(abs(each) / unit), each) for each in (min(changes), max(changes)))
    return [1.0, math.log(len(changes)), min(least, 0.0), max(most, 0.0), sum(not each for each in changes) / len(changes)]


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

    def savings(self, family: str, facts: Sequence[int], seen: Mapping[int, int]) -> list[list[float]]:
        """Beyond the best so far. `seen` has what each recipe that was tried has added to the function's bytes."""
        own, unit = self.data["families"][family], scale(facts[0])
        outputs = _layer(own["outputs"], _layer(own["hidden"], features(facts) + findings(list(seen.values()), unit)))
        return [
            [each * unit * (at // OUTCOMES not in seen) for each in outputs[at : at + OUTCOMES]]
            for at in range(0, len(outputs), OUTCOMES)
        ]

    def spend(self, family: str, asked: Sequence[Sequence[int]], count: int, attempt: Attempt) -> None:
        """`asked` has each function's facts. The trials cost at most as much as `count` on every function."""
        recipes = range(len(self.data["families"][family]["portfolio"]))
        if count >= len(recipes):
            attempt([(at, recipe) for at in range(len(asked)) for recipe in recipes])
            return
        costs, seen = list(map(cost, asked)), [dict[int, int]() for _ in asked]
        savings, spent, stale = [list[list[float]]()] * len(asked), 0, set(range(len(asked)))
        for share in _ROUNDS:
            for at in stale:
                savings[at] = self.savings(family, asked[at], seen[at])
            chosen = allotment(savings, costs, share * count * sum(costs) - spent, _LEAST_YIELD / count**2)
            wanted = [(at, recipe) for at, own in enumerate(chosen) for recipe in own]
            for (at, recipe), change in zip(wanted, attempt(wanted), strict=True):
                seen[at][recipe] = change
                spent += costs[at]
            stale = {at for at, _ in wanted}
