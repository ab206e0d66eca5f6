"""All that the models and the settings offer for one function. `choice` picks among it."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ccwrap.core import files
from ccwrap.core.plan import FunctionPlan, Jam
from ccwrap.core.store import Store
from ccwrap.predict import processor
from ccwrap.predict.decision import NO_GAIN
from ccwrap.predict.request import Request
from ccwrap.program.excerpt import Excerpt
from ccwrap.program.module import Function
from ccwrap.speed import choices, measured, padding, screen, widening
from ccwrap.speed.menu import Menu, Offer, merged, plan_for
from ccwrap.speed.models import Models
from ccwrap.speed.permission import permitted

if TYPE_CHECKING:
    from ccwrap.program.syntax import SyntaxGraph
    from ccwrap.program.trees import Trees


@dataclass(frozen=True)
class Proposal:
    reason: str = ""  # why there is no plan, should the menu give none
    origin: str = ""  # of the menu: the cache or the model
    menu: Menu | None = None
    sequence: Callable[[], tuple[FunctionPlan, float]] | None = None  # asks for a pass sequence and its speed-up
    may_widen: bool = False
    reassociate: bool = False


def reassociation(request: Request, function: Function) -> tuple[FunctionPlan, list[str]]:
    """With the project's setting on, every function that may hold a floating-point sum asks for it."""
    return permitted(
        request, function, FunctionPlan(reassociate=bool(request.reassociate and screen.may_sum(function)))
    )


def _may_widen(request: Request, function: Function) -> bool:
    is_allowed = permitted(request, function, FunctionPlan(clone="avx2"))[0] and not function.has("cold")
    return bool(is_allowed) and not measured.is_cold(function) and widening.may_change(function)


def _fits(function: Function, offer: Offer) -> bool:
    """One that does not could never apply, and so is no reason for having no plan."""
    option = choices.OPTIONS[offer.option]
    if (offer.cloned and "avx2" in function.features) or (option == choices.PAD and not padding.may_apply(function)):
        return False
    if isinstance(option, FunctionPlan):
        return not option.conditions or screen.may_get_conditions(function, option.conditions)
    loop = function.flow.loops[offer.loop]
    is_offered = choices.offered(function, loop, option) and screen.is_computation(function, loop)
    return is_offered and measured.has_trips_for(function, offer.loop, option)


def _pays_anywhere(offer: Offer) -> bool:
    """A jam shares loads and runs sums side by side, whatever the processor. Tiles and hints suit one only."""
    return isinstance(choices.OPTIONS[offer.option], Jam) and not offer.cloned


class Proposer:
    """For one compile. `identity` is the installation's, and with `trees` the model that reads the AST is asked."""

    def __init__(self, request: Request, models: Models, store: Store, identity: str, trees: Trees | None) -> None:
        self.request, self.models, self.store, self.identity, self.trees = request, models, store, identity, trees

    def propose(self, function: Function) -> Proposal:
        found, (sums, refusals) = self._of_models(function), reassociation(self.request, function)
        reason = "" if sums else "; ".join(filter(None, [found.reason, *refusals]))
        return replace(found, reason=reason, reassociate=bool(sums), may_widen=_may_widen(self.request, function))

    def _of_models(self, function: Function) -> Proposal:
        if reason := screen.dismissal(function):
            return Proposal(reason)
        is_measured = (architecture := function.module.architecture) in self.models.architectures(bool(self.trees))
        if not (is_measured or (function.module.target.borrows_jams and "neon" in function.features)):
            return Proposal(f"the model has no measurements for {architecture}; run `ccwrap calibrate` on one")
        if not (subjects := screen.subjects(function)):
            return Proposal("its regular loops are single ones, and a small part of it")
        refusals: list[str] = []

        def allowed(offer: Offer) -> bool:
            if not _fits(function, offer) or not (is_measured or _pays_anywhere(offer)):
                return False
            refusals.extend(reasons := permitted(self.request, function, plan_for([offer]))[1])
            return not reasons

        menu, origin = self._whole_menu(function, subjects)
        menu = menu.narrowed(allowed)
        menu = menu.for_moving_data() if screen.only_moves_data(function) and measured.rank(function) < 2 else menu
        sequence = partial(self._sequence, function) if subjects[0] is function else None
        return Proposal(next(iter(refusals), "" if menu.has_cloned else NO_GAIN), origin, menu, sequence)

    def _sequence(self, function: Function) -> tuple[FunctionPlan, float]:
        if not screen.tests_option(function):
            return FunctionPlan(), 1.0
        key = files.digest("sequence", self.identity, function.hash, str(self.request.major), *function.target)
        if entry := self.store.get(key):
            sequence, gain = json.loads(entry)
        else:
            model = self.models.sequences
            is_known = function.module.architecture in model.card.architectures
            sequence, gain = model.for_speed(function, self.request.major) if is_known else ((), 0.0)
            self.store.put(key, json.dumps([sequence, gain]).encode())
        sequence = sequence if screen.may_get_sequence(function, sequence) else ()
        return permitted(self.request, function, FunctionPlan(passes=tuple(sequence)))[0], math.exp(gain)

    def _whole_menu(self, function: Function, subjects: Sequence[Function]) -> tuple[Menu, str]:
        if subjects[0] is function:
            counted = measured.of(function, range(len(function.flow.loops)))
            return self._menu(function, self.trees(function) if self.trees else None, counted)
        from ccwrap.speed.pricing import price_of_copy

        loops, parts, origins = function.flow.loops, [], set()
        for excerpt in (each for each in subjects if isinstance(each, Excerpt)):
            menu, origin = self._menu(excerpt, None, measured.of(function, excerpt.loops))
            parts.append((excerpt.loops, screen.heat(function, excerpt.loops), menu))
            origins.add(origin)
        depth = measured.rank(function) or max(len(loops[number].nest) for numbers, _, _ in parts for number in numbers)
        return merged(function.flow.parents, parts, price_of_copy(function.size, depth)), max(origins)

    def _menu(
        self, function: Function, tree: SyntaxGraph | None, counted: measured.Measured | None
    ) -> tuple[Menu, str]:
        """And where it came from."""
        described = processor.describe(function, self.request.major, processor.caches(function, (1, 1, 1)))
        syntax: list[str | bytes] = [*tree.tokens, tree.edges.tobytes(), tree.spans.tobytes()] if tree else []
        key = files.digest("menu", self.identity, function.hash, str(described), str(counted), *syntax)
        if entry := self.store.get(key):
            return Menu.from_data(json.loads(entry)), "cache"
        model = self.models.loops(bool(tree))
        from ccwrap.program import reader, scanner

        # An excerpt is no valid IR, so it is read only if the scanner can.
        instructions = scanner.scan(function) if isinstance(function, Excerpt) else reader.read(function)
        menu = merged([], [], 0)
        if instructions:
            forecast = model.forecast(function, instructions, self.request.major, tree)
            menu = model.pricing.menu(forecast.knowing(counted) if counted else forecast)
        self.store.put(key, json.dumps(menu.to_data()).encode())
        return menu, "model"
