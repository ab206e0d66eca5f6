"""Questions and plans for the plugin, as orders, and its answers as data. The plugin alone changes IR."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from ccwrap.core.passes import PREPARING, SPELLINGS
from ccwrap.core.plan import FunctionPlan, Hint, Jam, Plan
from ccwrap.program.module import Function, Module
from ccwrap.speed import legality, padding, pipelining

Order = dict[str, Any]
Kind = tuple[int, bool]  # a loop, and whether its jam is in vectors
Costs = Mapping[str, float]  # see toolchain/plugin/Analysis/Costs.h


@dataclass(frozen=True)
class Survey:
    """Each text is a reason against. There is none for what can be done."""

    jams: Mapping[Kind, str] = field(default_factory=dict)
    kept: Mapping[int, str] = field(default_factory=dict)  # the loops that must stay clang's own
    clone: str = ""


class Attempt(NamedTuple):
    rewrites: Mapping[str, Any]  # the keys that were carried out, with their values
    wide: Costs | str  # of the copy for AVX2, or why there is none


class Outcome(NamedTuple):
    plan: Plan  # without what was declined
    declined: dict[str, list[str]]  # by function, what was left out and why
    remarks: list[dict[str, Any]]


def _parts(function: Function, plan: FunctionPlan) -> list[Order]:
    """As toolchain/plugin/Core/Plan.h reads them. Loops go by their headers, and so in the order of those."""

    def part(key: str, numbers: Iterable[int], **values: object) -> Order:
        return {"key": key, "loops": [function.flow.loops[number].header for number in numbers], **values}

    hints = sorted(plan.loops.items())
    parts = [part("loops", [number], **hint.to_data()) for number, hint in hints]
    if plan.tiling:
        nests = (nest.number for nest in function.flow.nests(plan.nests))
        parts.append(part("nests", nests, sizes=plan.tiling.sizes, strip=plan.tiling.strip))
    parts += [part("jams", [number], **asdict(jam)) for number, jam in sorted(plan.jams.items())]
    parts += [part("least", [number], value=hint.least) for number, hint in hints if hint.least]
    parts += [part("separate", [number]) for number, hint in hints if hint.separate]
    parts += [part(key, [], value=value) for key, value in plan.whole_function().items()]
    if plan.passes:
        parts.append(part("passes", [], value=[*PREPARING, *(SPELLINGS[name] for name in plan.passes)]))
    return parts


def _without(function: Function, plan: FunctionPlan, key: str, header: int, why: str) -> tuple[FunctionPlan, str]:
    """What is left once the plugin has declined this part, and the reason in full, unless an earlier one covers it."""
    number = next((loop.number for loop in function.flow.loops if loop.header == header), -1)
    if key == "nests" and number < 0:
        return replace(plan, tiling=None, nests=()), f"{plan.tiling}: {why}"
    if key in ("separate", "least"):
        rest = plan.with_hints([number], **{key: getattr(Hint(), key)})
        return rest, f"loop {number}: {key}: {why}" * (number in plan.loops)
    if number < 0:
        return legality.without(plan, key), f"{key}: {why}"
    asked = plan.tiling if key == "nests" else getattr(plan, key)[number]
    return legality.without_loop(function, plan, key, number), f"loop {number}: {asked}: {why}"


class Workshop(ABC):
    """The plugin, at the point after inlining of one module."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.numbers = {name: number for number, name in enumerate(module.functions)}

    @abstractmethod
    def hold(self, names: Collection[str]) -> None:
        """Say once which functions the later questions and plans may be about."""

    @abstractmethod
    def _ask(self, order: Order, names: Collection[str]) -> bytes: ...

    def _holding(self, names: Iterable[str]) -> Order:
        return {"order": "hold", "functions": sorted({self.numbers[name] for name in names})}

    def _each(self, verb: str, orders: Mapping[str, Order]) -> dict[str, Any]:
        listed = [{"function": self.numbers[name], **order} for name, order in orders.items()]
        answers = json.loads(self._ask({"order": verb, "functions": listed}, orders)) if orders else []
        return dict(zip(orders, answers, strict=True))

    def survey(self, asked: Mapping[str, Collection[Kind]]) -> dict[str, Survey]:
        """By function. It changes nothing."""
        loops = {name: self.module.functions[name].flow.loops for name in asked}
        kinds = {name: sorted(each) for name, each in asked.items()}
        orders = {
            name: {"parts": [{"key": "jams", "loops": [loops[name][n].header], **asdict(Jam(2, v))} for n, v in each]}
            for name, each in kinds.items()
        }
        found = {}
        for name, answer in self._each("survey", orders).items():
            reasons = dict(answer["kept"])
            kept = {loop.number: why for loop in loops[name] if (why := answer["refusal"] or reasons.get(loop.header))}
            found[name] = Survey(dict(zip(kinds[name], answer["parts"], strict=True)), kept, answer["clone"])
        return found

    def prices(self, names: Collection[str]) -> dict[str, Costs]:
        """Of clang's own code."""
        return self._each("price", dict.fromkeys(names, {}))

    def attempt(self, plans: Mapping[str, FunctionPlan]) -> dict[str, Attempt]:
        """Carries out plans that name no loop on copies, which `apply` uses if it is given the same."""
        orders = {name: {"parts": _parts(self.module.functions[name], plan)} for name, plan in plans.items()}
        return {
            name: Attempt({key: getattr(plans[name], key) for key in each["keys"]}, each["refusal"] or each["costs"])
            for name, each in self._each("attempt", orders).items()
        }

    def apply(self, plan: Plan) -> Outcome:
        """Each function's plan must be one that `legality.admitted` lets through. This is the last order."""
        functions, plans = self.module.functions, {name: each for name, each in plan.functions.items() if each}
        sharers = padding.with_sharers(functions[name] for name, each in plans.items() if each.pad)
        is_switched = any(map(pipelining.is_asked, plans.values())) and self.module.target.pipeliner
        order = {
            "order": "apply",
            "plans": [{"function": self.numbers[n], "parts": _parts(functions[n], each)} for n, each in plans.items()],
            "sharers": [
                {"function": self.numbers[name], "refusal": legality.sharing_refusal(functions[name]) or ""}
                for name in sharers
            ],
            "pipeline_only_where_asked": bool(is_switched),
        }
        answer, declined = json.loads(self._ask(order, [*plans, *sharers])), dict[str, list[str]]()
        for name in plans:
            for part in answer["declined"].get(str(self.numbers[name]), []):
                plans[name], reason = _without(functions[name], plans[name], part["key"], part["loop"], part["why"])
                declined.setdefault(name, []).extend(filter(None, [reason]))
        return Outcome(Plan({name: plans[name] for name in sorted(plans) if plans[name]}), declined, answer["remarks"])


class Live(Workshop):
    """In the user's own compile, which waits for each order."""

    def __init__(self, module: Module, ask: Callable[[bytes], bytes]) -> None:
        super().__init__(module)
        self._line = ask

    def hold(self, names: Collection[str]) -> None:
        self._ask(self._holding(names), names)

    def _ask(self, order: Order, names: Collection[str]) -> bytes:
        return self._line(json.dumps(order).encode())
