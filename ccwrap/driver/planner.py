"""Hand each function of a module to whoever decides its plan: the user, or the models of the build's goal.

The models' answers are cached too. That key is the function's IR without metadata or the module's own names, what the
model is told of the target, the AST if it is read, and ccwrap's code and models. Settings and legality narrow an answer
afterwards.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ccwrap.core import installation
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import Plan
from ccwrap.core.store import Store
from ccwrap.driver import account, trials
from ccwrap.driver.fixed import Fixed
from ccwrap.hexagon.proposal import Scheduler
from ccwrap.predict.decision import Decision
from ccwrap.predict.request import Request
from ccwrap.program.module import Module, decode, encode
from ccwrap.size import proposal
from ccwrap.speed import choice, pipelining
from ccwrap.speed.models import Models
from ccwrap.speed.orders import Live, Workshop
from ccwrap.speed.proposal import Proposer, reassociation

if TYPE_CHECKING:
    from ccwrap.program.trees import Trees


class Planner:
    def __init__(self, cache_dir: str, models: str) -> None:
        self.cache_dir = cache_dir
        self.identity = installation.identity(models, cache_dir)
        self.models = Models(models)
        self.scheduler = Scheduler(models)

    def preload(self) -> None:
        with contextlib.suppress(Fallback):  # each request that needs the model will report it
            _ = self.models.loops(), self.models.sequences, self.models.wide

    def plans(
        self, request: Request, ir: bytes, ask: Callable[[bytes], bytes] | None, trees: Trees | None = None
    ) -> bytes:
        """`ask` gives the plugin an order. For size, the answer is a ranking as JSON.

        Any other starts with the account and a NUL. Then come each planned function and its plan in words, NUL before
        each, or else the decisions as JSON where the compile has trials to make first.
        """
        module = Module(decode(ir))
        if request.measured is not None:
            return json.dumps(self.for_size(request, module)).encode()
        fixed = Fixed(request, module)
        if not ask or module.target.is_scheduled or any(pipelining.is_asked(d.plan) for d in fixed.decisions.values()):
            decisions = self._decide(request, module, fixed, None, trees)
            return encode(f"{json.dumps(account.rows(module, decisions, Plan(), {}))}\0") + trials.encode(decisions)
        decisions = self._decide(request, module, fixed, workshop := Live(module, ask), trees)
        plan = Plan({name: each.plan for name, each in decisions.items() if each.plan})
        done, declined, _ = workshop.apply(plan) if plan else (plan, {}, [])
        words = "".join(f"\0{name}\0{each}" for name, each in done.functions.items())
        return encode(f"{json.dumps(account.rows(module, decisions, done, declined))}\0{words}")

    def for_size(self, request: Request, module: Module) -> dict[str, Any]:
        return proposal.answer(request, module, lambda: self.models.sequences)

    def decide(self, request: Request, workshop: Workshop, trees: Trees | None = None) -> dict[str, Decision]:
        """For every function of the workshop's module, in their order."""
        return self._decide(request, workshop.module, Fixed(request, workshop.module), workshop, trees)

    def _decide(
        self, request: Request, module: Module, fixed: Fixed, workshop: Workshop | None, trees: Trees | None
    ) -> dict[str, Decision]:
        proposer = Proposer(request, self.models, Store(self.cache_dir, request.maxsize), self.identity, trees)
        decisions, proposals = dict(fixed.decisions), {}
        for name, function in module.functions.items():
            if name in decisions:
                continue
            if module.target.is_scheduled and not reassociation(request, function)[0]:
                decisions[name] = self.scheduler.propose(request, function, trees)
            else:
                proposals[name] = proposer.propose(function)
        plans = {name: each.plan for name, each in decisions.items()}
        decisions |= choice.choose(proposals, plans, workshop, lambda pairs: self.models.wide.gains(pairs))
        return {name: fixed.with_note(name, decisions[name]) for name in module.functions}
