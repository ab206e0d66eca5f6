"""Decide each function's plan: from the lock file, the plan cache or the model, or none with a reason."""

from __future__ import annotations

import contextlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ccwrap import files, installation, lock
from ccwrap.cache.store import Store
from ccwrap.errors import Fallback
from ccwrap.plan import FunctionPlan
from ccwrap.predict import screen
from ccwrap.predict.request import Request
from ccwrap.program.module import Function, Module, decode
from ccwrap.transform import legality

if TYPE_CHECKING:
    from ccwrap.predict.model import Model

MAX_TILED_NESTS = 12  # per file and by the model, since each takes Polly up to a second or two


@dataclass(frozen=True)
class Decision:
    plan: FunctionPlan = field(default_factory=FunctionPlan)
    origin: str = ""  # lock, cache, model or settings
    gain: float | None = None  # the speed-up that the model predicts
    reason: str = ""  # why there is no plan, or only a part of one


class Planner:
    """numpy, llvmlite and onnxruntime are imported only when a function needs them."""

    def __init__(self, cache_dir: str, models: str) -> None:
        self.cache_dir = cache_dir
        self.models = models
        self.identity = installation.identity(models)

    @cached_property
    def model(self) -> Model:
        installation.limit_threads()
        from ccwrap.predict.model import Model

        return Model(self.models)

    def preload(self) -> None:
        with contextlib.suppress(Fallback):  # each request that needs the model will report it
            _ = self.model

    def plans(self, request: Request, ir: bytes) -> bytes:
        decisions = self.decide(request, Module(decode(ir)))
        plans = {name: decision.plan.to_data() for name, decision in decisions.items() if decision.plan}
        return json.dumps(plans).encode() if plans else b""

    def decide(self, request: Request, module: Module) -> dict[str, Decision]:
        locked = lock.read(request.lock) if request.lock else lock.Lock()
        names = {entry.name for entry in locked.entries}
        decisions = {}
        tiled = 0
        for name, function in module.functions.items():
            entry, stale = None, ""
            if name in names:  # hashing every function would cost too much
                entry = locked.find(request.source, name, function.hash, request.compiler, request.for_size)
                stale = entry.staleness(function.hash, request.compiler) if entry else ""
            if entry and not stale:
                decision = _locked(request, function, entry)
            elif request.for_size:
                decision = Decision(reason="the model plans for speed only")
            else:
                decision = self._predicted(request, function, request.can_tile and tiled < MAX_TILED_NESTS)
                decision = _reassociated(request, function, decision)
                tiled += len(decision.plan.nests)
            if entry and stale:
                note = f"the lock file's entry at line {entry.line} is stale: {stale}"
                decision = replace(decision, reason="; ".join(filter(None, [decision.reason, note])))
            decisions[name] = decision
        return decisions

    def _predicted(self, request: Request, function: Function, can_tile: bool) -> Decision:
        if reason := screen.dismissal(function) or legality.function_refusal(function):
            return Decision(reason=reason)
        store = Store(self.cache_dir, request.maxsize)
        inputs = (
            request.major,
            can_tile,
            request.can_jam,
            function.module.architecture,
            *sorted(function.features),
        )
        key = files.digest("plan", self.identity, function.hash, *map(str, inputs))
        if entry := store.get(key):
            plan, gain, reason = json.loads(entry)
            return Decision(FunctionPlan.from_data(plan), "cache", gain, reason)
        model = self.model
        from ccwrap.program import reader
        from ccwrap.transform import rounding

        instructions = reader.read(function)
        plan, gain = model.choose(function, instructions, request.major, can_tile, request.can_jam)
        reason = rounding.refusal(function, instructions) if plan else "the model predicts no safe gain"
        decision = Decision(origin="model", reason=reason) if reason else Decision(plan, "model", gain)
        store.put(key, json.dumps([decision.plan.to_data(), decision.gain, decision.reason]).encode())
        return decision


def permitted(request: Request, function: Function, plan: FunctionPlan) -> tuple[FunctionPlan, list[str]]:
    """The part of a plan that the toolchain, the settings and the function allow, and why not the rest."""
    reasons = []
    if plan.tiling and not request.can_tile:
        plan = replace(plan, tiling=None, nests=())
        reasons.append("this opt has no Polly")
    if (plan.jams or plan.clone or plan.pad or plan.reassociate) and not request.can_jam:
        plan = replace(plan, jams={}, clone="", pad=0, reassociate=False)
        reasons.append("jamming, clones, padding and reassociation need the pass plugin; run `ccwrap doctor`")
    if plan.clone and not request.clones:
        plan = replace(plan, clone="")
        reasons.append("clones are turned off")
    if plan.reassociate and request.reassociate is False:
        plan = replace(plan, reassociate=False)
        reasons.append("reassociation is turned off")
    plan, refusals = legality.admitted(function, plan) if plan else (plan, [])
    return plan, reasons + refusals


def _locked(request: Request, function: Function, entry: lock.Entry) -> Decision:
    plan, reasons = permitted(request, function, entry.plan)
    return Decision(plan, "lock", reason="; ".join(reasons) if entry.plan else "the lock file leaves it alone")


def _reassociated(request: Request, function: Function, decision: Decision) -> Decision:
    """With the project's setting on, every function that may hold a floating-point sum asks for it."""
    if not (request.reassociate and screen.may_sum(function)):
        return decision
    plan, reasons = permitted(request, function, replace(decision.plan, reassociate=True))
    return Decision(plan, decision.origin if decision.plan else "settings", decision.gain, "; ".join(reasons))
