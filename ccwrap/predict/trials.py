"""The model that spends a module's trials for size: which recipes, and on which functions.

For each recipe it predicts the *yield*: the bytes that a trial will save beyond the function's best so far, for each
instruction that the trial compiles. A recipe is tried while that is above a threshold. After each round the model is
asked again, with what those trials have shown. It is a Poisson regression, so a build for size needs no server.
"""

from __future__ import annotations

import math
import os
from operator import mul

from ccwrap.core import files, installation, quick_json
from ccwrap.core.errors import Fallback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from ccwrap.core.steps import Recipe

    # Tries recipes on functions, both by their numbers, and returns the bytes that each adds.
    Attempt = Callable[[list[tuple[int, int]]], Sequence[int]]

NAME, VERSION = "trials.json", 1
_TRIAL = 25  # what a trial costs, in instructions, apart from its own
_ROUNDS = (1, 1, 6)  # the most trials that a function gets in each
_MOST = 2  # times its share of trials may one module get


def cost(facts: Sequence[int]) -> int:
    """A function's facts are counts, of which the first two are its bytes and its instructions."""
    return facts[1] + _TRIAL


def features(facts: Sequence[int]) -> list[float]:
    return [math.log1p(count) if count > 0 else 0.0 for count in facts]


def findings(size: int, changes: Collection[int], tried: Collection[int], recipes: int) -> list[float]:
    """`changes` is what the trials so far have added to its bytes. Of `tried`, some may still be on trial."""
    unit, least, most = max(size, 1) ** 0.75 / 10, min(changes, default=0), max(changes, default=0)
    spans = (math.log1p(max(each, 0) / unit) for each in (-least, most, most - least))
    idle = sum(not each for each in changes) / max(len(changes), 1)
    return [*spans, idle, bool(tried), math.log1p(len(tried)), *(number in tried for number in range(recipes)), 1.0]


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

    def spend(self, family: str, asked: Sequence[Sequence[int]], count: int, attempt: Attempt) -> None:
        """`asked` has each function's facts. Over many modules, trials cost about as much as `count` on each."""
        own = self.data["families"][family]
        recipes = range(len(own["portfolio"]))
        if count >= len(recipes):
            attempt([(at, recipe) for at in range(len(asked)) for recipe in recipes])
            return
        least, left = own["least"] + 1.2 * math.log(2 / count), _MOST * count * sum(map(cost, asked))
        fixed = [[sum(map(mul, row, given)) for row in own["by_facts"]] for given in map(features, asked)]
        seen, active = [dict[int, int]() for _ in asked], list(range(len(asked)))

        def offers(at: int, most: int) -> list[tuple[float, int, int]]:
            found, tried = list[tuple[float, int, int]](), set(seen[at])
            while len(found) < most and len(tried) < len(recipes):
                given = findings(asked[at][0], seen[at].values(), tried, len(recipes))
                rows = ((n, own["by_findings"][n]) for n in recipes if n not in tried)
                # Rounded, so that the last bits of this machine's logarithm are unlikely to tip a decision.
                loss, recipe = min((-round(fixed[at][n] + sum(map(mul, row, given)), 5), n) for n, row in rows)
                if -loss < least:
                    break
                found.append((loss, at, recipe))
                tried.add(recipe)
            return found

        for most in _ROUNDS:
            wanted = []
            for _, at, recipe in sorted(offer for each in active for offer in offers(each, most)):
                if cost(asked[at]) <= left:
                    wanted.append((at, recipe))
                    left -= cost(asked[at])
            for (at, recipe), change in zip(wanted, attempt(wanted), strict=True):
                seen[at][recipe] = change
            active = sorted({at for at, _ in wanted})
