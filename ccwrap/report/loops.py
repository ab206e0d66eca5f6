"""For each loop: where it stands, its part of the plan, what LLVM made of it, and what would help."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ccwrap.core.errors import Fallback
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.predict.decision import NO_GAIN, Decision
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function, Module
from ccwrap.program.syntax import located, sites
from ccwrap.program.syntax.sites import Site
from ccwrap.program.tools import Tools
from ccwrap.report import advice, remarks
from ccwrap.report.causes import IRREGULAR, Causes, chief, parts
from ccwrap.speed import legality, screen
from ccwrap.speed.orders import Survey
from ccwrap.speed.resumed import Resumed

Row = dict[str, Any]
_ACCESS = re.compile(r"^  (?:%\S+ = load|store) (?:volatile |atomic )*(?:<(\d+) x )?(i\d+|float|double|ptr)", re.M)
_ARITHMETIC = re.compile(r"= f(?:add|sub|mul|div) |@llvm\.(fmuladd|fma)\.")
_BYTES = {"float": 4, "double": 8, "ptr": 8}


def _part(function: Function, plan: FunctionPlan, loop: Loop) -> list[str]:
    """What the plan says of this very loop."""
    is_tiled = plan.tiling and loop in function.flow.nests(plan.nests)
    return [
        str(each)
        for each in (is_tiled and plan.tiling, plan.jams.get(loop.number), plan.loops.get(loop.number))
        if each
    ]


def _work(function: Function, loop: Loop) -> Row:
    """Of one trip, without the loops inside it."""
    text = "\n".join(function.flow.blocks[block] for block in loop.blocks if function.flow.loop_of[block] is loop)
    sizes = (int(lanes or 1) * (_BYTES.get(kind) or int(kind[1:]) // 8) for lanes, kind in _ACCESS.findall(text))
    return {"flops": sum(1 + bool(fused) for fused in _ARITHMETIC.findall(text)), "traffic": sum(sizes)}


class Places:
    """Empty where the source cannot be compiled with line tables, or they change a function's code."""

    def __init__(self, tools: Tools | None, profile: bytes = b"") -> None:
        self.module, self._options = Module(""), tools.job.options if tools else []
        with contextlib.suppress(Fallback):
            self.module = located(tools.toolchain, tools.job, tools.timeout, profile=profile) if tools else self.module

    def knows(self, function: Function) -> bool:
        return (twin := self.module.functions.get(function.name)) is not None and twin.hash == function.hash

    def loops(self, function: Function) -> list[Site | None]:
        return (
            sites.loop_sites(self.module, function.name) if self.knows(function) else [None] * len(function.flow.loops)
        )

    def causes(self, function: Function) -> Causes:
        is_known = self.knows(function)
        return Causes(self.module.functions[function.name] if is_known else function, is_known, self._options)

    def row(self, function: Function) -> Row:
        site = sites.function_site(self.module, function.name)
        loops = [
            {"loop": loop.number, "inside": loop.parent and loop.parent.number}
            | {"file": own and own.file, "line": own and own.line, **_work(function, loop)}
            for loop, own in zip(function.flow.loops, self.loops(function), strict=True)
        ]
        return {"defined_in": site and site.file, "line": site and site.line, "loops": loops}


class Fates:
    """`decisions` are as they were settled, for the functions to be shown. `done` is what was carried out."""

    def __init__(
        self, tools: Tools, module: Module, places: Places, decisions: Mapping[str, Decision], done: Plan
    ) -> None:
        self._places, self._decisions, self._done = places, decisions, done
        looped = [module.functions[name] for name in decisions if module.functions[name].flow.loops]
        self._remarks: list[remarks.Remark] | None = None
        self._surveys: dict[str, Survey] = {}
        shown = {name: plan for name, plan in done.functions.items() if name in decisions or plan.pad}
        known = Plan({name: plan for name, plan in shown.items() if places.knows(module.functions[name])})
        with contextlib.suppress(Fallback):
            self._remarks = remarks.of(tools, places.module, known) if looped and places.module.functions else None

    def survey(self, tools: Tools, module: Module) -> None:
        """Ask the plugin what keeps each loop from being jammed, which takes another run of clang's passes."""
        open_ones = (each for name in self._decisions if not legality.function_refusal(each := module.functions[name]))
        asked = {each.name: [(loop.number, not loop.children) for loop in each.flow.loops] for each in open_ones}
        with contextlib.suppress(Fallback):
            self._surveys = Resumed(tools, module).survey(asked)

    def _said(self, function: Function, loop: Loop, site: Site | None) -> list[remarks.Remark]:
        if not site or loop.children:
            return []
        twin = self._places.module.functions[function.name]
        places = sites.places_of(self._places.module, "\n".join(twin.flow.blocks[block] for block in loop.blocks))
        return remarks.about(self._remarks or [], function.name, site, places)

    def _obstacles(self, function: Function, loop: Loop, said: list[remarks.Remark]) -> list[str]:
        survey = self._surveys.get(function.name, Survey())
        if loop.number in survey.kept or loop.number in function.directed_loops:
            return [survey.kept.get(loop.number, legality.DIRECTED)]
        decision, own = self._decisions[function.name], f"loop {loop.number}: jam "
        told = (part.split(": ", 2)[2] for part in parts([decision.reason]) if part.startswith(own))
        refusal = survey.jams.get((loop.number, not loop.children)) if survey.jams else next(told, "")
        found = [f"it cannot be jammed: {refusal.partition('; ')[0]}"] if refusal else []
        if any("vectorized loop" in each.text for each in said):
            return []
        found += [f"LLVM: {each.text}" for each in said if not each.is_done and "not vectorized: " in each.text]
        if found or decision.origin == "lock":
            return list(dict.fromkeys(found)) or ["the lock file's entry gives it no plan"]
        if not screen.is_computation(function, loop):
            return [IRREGULAR]
        return [NO_GAIN if decision.plan else chief([decision.reason]) or NO_GAIN]

    def of(self, function: Function) -> list[Row]:
        asked, done = self._decisions[function.name].plan, self._done.functions.get(function.name, FunctionPlan())
        rows, causes = [], self._places.causes(function)
        for loop, site in zip(function.flow.loops, self._places.loops(function), strict=True):
            said, own, kept = (
                self._said(function, loop, site),
                _part(function, asked, loop),
                _part(function, done, loop),
            )
            around = next((each.number for each in loop.nest[1:] if _part(function, done, each)), None)
            hint, is_heard = done.loops.get(loop.number), site and self._remarks is not None
            unmet = remarks.unmet(hint, said) if hint and is_heard else []
            is_unknown = hint and not is_heard and replace(hint, ii=None, separate=False).to_data()
            reasons = [f"LLVM did not follow {' and '.join(unmet)}"] * bool(unmet)
            holds_plan = any(loop in inner.nest and _part(function, done, inner) for inner in function.flow.loops)
            if unmet or not (holds_plan or around is not None):
                reasons += [causes.narrowed(each, loop.number) for each in self._obstacles(function, loop, said)]
            row: Row = {"plan": "; ".join(own), "planned_with": around}
            row["carried_out"] = None if not own or is_unknown else own == kept and not unmet
            row["llvm"] = list(dict.fromkeys(each.text for each in said if each.is_done))
            text = "\n".join(function.flow.blocks[block] for block in loop.blocks)
            rows.append(row | {"reasons": reasons, "advice": advice.for_obstacles(reasons, text, asked.reassociate)})
        return rows
