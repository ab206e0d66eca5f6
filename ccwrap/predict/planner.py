"""Decide each function's plan: from the lock file, the plan cache or the model, or none with a reason."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ccwrap import files, installation, lock, steps
from ccwrap.cache.store import Store
from ccwrap.errors import Fallback
from ccwrap.plan import FunctionPlan, Plan
from ccwrap.predict import card, choices, screen, shapes, target, widening
from ccwrap.predict.decision import NO_GAIN, Decision, settle
from ccwrap.predict.menu import Menu, Offer, merged, plan_for
from ccwrap.predict.request import Request
from ccwrap.program.excerpt import Excerpt
from ccwrap.program.module import Function, Module, decode, encode
from ccwrap.spelling import unknown
from ccwrap.transform import legality, padding, pipelining
from ccwrap.transform.orders import Live, Workshop

if TYPE_CHECKING:
    from ccwrap.predict.model import Model
    from ccwrap.predict.schedules import ScheduleModel
    from ccwrap.predict.sequences import SequenceModel
    from ccwrap.predict.wide_model import WideModel
    from ccwrap.program.syntax import SyntaxGraph

    Trees = Callable[[Function], SyntaxGraph | None]

EXCLUDED = "the setting `exclude` names it"


class Planner:
    """numpy, llvmlite and onnxruntime are imported only when a function needs them."""

    def __init__(self, cache_dir: str, models: str) -> None:
        self.cache_dir = cache_dir
        self.models = models
        self.identity = installation.identity(models)
        self._cards: dict[str, card.Card] = {}

    def _load(self, name: str) -> Model:
        installation.limit_threads()
        from ccwrap.predict.model import Model

        return Model(card.home_of_loops(self.models), name)

    @cached_property
    def model(self) -> Model:
        return self._load(card.NAME)

    @cached_property
    def model_with_ast(self) -> Model:
        return self._load(card.NAME_WITH_AST)

    @cached_property
    def sequence_model(self) -> SequenceModel:
        installation.limit_threads()
        from ccwrap.predict.sequences import SequenceModel

        return SequenceModel(self.models)

    @cached_property
    def schedule_model(self) -> ScheduleModel:
        installation.limit_threads()
        from ccwrap.predict.schedules import ScheduleModel

        return ScheduleModel(self.models)

    @cached_property
    def wide_model(self) -> WideModel:
        installation.limit_threads()
        from ccwrap.predict.wide_model import WideModel

        return WideModel(self.models)

    def _architectures(self, name: str) -> list[str]:
        if name not in self._cards:
            self._cards[name] = card.read(card.home_of_loops(self.models), name)
        return self._cards[name].architectures

    def preload(self) -> None:
        with contextlib.suppress(Fallback):  # each request that needs the model will report it
            _ = self.model, self.sequence_model, self.wide_model

    def plans(
        self, request: Request, ir: bytes, ask: Callable[[bytes], bytes] | None, trees: Trees | None = None
    ) -> bytes:
        """`ask` gives the plugin an order. The answer has each planned function and its plan in words, NUL before each.

        It is JSON instead where the compile has trials to make first: a ranking for size, or decisions.
        """
        module = Module(decode(ir))
        if request.measured is not None:
            return json.dumps(self.for_size(request, module)).encode()
        decisions = self.decide(request, module, trees)
        waiting = {name: each for name, each in decisions.items() if each.plan or each.forecasts}
        if (
            not ask
            or any(each.forecasts or pipelining.is_asked(each.plan) or each.is_checked for each in waiting.values())
            or (waiting and module.architecture == "hexagon")
        ):
            return json.dumps({name: each.to_data() for name, each in waiting.items()}).encode() if waiting else b""
        settled = self.settle(workshop := Live(module, ask), decisions)
        plan = Plan({name: each.plan for name, each in settled.items() if each.plan})
        done = workshop.apply(plan).plan if plan else plan
        return encode("".join(f"\0{name}\0{each}" for name, each in done.functions.items()))

    def settle(self, workshop: Workshop, decisions: dict[str, Decision]) -> dict[str, Decision]:
        """Makes final, with the plugin's help, what `decide` hopes for."""
        functions = workshop.module.functions
        names = [name for name, each in decisions.items() if each.plan or each.menu or each.may_widen]
        padded = [
            name
            for name in names
            if (own := decisions[name]).plan.pad or (own.menu and padding.may_apply(functions[name]))
        ]
        if names:
            workshop.hold([*names, *padding.with_sharers(functions[name] for name in padded)])
        return settle(workshop, decisions, lambda pairs: self.wide_model.gains(pairs))

    def for_size(self, request: Request, module: Module) -> dict[str, Any]:
        """The lock file's plan for the whole file, or else the model's ranking. `origin` says which."""
        locked = lock.read(request.lock) if request.lock else lock.Lock()
        if name := next(filter(request.excludes, module.functions), ""):
            return {"origin": "", "notes": [f"{EXCLUDED}: {name}, and a plan for size is one for the whole file"]}
        for name in module.functions.keys() & {entry.name for entry in locked.entries}:
            digest = module.functions[name].hash
            entry = locked.find(request.source, name, digest, request.compiler, True)
            if entry and not entry.staleness(digest, request.compiler):
                return {"origin": "functions"}
        own = [entry for entry in locked.files if entry.file == request.source]
        if whole := own and locked.find_file(request.source, module.hash, request.compiler):
            strangers = (name for name in whole.plan.functions if name not in module.functions)
            notes = [
                f"line {whole.line} of the lock file: {unknown('function', n, module.functions)}" for n in strangers
            ]
            return {"origin": "lock", "notes": notes, **whole.plan.to_data()}
        stale = ((entry.line, entry.staleness(module.hash, request.compiler)) for entry in own)
        notes = [f"the lock file's entry at line {line} is stale: {why}" for line, why in stale]
        if not (request.measured and steps.family(module.architecture)):
            return {"origin": "", "notes": notes}
        ranked = self.sequence_model.rank(module, request.major, request.level, request.measured)
        return {"origin": "model", "notes": notes, **ranked}

    def decide(self, request: Request, module: Module, trees: Trees | None = None) -> dict[str, Decision]:
        """`settle` makes these final. With `trees`, the model that also reads the AST is asked."""
        locked = lock.read(request.lock) if request.lock else lock.Lock()
        names = {entry.name for entry in locked.entries}
        decisions = {}
        for name, function in module.functions.items():
            entry, stale = None, ""
            if name in names:  # hashing every function would cost too much
                entry = locked.find(request.source, name, function.hash, request.compiler, request.for_size)
                stale = entry.staleness(function.hash, request.compiler) if entry else ""
            if request.excludes(name):
                decision = Decision(reason=EXCLUDED)
            elif entry and not stale:
                decision = _locked(request, function, entry)
            elif request.for_size:
                decision = Decision(reason="the lock file plans other functions of this file")
            else:
                decision = _reassociated(request, function, self._predicted(request, function, trees))
                decision = replace(decision, may_widen=_may_widen(request, function))
            if entry and stale:
                note = f"the lock file's entry at line {entry.line} is stale: {stale}"
                decision = replace(decision, reason="; ".join(filter(None, [decision.reason, note])))
            decisions[name] = decision
        return decisions

    def _predicted(self, request: Request, function: Function, trees: Trees | None) -> Decision:
        if reason := screen.dismissal(function):
            return Decision(reason=reason)
        architecture = function.module.architecture
        if architecture == "hexagon":
            return self._scheduled(request, function, trees(function) if trees else None)
        if architecture not in self._architectures(card.NAME_WITH_AST if trees else card.NAME):
            return Decision(reason=f"the model has no measurements for {architecture}; run `ccwrap calibrate` on one")
        if not (subjects := screen.subjects(function)):
            return Decision(reason="its regular loops are single ones, and a small part of it")
        menu, origin = self._whole_menu(request, function, subjects, trees)
        refusals: list[str] = []

        def allowed(offer: Offer) -> bool:
            option = choices.OPTIONS[offer.option]
            if (offer.cloned and "avx2" in function.features) or (
                option == choices.PAD and not padding.may_apply(function)
            ):
                return False  # these could never apply, so they are no reason for having no plan
            if isinstance(option, FunctionPlan):
                if option.conditions and not screen.may_get_conditions(function, option.conditions):
                    return False
            elif not choices.offered(function, loop := function.flow.loops[offer.loop], option):
                return False
            elif not screen.is_computation(function, loop):
                return False
            reasons = permitted(request, function, plan_for([offer]))[1]
            refusals.extend(reasons)
            return not reasons

        narrowed = menu.narrowed(allowed)
        narrowed = narrowed.for_moving_data() if screen.only_moves_data(function) else narrowed
        plan, gain = narrowed.choose()
        if plan:
            return Decision(plan, origin, gain, menu=narrowed)
        plan, gain = (
            self._sequence(request, function)
            if subjects[0] is function and screen.tests_option(function)
            else (FunctionPlan(), 1.0)
        )
        if plan:
            return Decision(plan, origin, gain)
        is_open = any(offer.cloned for offer in narrowed.offers)  # these may pay once there is a copy anyway
        return Decision(
            origin=origin, reason=next(iter(refusals), "" if is_open else NO_GAIN), menu=narrowed if is_open else None
        )

    def _scheduled(self, request: Request, function: Function, tree: SyntaxGraph | None) -> Decision:
        groups = shapes.groups(function)
        offered = {group: own for group in groups if (own := shapes.offered(function, group))}
        if not (offered and request.candidates):
            refusals = permitted(request, function, shapes.plan(sum(groups, ()), 1) or FunctionPlan())[1]
            otherwise = shapes.refusal(function) or ("`candidates` is 0" if groups else "no inner loop computes")
            return Decision(reason=next(iter(refusals), otherwise))
        found = self.schedule_model.forecasts(function, request.major, tree, offered, 2 * request.candidates)
        return Decision(origin="model", reason="" if found else NO_GAIN, forecasts=found, is_checked=True)

    def _sequence(self, request: Request, function: Function) -> tuple[FunctionPlan, float]:
        """For a function without a loop plan, since the two were never measured together."""
        store = Store(self.cache_dir, request.maxsize)
        key = files.digest("sequence", self.identity, function.hash, str(request.major), *function.target)
        if entry := store.get(key):
            sequence, gain = json.loads(entry)
        else:
            is_known = function.module.architecture in self.sequence_model.card.architectures
            sequence, gain = self.sequence_model.for_speed(function, request.major) if is_known else ((), 0.0)
            store.put(key, json.dumps([sequence, gain]).encode())
        sequence = sequence if screen.may_get_sequence(function, sequence) else ()
        return permitted(request, function, FunctionPlan(passes=tuple(sequence)))[0], math.exp(gain)

    def _whole_menu(
        self, request: Request, function: Function, subjects: Sequence[Function], trees: Trees | None
    ) -> tuple[Menu, str]:
        if subjects[0] is function:
            return self._menu(request, function, trees(function) if trees else None)
        from ccwrap.predict.pricing import price_of_copy

        loops, parts, origins = function.flow.loops, [], set()
        for excerpt in (each for each in subjects if isinstance(each, Excerpt)):
            menu, origin = self._menu(request, excerpt, None)
            parts.append((excerpt.loops, screen.heat(function, excerpt.loops), menu))
            origins.add(origin)
        depth = max(len(loops[number].nest) for numbers, _, _ in parts for number in numbers)
        return merged(function.flow.parents, parts, price_of_copy(function.size, depth)), max(origins)

    def _menu(self, request: Request, function: Function, tree: SyntaxGraph | None) -> tuple[Menu, str]:
        """And where it came from."""
        store = Store(self.cache_dir, request.maxsize)
        described = target.describe(function, request.major, target.caches(function, (1, 1, 1)))
        syntax: list[str | bytes] = [*tree.tokens, tree.edges.tobytes(), tree.spans.tobytes()] if tree else []
        key = files.digest("menu", self.identity, function.hash, str(described), *syntax)
        if entry := store.get(key):
            return Menu.from_data(json.loads(entry)), "cache"
        model = self.model_with_ast if tree else self.model
        from ccwrap.program import reader, scanner

        # An excerpt is no valid IR, so it is read only if the scanner can.
        instructions = scanner.scan(function) if isinstance(function, Excerpt) else reader.read(function)
        menu = (
            model.pricing.menu(model.forecast(function, instructions, request.major, tree))
            if instructions
            else merged([], [], 0)
        )
        store.put(key, json.dumps(menu.to_data()).encode())
        return menu, "model"


