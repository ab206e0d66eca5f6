"""What plans for a Hexagon function would cost: compile each on a copy, and estimate the emitted packets."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.hexagon.code import packets
from ccwrap.hexagon.code.estimate import Estimate, estimate
from ccwrap.program.module import NAME, Function, Module
from ccwrap.program.tools import Tools
from ccwrap.speed import pipelining, resumed
from ccwrap.speed.pipelining import Schedule

_HEADER = re.compile(rf"define (?:(?:internal|private|linkonce\w*|weak\w*|available_externally) )?([^@]*)@{NAME}")
_OWN = re.compile(r" comdat(?:\([^)]*\))?(?= )|,? !dbg !\d+|, !DIAssignID !\d+|\n +#dbg_.*")


class Outcome(NamedTuple):
    estimate: Estimate
    schedules: list[Schedule]
    is_met: bool  # all its hints were carried out

    def interval(self, plain: Outcome) -> int:
        """The II that the pipeliner found for the loop that was changed, or 0. A remainder loop's is the smaller."""
        found = Counter(self.schedules) - Counter(plain.schedules) or Counter(self.schedules)
        return max((each.ii for each in found), default=0)


def listings(tools: Tools, content: bytes) -> dict[str, str]:
    """Each function's part of an object's disassembly."""
    return packets.functions(tools.disassemble(content))


def _copy(function: Function, name: str) -> str:
    return "\n\n" + _HEADER.sub(lambda header: f"define {header[1]}@{name}", _OWN.sub("", function.text), count=1)


def try_out(
    tools: Tools,
    module: Module,
    wanted: Mapping[str, Sequence[FunctionPlan]],
    estimated: Callable[[Function, str | None], Estimate] = estimate,
) -> dict[str, list[Outcome]]:
    """One compile for all. Of the originals, only the names matter to it."""
    found: dict[str, list[Outcome]] = {name: [] for name in wanted}
    if not (pairs := [(name, plan) for name, plans in wanted.items() for plan in plans]):
        return found
    copies = {f"ccwrap.trial.{number}": pair for number, pair in enumerate(pairs)}
    has_labels = "blockaddress(" in module.text
    texts = {name: f.text if has_labels else f"{f.header}\n  unreachable\n}}" for name, f in module.functions.items()}
    texts[next(reversed(texts))] += "".join(_copy(module.functions[name], copy) for copy, (name, _) in copies.items())
    trial = module.edited(texts, [])
    applied = resumed.attempt(tools, trial, Plan({copy: plan for copy, (_, plan) in copies.items() if plan}), True)
    code = listings(tools, applied.object)
    for copy, (name, plan) in copies.items():
        schedules = applied.schedules.get(copy, [])
        done = applied.plan.functions.get(copy, FunctionPlan())
        is_met = done.loops == plan.loops and not pipelining.unmet(plan, schedules)
        found[name].append(Outcome(estimated(module.functions[name], code.get(copy)), schedules, is_met))
    return found
