"""Compile a file's top few candidates for size, and keep the smallest object. Clang's own is one of them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ccwrap.driver.context import Context
from ccwrap.plan import SizePlan
from ccwrap.predict import client
from ccwrap.program.module import Module, decode
from ccwrap.program.objects import Object, is_readable
from ccwrap.steps import Recipe
from ccwrap.transform.steering import Steering
from ccwrap.transform.tools import Tools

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

    def __init__(self, steering: Steering) -> None:
        self.steering = steering
        self.plan, self.object, self.origin = SizePlan(), steering.plain, ""
        self.compiles = 0
        self.notes: list[str] = []  # about the lock file
        self._tried: list[SizePlan] = [SizePlan()] if steering.level in ("s", "z") else []
        self._parts: dict[str, tuple[float, Recipe]] = {}

    def note_parts(self, plan: SizePlan, made: Object, names: Sequence[str] | None = None) -> None:
        costs = self.steering.shared_costs(made)
        for name in costs if names is None else names:
            if name not in self._parts or costs[name] < self._parts[name][0]:
                self._parts[name] = costs[name], plan.functions.get(name, ())

    def offer(self, plan: SizePlan, made: Object) -> None:
        self.compiles += 1
        self._tried.append(plan)
        if made.size.beats(self.object.size) and self.steering.can_stand_in(made):
            self.plan, self.object = plan, made

    def attempt(self, plan: SizePlan, with_parts: bool = False) -> None:
        if (plan := self.steering.admitted(plan)) not in self._tried:
            self.offer(plan, made := self.steering.compile(plan))
            if with_parts:
                self.note_parts(plan, made)

    def is_worth_mixing(self) -> bool:
        """Whether each function's best recipe promises clearly less than the best whole object has."""
        steering = self.steering
        costs, sharers = steering.shared_costs(self.object), Counter(steering.twins.values())
        gains = (
            (costs[n] - least) / (sharers[steering.twins.get(n, "")] or 1) for n, (least, _) in self._parts.items()
        )
        return sum(gains) > _WORTH_A_COMPILE * self.object.size.fixed

    def mixed(self, file: Recipe) -> SizePlan:
        return SizePlan({name: recipe for name, (_, recipe) in self._parts.items()}, file)


def by_ranking(steering: Steering, ranking: Ranking, candidates: int) -> Smallest:
    """One compile for each rank, one for the mix of each function's best, and one for each further file recipe."""
    smallest = Smallest(steering)
    first, *others = dict.fromkeys(map(steering.permitted_for_file, ranking.file))
    for rank in range(candidates):
        smallest.attempt(SizePlan(ranking.at(rank, steering.twins), first), with_parts=True)
    if candidates > 1:
        smallest.note_parts(SizePlan(), steering.plain, steering.as_under_clang(first))
        mixes = candidates if candidates > 2 else 1 if smallest.is_worth_mixing() else 0
        for file in [first, *others][:mixes]:
            smallest.attempt(smallest.mixed(file))
    return smallest


def by_answer(steering: Steering, answer: Mapping[str, Any], candidates: int) -> Smallest:
    """Carry out what `Planner.for_size` said."""
    if answer["origin"] == "model" and candidates:
        smallest = by_ranking(steering, Ranking.from_data(answer), candidates)
    else:
        smallest = Smallest(steering)
    if answer["origin"] == "lock":
        smallest.attempt(SizePlan.from_data(answer))
    smallest.origin, smallest.notes = answer["origin"], answer["notes"]
    return smallest


def shrink(context: Context, source: str, tools: Tools, front: bytes, inlined: bytes, plain: bytes) -> Smallest | None:
    """None when the object's bytes cannot be counted, or the lock file has entries for its functions instead."""
    if not (front and inlined and is_readable(plain)):
        return None
    steering = Steering(tools, Module(decode(front)), Module(decode(inlined)), Object(plain))
    request = context.request(source)
    request.level, request.measured = steering.level, steering.measured
    answer = json.loads(client.ask(context.settings, context.installation, request, inlined, tools.timeout))
    return None if answer["origin"] == "functions" else by_answer(steering, answer, context.settings.candidates)
