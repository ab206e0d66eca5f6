"""What ccwrap does with one command and why, as plain data."""

from __future__ import annotations

import json
import shlex
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from ccwrap.core import channel, exclusion, files
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.driver import account, finishing, linking, notice, sizing
from ccwrap.driver.bypass import bypass_for
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.conversation import Conversation
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.planner import Planner
from ccwrap.driver.sources import ListedSource
from ccwrap.driver.trials import carry_out
from ccwrap.driver.unit import Unit
from ccwrap.program import graph, reader, syntax, views
from ccwrap.program.module import Function, encode
from ccwrap.program.trees import Trees
from ccwrap.report import dot
from ccwrap.report.causes import against, short_name
from ccwrap.report.loops import Fates, Places, Row
from ccwrap.report.transcript import Transcript
from ccwrap.size import shrinking
from ccwrap.size.objects import Object
from ccwrap.speed.resumed import Resumed


def completed(row: Row, source: str, function: Function, places: Places) -> Row:
    """A row of a compile's account, with the function's place and loops, and the very causes of its reasons."""
    causes = places.causes(function)
    reasons = [causes.narrowed(each) for each in row["reasons"]]
    names = {"file": source, "name": function.name, "source_name": exclusion.demangled(function.name)}
    own = {
        "hash": function.hash,
        **places.row(function),
        "reasons": reasons,
        "cause": causes.chief(against(row | {"reasons": reasons})),
    }
    return names | {"share": None} | {key: value for key, value in row.items() if key != "has_loop"} | own


def with_fates(row: Row, function: Function, fates: Fates) -> Row:
    return row | {"loops": [own | fate for own, fate in zip(row["loops"], fates.of(function), strict=True)]}


def _whole(source: str, smallest: shrinking.Smallest) -> Row:
    recompiler, plan, pins = smallest.recompiler, smallest.plan, smallest.recompiler.pins
    reasons = [
        *smallest.notes,
        not recompiler.family and f"there are no plans for size on {recompiler.front.architecture}",
        pins.fixes_inlining and f"clang's inlining is kept: {pins.fixes_inlining}",
        smallest.compiles and smallest.object is recompiler.plain and "no candidate was smaller than clang's object",
    ]
    whole: Row = {"file": source, "hash": recompiler.inlined.hash, "steps": list(plan.file), "origin": smallest.origin}
    whole |= {
        "bytes": [recompiler.plain.size.fixed, smallest.object.size.fixed],
        "compiles": smallest.compiles,
        "trials": 0,
    }
    return whole | {"reasons": list(filter(None, reasons))}


def _after_trials(source: str, unit: Unit, talk: Conversation, made: Object) -> Row:
    done = talk.finishing
    assert done is not None
    own = done.bench.own
    reasons = [*talk.lock_notes, *["no trial has led to a smaller object than clang's"] * (made is own)]
    whole: Row = {
        "file": source,
        "hash": unit.module.hash,
        "steps": [] if made is own else done.file,
        "origin": "model",
    }
    return whole | {
        "bytes": [own.size.fixed, made.size.fixed],
        "compiles": 0,
        "trials": done.bench.trials,
        "reasons": reasons,
    }


def no_function(pattern: str, names: Collection[str]) -> UserError:
    known = {short_name(name) for name in names}
    told = unknown("function", pattern, known) if known else f"unknown function {pattern!r}; no function is defined"
    listed = told if len(told) < 300 else f"unknown function {pattern!r}; explain lists them without --function"
    return UserError(f"{listed} (an inlined one is a part of its callers)")


