"""What ccwrap does with one command and why, as plain data."""

from __future__ import annotations

import shlex
from pathlib import Path

from ccwrap.core import exclusion
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.plan import FunctionPlan
from ccwrap.core.spelling import unknown
from ccwrap.driver import sizing
from ccwrap.driver.bypass import bypass_for
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.planner import Planner
from ccwrap.driver.trials import carry_out
from ccwrap.driver.unit import Unit
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.program import graph, reader, syntax, views
from ccwrap.program.module import Function, encode
from ccwrap.program.trees import Trees
from ccwrap.report import dot
from ccwrap.report.loops import Fates, Places, Row
from ccwrap.report.transcript import Transcript
from ccwrap.size import shrinking
from ccwrap.speed.resumed import Resumed


def _row(source: str, function: Function, places: Places, **rest: object) -> Row:
    names = {"file": source, "name": function.name, "source_name": exclusion.demangled(function.name)}
    return {**names, "hash": function.hash, **places.row(function), **rest}


def _sized(source: str, places: Places, smallest: shrinking.Smallest) -> tuple[list[Row], list[Row]]:
    recompiler, plan = smallest.recompiler, smallest.plan
    pins, rows = recompiler.pins, []
    for name in recompiler.units:
        own = plan.functions.get(name)
        kept = name in pins.pinned and f"only its code generation is steered: {pins.pinned[name]}"
        rows.append(
            _row(
                source,
                recompiler.inlined.functions[name],
                places,
                plan={"steps": list(own)} if own else {},
                origin=smallest.origin,
            )
            | {"predicted_speedup": None, "reasons": list(filter(None, [pins.frozen.get(name) or kept]))}
            | {"bytes": [recompiler.plain.functions[name], smallest.object.functions.get(name, 0)]}
        )
    reasons = [
        *smallest.notes,
        not recompiler.family and f"there are no plans for size on {recompiler.front.architecture}",
        pins.fixes_inlining and f"clang's inlining is kept: {pins.fixes_inlining}",
        smallest.compiles and smallest.object is recompiler.plain and "no candidate was smaller than clang's object",
    ]
    whole: Row = {"file": source, "hash": recompiler.inlined.hash, "steps": list(plan.file), "origin": smallest.origin}
    whole |= {"bytes": [recompiler.plain.size.fixed, smallest.object.size.fixed], "compiles": smallest.compiles}
    return rows, [whole | {"reasons": list(filter(None, reasons))}]


class Explanation:
    """`keep` is a folder for the input of each of `commands`."""

    def __init__(self, program: str, arguments: list[str], keep: Path | None = None) -> None:
        invocation = Invocation(program, arguments)
        self._command = command = Command(invocation.arguments)
        settings = Settings(command.source)
        if not invocation.enabled(settings):
            raise UserError(f"ccwrap is turned off by {settings.given['enable'][1]}")
        for source in command.sources:
            if source != "-" and not Path(source).exists():
                raise UserError(f"{source}: no such file")
        toolchain, settings.server = invocation.find(settings), False
        self._context, self._keep = Context(settings, toolchain, command.for_size, command.flags), keep
        self.bypass = bypass_for(command, settings, toolchain)
        self.commands = [shlex.join([toolchain.clang, *command.arguments])]

    def _profile(self, source: str) -> bytes:
        return self._context.profile(self._context.request(source), source)

    def _unit(self, source: str) -> Unit:
        flags = [*self._command.flags, "-Qunused-arguments", "-x", self._command.sources[source]]
        try:
            unit = Unit(
                self._context.toolchain, Path(source), flags, self._context.settings.timeout, self._profile(source)
            )
        except RuntimeError as error:
            raise UserError(f"clang cannot compile this:\n{str(error).partition(chr(10))[2].rstrip()}") from None
        return unit

    def _units(self) -> list[tuple[str, Unit]]:
        """By source. Under LTO they are the linker's modules, whose sources may not be known."""
        if not self._command.lto:
            return [(source, self._unit(source)) for source in self._command.sources]
        return Unit.of_link(self._context.toolchain, self._command, self._context.settings.timeout, self._profile)

    def _trees(self, unit: Unit) -> Trees:
        return Trees(self._context.toolchain, unit.tools.job, self._context.settings.timeout)

    def _planned(self, source: str, unit: Unit, tools: Transcript, places: Places) -> list[Row]:
        settings, request = self._context.settings, self._context.request(source, bool(self._command.lto))
        trees = self._trees(unit) if settings.ast and not request.is_link else None
        planner = Planner(settings.dir, settings.models)
        hoped = planner.decide(request, Resumed(tools, unit.module), trees)
        decisions, applied = carry_out(tools, unit.module, hoped, unit.plain)
        fates, rows = Fates(unit.tools, unit.module, places, decisions, applied.plan), []
        for name, decision in decisions.items():
            row = _row(
                source or self._command.output,
                function := unit.module.functions[name],
                places,
                plan=applied.plan.functions.get(name, FunctionPlan()).to_data(),
                origin=decision.origin,
                predicted_speedup=None if applied.declined.get(name) else decision.gain,
                reasons=[*filter(None, [decision.reason]), *applied.declined.get(name, [])],
                estimated=isinstance(decision, OnTrial),
                intervals=sorted(each.ii for each in applied.schedules.get(name, []) if each.overlaps),
            )
            row["loops"] = [own | fate for own, fate in zip(row["loops"], fates.of(function), strict=True)]
            is_whole = not applied.declined.get(name) and all(loop["carried_out"] is not False for loop in row["loops"])
            rows.append(row | {"carried_out": is_whole if decision.plan else None})
        return rows

    def _of(self, source: str, unit: Unit) -> tuple[list[Row], list[Row]]:
        """Its functions, and under the size objective the file as a whole."""
        tools, inlined = Transcript(unit.tools, self._keep), encode(unit.module.text)
        places = Places(None if self._command.lto else unit.tools, unit.profile)
        is_sized = self._context.for_size and not self._command.lto
        smallest = is_sized and sizing.shrink(self._context, source, tools, unit.front_end, inlined, unit.plain)
        found = _sized(source, places, smallest) if smallest else (self._planned(source, unit, tools, places), [])
        self.commands += tools.commands
        return found

    def data(self) -> Row:
        explained = [] if self.bypass else [self._of(*each) for each in self._units()]
        functions, wholes = ([row for each in explained for row in each[part]] for part in (0, 1))
        return {"bypass": self.bypass and self.bypass.reason, "functions": functions, "files": wholes}

    def graph(self, name: str, kind: str) -> str:
        """`kind` is "ir" or "ast"."""
        if self.bypass:
            raise UserError(f"the command goes to clang untouched ({self.bypass}), so no graph is read")
        units = [unit for _, unit in self._units()]
        known = {own: unit for unit in units for own in unit.module.functions}
        if not (fitting := [name] if name in known else [n for n in known if exclusion.excludes([name], n)]):
            raise UserError(f"{unknown('function', name, known)}; an inlined one is a part of its callers")
        found, *others = fitting
        if others:
            listed = "".join(f"\n    {each}, which is {exclusion.demangled(each)}" for each in fitting)
            raise UserError(f"{name} names several functions; give one of these:{listed}")
        if not (function := known[found].module.functions[found]).flow.loops:
            raise UserError(f"{name} has no loop, and a graph holds only loops")
        tree = self._trees(known[found])(function) if kind == "ast" else None
        if kind not in (graphs := views.of(function, reader.read(function), tree).graphs):
            raise UserError(f"the loops of {name} cannot be traced to its source")
        return dot.text(found, graphs[kind], syntax.RELATIONS if tree else graph.RELATIONS)
