"""Carry out a Plan outside the user's own compile: clang resumes from the IR after inlining, with the plugin.

Tuning, training, explaining and Hexagon's trials use this. The plugin does just what it does in a build.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ccwrap.core import files
from ccwrap.core.plan import Plan
from ccwrap.program.module import Module, decode, encode
from ccwrap.program.tools import Tools
from ccwrap.speed import pipelining
from ccwrap.speed.orders import Order, Workshop


@dataclass(frozen=True)
class Applied:
    plan: Plan  # without what Polly and the plugin declined
    declined: dict[str, list[str]]  # by function, what was left out and why
    object: bytes  # empty when nothing is left of the plan, so that clang's own object stands
    schedules: Mapping[str, list[pipelining.Schedule]] = field(default_factory=dict)  # on Hexagon, or with an II
    passed_over: Collection[str] = ()  # likewise, the functions that the pipeliner is known to have left alone


class Resumed(Workshop):
    """Each order is one run of clang. After `apply`, `object` is what that run made."""

    def __init__(self, tools: Tools, module: Module, options: Sequence[str] = (), with_remarks: bool = False) -> None:
        super().__init__(module)
        self._tools, self._options, self._with_remarks = tools, options, with_remarks
        self.object = b""

    def hold(self, names: Collection[str]) -> None:
        pass

    def _ask(self, order: Order, names: Collection[str]) -> bytes:
        orders = [json.dumps(each).encode() for each in (self._holding(names) | {"remarks": self._with_remarks}, order)]
        makes_code = order["order"] == "apply" and not self._with_remarks
        ir = self.module.bitcode or encode(self.module.text)
        (_, answer), self.object = self._tools.compile(ir, orders, self._options, True, makes_code)
        return answer


def finish(tools: Tools, module: Module, plan: Plan, options: Sequence[str] = ()) -> bytes:
    """The object, even with no plan."""
    (run := Resumed(tools, module, options)).apply(plan)
    return run.object


def pipelined(tools: Tools, module: Module, plan: Plan) -> Applied:
    """An II that cannot be met is taken back. On Hexagon the code must yet be vetted, as `driver.trials.apply` does."""
    applied = attempt(tools, module, plan)
    asked = applied.plan.functions.items()
    unmet = {name: loops for name, each in asked if (loops := pipelining.unmet(each, applied.schedules.get(name, [])))}
    if not unmet:
        return applied
    rest = {name: each.with_hints(unmet.get(name, []), ii=None) for name, each in plan.functions.items()}
    applied = pipelined(tools, module, Plan({name: each for name, each in rest.items() if each}))
    for name, loops in unmet.items():
        asked_of, why = plan.functions[name].loops, "the pipeliner finds no such schedule"
        applied.declined.setdefault(name, []).extend(f"loop {n}: ii {asked_of[n].ii}: {why}" for n in loops)
    return applied


def attempt(tools: Tools, module: Module, plan: Plan, is_trial: bool = False) -> Applied:
    """A loop whose II cannot be met is left without pipelining. A trial always reads the schedules."""
    if not (plan or is_trial):
        return Applied(Plan(), {}, b"")
    is_read = module.target.is_scheduled or any(map(pipelining.is_asked, plan.functions.values()))
    with files.Scratch() as scratch:
        run = Resumed(tools, module, pipelining.options(module, scratch / "records") if is_read else ())
        done, declined, _ = run.apply(plan)
        records = decode(files.read(scratch / "records")) if is_read else ""
    content = run.object if done or is_trial else b""
    return Applied(done, declined, content, pipelining.achieved(records), pipelining.passed_over(records))