class Explanation:
    """`keep` is a folder for the input of each of `commands`, and `patterns` pick the functions to show.

    Without `in_depth`, LLVM is not asked what became of each loop, which saves two runs of its passes.
    """

    def __init__(
        self, program: str, arguments: list[str], keep: Path | None, patterns: Sequence[str], in_depth: bool
    ) -> None:
        self._patterns, self._in_depth = patterns, in_depth
        self.names: list[str] = []  # of all its functions, once `data` has run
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
        if not self.bypass:
            notice.build_plugin(toolchain)

    def _shows(self, name: str) -> bool:
        return not self._patterns or exclusion.excludes(self._patterns, name)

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
        shown = {name: each for name, each in decisions.items() if self._shows(name)}
        fates, rows = Fates(unit.tools, unit.module, places, shown, applied.plan) if self._in_depth else None, []
        if fates:
            fates.survey(unit.tools, unit.module)
        for told in account.rows(unit.module, shown, applied.plan, applied.declined):
            function = unit.module.functions[name := told["name"]]
            row = completed(told, source or self._command.output, function, places)
            row["intervals"] = sorted(each.ii for each in applied.schedules.get(name, []) if each.overlaps)
            if fates:
                row = with_fates(row, function, fates)
                is_whole = all(loop["carried_out"] is not False for loop in row["loops"])
                row["carried_out"] = is_whole and not applied.declined.get(name) if shown[name].plan else None
            rows.append(row)
        return rows

    @cached_property
    def _tried_in_link(self) -> list[tuple[Conversation, Object]]:
        with files.Scratch() as scratch:
            _, talks = linking.link(self._context, Command(self._command.redirected(scratch / "linked")))
        tried = [(talk, done) for talk in talks if (done := talk.finishing) is not None]
        stands = bool(tried) and finishing.settle_link(talks)
        return [(talk, done.made if stands and done.made else done.bench.own) for talk, done in tried]

    def _tried(self, source: str, unit: Unit) -> tuple[Conversation, Object] | None:
        """The module's trials for size inside its compile or link, and the object that stands, if it gets any."""
        functions = unit.module.functions
        if self._command.lto:
            tried = self._tried_in_link if any(each.has("optsize") for each in functions.values()) else []
            shared = [len(functions.keys() & {row["name"] for row in json.loads(talk.account)}) for talk, _ in tried]
            return tried[shared.index(max(shared))] if any(shared) else None
        if not self._context.for_size:
            return None
        talk, job = Conversation(self._context, source), unit.tools.job

        def converse(line: channel.Line) -> float | None:
            line.event()
            line.tell(channel.GO)
            return talk.after_inlining(line, line.event()[0], job)

        with files.Scratch() as scratch:
            listed = ListedSource(job, scratch / "object", scratch.path)
            if listed.compile(listed.output, self._context.plugin.path(), converse).status or talk.finishing is None:
                return None
            content = files.read(listed.output)
        return talk, Object(content) if finishing.settle(talk, content) else talk.finishing.bench.own

    def _of(self, source: str, unit: Unit) -> tuple[list[Row], list[Row]]:
        """Its functions, and under the size objective the file as a whole."""
        self.names += unit.module.functions
        if self._patterns and not any(map(self._shows, unit.module.functions)):
            return [], []
        tools, inlined = Transcript(unit.tools, self._keep), encode(unit.module.text)
        places = Places(None if self._command.lto else unit.tools, unit.profile)
        given, smallest = (self._context, source, tools, unit.front_end, inlined, unit.plain), None
        if (tried := self._tried(source, unit)) and tried[0].inlined:
            smallest = sizing.further(*given, tried[1].content)
        elif not tried and self._context.for_size and not self._command.lto:
            smallest = sizing.shrink(*given)
        if tried and not smallest:
            own = unit.module.functions
            told = (row for row in json.loads(tried[0].account) if row["name"] in own and self._shows(row["name"]))
            whole = _after_trials(source or self._command.output, unit, *tried)
            return [completed(row, whole["file"], own[row["name"]], places) for row in told], [whole]
        if smallest:
            told = (row for row in sizing.account(smallest) if self._shows(row["name"]))
            rows = [completed(row, source, unit.module.functions[row["name"]], places) for row in told]
        else:
            rows = self._planned(source, unit, tools, places)
        self.commands += tools.commands
        return rows, [_whole(source, smallest)] if smallest else []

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
            raise no_function(name, known)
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
