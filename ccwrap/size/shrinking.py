"""Compile a file's top few candidates for size, and keep the smallest object. Clang's own is one of them.

With `candidates = N`, one compile tries each of the top N recipes for every function. One more puts each function's
best together; at 2, only if that promises 3%. From 3 up, the file's top N are tried too. Functions that may merge get
one recipe.

A candidate must also be smaller with its writable data counted, and draw no -Wframe-larger-than warning. It must define
every global symbol that clang's object does, and none of those may need a symbol that it did not. One that has turned a
select into a branch is compiled again, with that function's steps for the code generator alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ccwrap.core.plan import SizePlan
from ccwrap.core.steps import STEPS, Recipe
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler

_WORTH_A_COMPILE = 0.03  # of a file's bytes, where build time counts most


class Ranking(NamedTuple):
    """Recipes, the most promising first."""

    functions: Mapping[str, Sequence[Recipe]]
    file: Sequence[Recipe]

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Ranking:
        portfolio = [tuple(recipe.split()) for recipe in data["portfolio"]]
        functions = {name: [portfolio[number] for number in ranks] for name, ranks in data["functions"].items()}
        return cls(functions, [tuple(recipe.split()) for recipe in data["file"]])

    def at(self, rank: int, twins: Mapping[str, str]) -> dict[str, Recipe]:
        return {name: self.functions[twins.get(name, name)][rank] for name in self.functions}


class Smallest:
    """The best whole object so far, and each function's best recipe in any compile."""

    def __init__(self, recompiler: Recompiler) -> None:
        self.recompiler = recompiler
        self.plan, self.object, self.origin = SizePlan(), recompiler.plain, ""
        self.compiles = 0
        self.notes: list[str] = []  # about the lock file
        self._tried: list[SizePlan] = [SizePlan()] if recompiler.level in ("s", "z") else []
        self._parts: dict[str, tuple[float, Recipe]] = {}

    def note_parts(self, plan: SizePlan, made: Object, names: Sequence[str] | None = None) -> None:
        costs, unfit = self.recompiler.shared_costs(made), self.recompiler.branching(made)
        for name in costs if names is None else names:
            if name not in unfit and (name not in self._parts or costs[name] < self._parts[name][0]):
                self._parts[name] = costs[name], plan.functions.get(name, ())

    def offer(self, plan: SizePlan, made: Object) -> None:
        self.compiles += 1
        self._tried.append(plan)
        if made.size.beats(self.object.size) and self.recompiler.can_stand_in(made):
            self.plan, self.object = plan, made

    def attempt(self, plan: SizePlan, with_parts: bool = False) -> None:
        if (plan := self.recompiler.admitted(plan)) not in self._tried:
            self.offer(plan, made := self.recompiler.compile(plan))
            if with_parts:
                self.note_parts(plan, made)
            unfit = self.recompiler.branching(made) & plan.functions.keys()
            if unfit and made.size.beats(self.object.size):
                lowered = {
                    name: tuple(each for each in plan.functions[name] if not STEPS[each].rewrites) for name in unfit
                }
                self.attempt(SizePlan({**plan.functions, **lowered}, plan.file), with_parts)

    def is_worth_mixing(self) -> bool:
        """Whether each function's best recipe promises clearly less than the best whole object has."""
        recompiler = self.recompiler
        costs, sharers = recompiler.shared_costs(self.object), Counter(recompiler.twins.values())
        gains = (
            (costs[n] - least) / (sharers[recompiler.twins.get(n, "")] or 1) for n, (least, _) in self._parts.items()
        )
        return sum(gains) > _WORTH_A_COMPILE * self.object.size.fixed

    def mixed(self, file: Recipe) -> SizePlan:
        return SizePlan({name: recipe for name, (_, recipe) in self._parts.items()}, file)


def by_ranking(recompiler: Recompiler, ranking: Ranking, candidates: int) -> Smallest:
    """One compile for each rank, one for the mix of each function's best, and one for each further file recipe."""
    smallest = Smallest(recompiler)
    first, *others = dict.fromkeys(map(recompiler.permitted_for_file, ranking.file))
    for rank in range(candidates):
        smallest.attempt(SizePlan(ranking.at(rank, recompiler.twins), first), with_parts=True)
    if candidates > 1:
        smallest.note_parts(SizePlan(), recompiler.plain, recompiler.as_under_clang(first))
        mixes = candidates if candidates > 2 else 1 if smallest.is_worth_mixing() else 0
        for file in [first, *others][:mixes]:
            smallest.attempt(smallest.mixed(file))
    return smallest


def by_answer(recompiler: Recompiler, answer: Mapping[str, Any], candidates: int) -> Smallest:
    """Carry out what `proposal.answer` said."""
    if answer["origin"] == "model" and candidates:
        smallest = by_ranking(recompiler, Ranking.from_data(answer), candidates)
    else:
        smallest = Smallest(recompiler)
    if answer["origin"] == "lock":
        smallest.attempt(SizePlan.from_data(answer))
    smallest.origin, smallest.notes = answer["origin"], answer["notes"]
    return smallest
