"""Mine one family's portfolio: search every function, and keep the few recipes that together save most."""

from __future__ import annotations

import json
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ccwrap.core import steps
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import SizePlan
from ccwrap.core.steps import Recipe
from ccwrap.predict.sketch import FILE_RECIPES, RECIPES
from ccwrap.search import problem, recipes
from ccwrap.size.recompiler import Recompiler
from ccwrap.train import journal
from ccwrap.train.sizes.effects import Effects
from ccwrap.train.sizes.subjects import WITHOUT_OUTLINING, Subject

_SEARCH = (3, 3)  # population and generations: twelve compiles
_FINDS, _VARIANTS = 7, 16
_FILE_TRIALS = 18
_FILE_STARTS = (
    "merge outline-9 inline-20",
    "merge outline-9",
    "merge outline-9 inline-30 inline-loads",
    "merge outline-5 inline-50",
    "merge outline-9 inline-10 inline-calls-5",
    "merge outline-5 inline-15",
    "merge outline-9 inline-25 inline-calls-40",
)
_SAMPLE_BYTES = range(1000, 12_000)


def compiled(subjects: Iterable[Subject]) -> Iterator[tuple[Subject, Recompiler]]:
    """Those that compile for their machine and define a function."""
    for subject in subjects:
        try:
            if (recompiler := subject.recompiler()).units:
                yield subject, recompiler
        except RuntimeError:
            print(f"left out: {subject}", file=sys.stderr, flush=True)


def _search_file(recompiler: Recompiler, start: Recipe) -> list[dict[str, Any]]:
    own = recompiler.costs(recompiler.compile(SizePlan(), WITHOUT_OUTLINING))
    tried: dict[str, dict[str, float]] = {name: {} for name in recompiler.units}
    for plan, made in recipes.trials(recompiler, dict.fromkeys(tried, (start,)), (), 0, _SEARCH, WITHOUT_OUTLINING):
        costs = recompiler.costs(made)
        for name, recipe in plan.functions.items():
            tried[name][" ".join(recipe)] = costs[name]
    return [{"plain": own[name], "costs": costs} for name, costs in tried.items() if costs and own[name] > 0]


def _searched(subjects: Sequence[Subject], effects: Effects, kept: Path) -> list[dict[str, Any]]:
    """Each file's searches start from what the earlier ones agree on. The file `kept` lets a rerun resume."""
    done = {row["subject"]: row["functions"] for row in map(json.loads, journal.lines(kept))}
    functions = []
    for subject in subjects:
        if repr(subject) not in done:
            try:
                found = [row for _, each in compiled([subject]) for row in _search_file(each, effects.consensus())]
            except Fallback as error:
                print(f"FAILED: {subject}: {error}", file=sys.stderr, flush=True)
                found = []
            done[repr(subject)] = found
            journal.append(kept, {"subject": repr(subject), "functions": found})
        for row in done[repr(subject)]:
            effects.add(row["plain"], {tuple(recipe.split()): cost for recipe, cost in row["costs"].items()})
            functions.append(row)
    return functions


def _finds(functions: Sequence[Mapping[str, Any]]) -> list[Recipe]:
    """The recipes that most clearly beat both clang and their search's start."""

    def margin(row: Mapping[str, Any]) -> float:
        costs = list(row["costs"].values())
        return float((min(row["plain"], costs[0]) - min(costs)) / row["plain"] ** 0.5)

    return [tuple(min(row["costs"], key=row["costs"].get).split()) for row in sorted(functions, key=margin)[-_FINDS:]]


def choose(table: Mapping[Recipe, Sequence[float]], plain: Sequence[float], count: int) -> list[Recipe]:
    """Greedily, by the sum of each column's least."""
    chosen: list[Recipe] = []
    for _ in range(min(count, len(table))):
        totals = {each: sum(map(min, plain, table[each])) for each in table if each not in chosen}
        chosen.append(min(totals, key=totals.__getitem__))
        plain = list(map(min, plain, table[chosen[-1]]))
    return chosen


def everywhere(recompiler: Recompiler, recipe: Recipe, file: Recipe = ()) -> SizePlan:
    return SizePlan(dict.fromkeys(recompiler.units, recipe), file)


def file_bytes(recompiler: Recompiler, recipe: Recipe, file: Recipe) -> int:
    """Clang's own where the object could not be kept."""
    made = recompiler.compile(everywhere(recompiler, recipe, file))
    return (made if recompiler.can_stand_in(made) else recompiler.plain).size.fixed


def _file_recipes(sample: Sequence[Recompiler], recipe: Recipe) -> list[Recipe]:
    """All of them merge. Few files gain by that, too few for a sample to show, but those gain much and none loses."""
    names, table = tuple(steps.FILE_STEPS), {}
    known: dict[tuple[int, Recipe], int] = {}

    def total(point: problem.Point) -> problem.Costs:
        asked = [each.permitted_for_file(("merge", *(names[number] for number in point))) for each in sample]
        for key in enumerate(asked):
            known[key] = known.get(key) or file_bytes(sample[key[0]], recipe, key[1])
        table[max(asked, key=len)] = row = [known[key] for key in enumerate(asked)]
        return (sum(row),)

    starts = [tuple(start.split()) for start in _FILE_STARTS]
    problem.run(recipes.sequence_search(names, starts, "files", 3, 10), total, _FILE_TRIALS)
    return choose(table, [float("inf")] * len(sample), FILE_RECIPES)


def mine(subjects: Sequence[Subject], kept: Path, sampled: int) -> dict[str, Any]:
    """The header of the family's labels. The finalists are compared on `sampled` files."""
    effects = Effects(steps.names(subjects[0].family))
    functions = _searched(subjects, effects, kept)
    candidates = [effects.consensus(), *map(effects.cleaned, _finds(functions))]
    candidates += effects.variants(_VARIANTS, random.Random(0))
    fitting = (each for _, each in compiled(subjects) if each.level == "z" and each.plain.size.fixed in _SAMPLE_BYTES)
    sample = [each for _, each in zip(range(sampled), fitting, strict=False)]

    def row(recipe: Recipe) -> list[float]:
        made = ((each, each.compile(everywhere(each, recipe), WITHOUT_OUTLINING)) for each in sample)
        return [cost for each, built in made for cost in each.costs(built).values()]

    portfolio = choose({recipe: row(recipe) for recipe in dict.fromkeys(candidates)}, row(()), RECIPES)
    return {
        "mined_on": {"functions": len(functions), "packages": len({subject.package for subject in subjects})},
        "portfolio": [" ".join(recipe) for recipe in portfolio],
        "file_portfolio": [" ".join(recipe) for recipe in _file_recipes(sample, portfolio[0])],
    }