def permitted(request: Request, function: Function, plan: FunctionPlan) -> tuple[FunctionPlan, list[str]]:
    """The part of a plan that the toolchain, the settings and the function allow, and why not the rest."""
    reasons = []
    if plan.tiling and not request.can_tile:
        plan = replace(plan, tiling=None, nests=())
        reasons.append("this opt has no Polly")
    if plan.clone and not request.clones:
        plan = replace(plan, clone="")
        reasons.append("clones are turned off")
    # A link does not know the flags. A freestanding build has this attribute, as one with -fno-builtin does.
    if plan.clone and (request.freestanding or (request.is_link and function.has('"no-builtins"'))):
        plan = replace(plan, clone="")
        reasons.append("clone: the build is freestanding")
    if plan.reassociate and request.reassociate is False:
        plan = replace(plan, reassociate=False)
        reasons.append("reassociation is turned off")
    plan, refusals = legality.admitted(function, plan) if plan else (plan, [])
    return plan, reasons + refusals


def _may_widen(request: Request, function: Function) -> bool:
    is_allowed = permitted(request, function, FunctionPlan(clone="avx2"))[0] and not function.has("cold")
    return bool(is_allowed) and widening.may_change(function)


def _locked(request: Request, function: Function, entry: lock.Entry) -> Decision:
    plan, reasons = permitted(request, function, entry.plan)
    reason = "; ".join(reasons) if entry.plan else "the lock file leaves it alone"
    # What tune has measured needs no estimate.
    is_checked = function.module.architecture == "hexagon" and pipelining.is_asked(plan) and not entry.objective
    return Decision(plan, "lock", reason=reason, is_checked=is_checked)


def _reassociated(request: Request, function: Function, decision: Decision) -> Decision:
    """With the project's setting on, every function that may hold a floating-point sum asks for it."""
    if not (request.reassociate and screen.may_sum(function)):
        return decision
    plan, reasons = permitted(request, function, replace(decision.plan, reassociate=True))
    if not plan.reassociate:
        return replace(decision, reason="; ".join(filter(None, [decision.reason, *reasons])))
    origin = decision.origin if decision.plan else "settings"
    return Decision(plan, origin, decision.gain, "; ".join(reasons), decision.menu)
