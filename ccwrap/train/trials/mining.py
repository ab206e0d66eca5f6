"""Mine one family's portfolio: learn each step's effect from random recipes, and keep the few that save most."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Sequence

from ccwrap.core import steps
from ccwrap.core.steps import Recipe
from ccwrap.predict.sketch import RECIPES
from ccwrap.size.bench import Bench
from ccwrap.train.sizes.effects import Effects
from ccwrap.train.sizes.mining import choose
from ccwrap.train.trials import labels, subjects

_RANDOM, _FINALISTS = 16, 20
_FUNCTION_BYTES, _FROM_A_FILE = range(60, 1200), 12


def _sample(
    family: str, most: int, start: int, recipes: Callable[[], Sequence[Recipe]]
) -> list[tuple[int, dict[Recipe, int]]]:
    """Each function's bytes, and those under its recipes. The sample is every second file from `start`."""

    def measure(_: subjects.Subject, bench: Bench) -> list[tuple[int, dict[Recipe, int]]]:
        fitting = [name for name in bench.free() if bench.lowered[name].bytes in _FUNCTION_BYTES]
        asked = {name: recipes() for name in fitting[:_FROM_A_FILE]}
        sizes = {name: bench.lowered[name].bytes for name in asked}
        found = labels.changes(bench, asked).items()
        return [(sizes[n], {r: sizes[n] + c for r, c in zip(asked[n], own, strict=True)}) for n, own in found]

    seen = [p for p in subjects.subjects(family) if p[0].package not in subjects.HELD_OUT and "-Oz" in p[0].flags]
    rows: list[tuple[int, dict[Recipe, int]]] = []
    wanted = itertools.takewhile(lambda _: sum(size for size, _ in rows) < most, seen[start::2])
    for found in subjects.measured(wanted, measure):
        rows += (row for row in found if row[0] > 0)
    return rows


def mine(family: str, most: int) -> dict[str, object]:
    """The header of the family's labels. Each of the two stages measures `most` bytes of functions."""
    names, draw = steps.names(family, steps.TRIAL_STEPS), random.Random(family)

    def drawn() -> list[Recipe]:
        """Every step once. Most change nothing in a given function, so short recipes hide least."""
        order = draw.sample(range(len(names)), len(names))
        return [tuple(names[number] for number in sorted(order[start::_RANDOM])) for start in range(_RANDOM)]

    effects, first = Effects(names), _sample(family, most, 0, drawn)
    for plain, costs in first:
        effects.add(plain, costs)
    finalists = list(dict.fromkeys([effects.consensus(), *effects.variants(_FINALISTS - 1, draw)]))
    second = _sample(family, most, 1, lambda: finalists)
    table = {recipe: [costs[recipe] for _, costs in second] for recipe in finalists}
    return {
        "mined_on": len(first) + len(second),
        "effects": {name: round(100 * mean, 2) for name, mean in zip(names, effects.means(), strict=True)},
        "portfolio": [" ".join(recipe) for recipe in choose(table, [plain for plain, _ in second], RECIPES)],
    }
