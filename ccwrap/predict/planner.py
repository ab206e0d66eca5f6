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
    origin: str = ""  # lock, cache or model
    gain: float | None = None  # the speed-up that the model predicts
    reason: str = ""  # why there is no plan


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
        entries = lock.read(request.lock).for_source(request.source) if request.lock else {}
        decisions = {}
        tiled = 0
        for name, function in module.functions.items():
            entry = entries.get(name)
            stale = entry and entry.hash and entry.hash != function.hash
            if entry and not stale:
                decision = _locked(request, function, entry)
            else:
                decision = self._predicted(request, function, request.can_tile and tiled < MAX_TILED_NESTS)
                tiled += len(decision.plan.nests)
            if entry and stale:
                note = f"the lock file's entry at line {entry.line} is stale"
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


def _locked(request: Request, function: Function, entry: lock.Entry) -> Decision:
    from ccwrap.program import reader
    from ccwrap.transform import rounding

    plan = entry.plan
    if not plan:
        reason: str | None = "the lock file leaves it alone"
    elif plan.tiling and not request.can_tile:
        reason = "this opt has no Polly"
    elif plan.jams and not request.can_jam:
        reason = "jamming needs the pass plugin; run `ccwrap doctor`"
    else:
        reason = legality.function_refusal(function) or legality.plan_refusal(function, plan)
        reason = reason or rounding.refusal(function, reader.read(function))
    return Decision(origin="lock", reason=reason) if reason else Decision(plan, "lock")
