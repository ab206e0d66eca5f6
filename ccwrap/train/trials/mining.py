"""Mine one family's portfolio: the few recipes that together save most, of a larger number that are measured.

Those start from the recipes that were mined for a whole compile, as far as their steps still act on a finished
function. Each also comes in variants, with some of the steps that only a trial can take.
"""

from __future__ import annotations

import itertools
import random

from ccwrap.core import installation, steps
from ccwrap.core.steps import Recipe
from ccwrap.predict import card
from ccwrap.predict.sketch import RECIPES
from ccwrap.size.bench import Bench
from ccwrap.train.sizes.mining import choose
from ccwrap.train.trials import labels, subjects

_CHANCES = (0.15, 0.35, 0.55)  # of each further step, in the three variants
_FUNCTION_BYTES, _FROM_A_FILE = range(60, 2500), 12


def finalists(family: str) -> list[Recipe]:
    names, draw = steps.names(family, steps.TRIAL_STEPS), random.Random(family)
    mined = card.read(installation.MODELS, card.NAME_OF_SEQUENCES).record["portfolios"][family]
    further = {name for name in names if name not in steps.STEPS or name in ("after-simplifycfg", "after-new-phis")}
    variants = (
        tuple(name for name in names if name in recipe.split() or (name in further and draw.random() < chance))
        for recipe, chance in itertools.product(mined, _CHANCES)
    )
    return list(dict.fromkeys(variants))


def mine(family: str, most: int) -> dict[str, object]:
    """The header of the family's labels. It measures `most` bytes of functions."""
    recipes, rows = finalists(family), list[tuple[int, list[int]]]()

    def measure(_: subjects.Subject, bench: Bench) -> list[tuple[int, list[int]]]:
        fitting = [name for name in bench.free() if bench.lowered[name].bytes in _FUNCTION_BYTES][:_FROM_A_FILE]
        found = labels.changes(bench, dict.fromkeys(fitting, recipes))
        return [(bench.lowered[name].bytes, own) for name, own in found.items()]

    seen = (p for p in subjects.subjects(family) if p[0].package not in subjects.HELD_OUT and "-Oz" in p[0].flags)
    for found in subjects.measured(itertools.takewhile(lambda _: sum(row[0] for row in rows) < most, seen), measure):
        rows.extend(found)
    table = {recipe: [own[number] for _, own in rows] for number, recipe in enumerate(recipes)}
    return {"mined_on": len(rows), "portfolio": [" ".join(each) for each in choose(table, [0] * len(rows), RECIPES)]}
