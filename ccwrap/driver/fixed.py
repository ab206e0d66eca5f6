"""What the user has decided for a module's functions, with `exclude` and the lock file."""

from __future__ import annotations

from dataclasses import replace

from ccwrap.core import lock
from ccwrap.core.exclusion import EXCLUDED
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.predict.decision import Decision
from ccwrap.predict.request import Request
from ccwrap.program.module import Function, Module
from ccwrap.speed import pipelining
from ccwrap.speed.permission import permitted


def _locked(request: Request, function: Function, entry: lock.Entry) -> Decision:
    plan, reasons = permitted(request, function, entry.plan)
    # What tune has measured needs no estimate.
    is_estimated = function.module.target.is_scheduled and pipelining.is_asked(plan) and not entry.objective
    reason = "; ".join(reasons) if entry.plan else "the lock file leaves it alone"
    return (OnTrial if is_estimated else Decision)(plan, "lock", reason=reason)


class Fixed:
    """The functions that are not in `decisions` are left to the models."""

    def __init__(self, request: Request, module: Module) -> None:
        locked = lock.read(request.lock) if request.lock else lock.Lock()
        names = {entry.name for entry in locked.entries}  # hashing every function would cost too much
        self.decisions: dict[str, Decision] = {}
        self._stale: dict[str, str] = {}
        for name, function in module.functions.items():
            entry = None
            if name in names:
                entry = locked.find(request.source, name, function.hash, request.compiler, request.for_size)
            if entry and (why := entry.staleness(function.hash, request.compiler)):
                self._stale[name], entry = f"the lock file's entry at line {entry.line} is stale: {why}", None
            if request.excludes(name):
                self.decisions[name] = Decision(reason=EXCLUDED)
            elif entry:
                self.decisions[name] = _locked(request, function, entry)
            elif request.for_size:
                self.decisions[name] = Decision(reason="the lock file plans other functions of this file")

    def with_note(self, name: str, decision: Decision) -> Decision:
        """Says so if the function's entry is stale."""
        note = self._stale.get(name)
        return replace(decision, reason="; ".join(filter(None, [decision.reason, note]))) if note else decision
