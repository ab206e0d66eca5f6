"""An explanation as text: one line for each function, or with its loops as well."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ccwrap.core.plan import FunctionPlan
from ccwrap.report import causes
from ccwrap.report.loops import Row

_FATES = {True: "carried out", False: "not carried out in full", None: "asked of LLVM"}
_MOST_PARTS = 3  # loops or steps of a plan that its one line names
_LONGEST_NAME = 100


def near(path: str, start: Path) -> str:
    return os.path.realpath(path) if (found := os.path.relpath(path, start)).startswith("../../") else found


def plan_of(function: Row, in_full: bool = True) -> str:
    if "bytes" in function:
        steps = function["plan"].get("steps", [])
        return (" ".join(steps) or "no steps") if in_full or len(steps) <= _MOST_PARTS else f"{len(steps)} steps"
    plan = FunctionPlan.from_data(function["plan"])
    if in_full or not plan:
        return str(plan)
    is_long = (count := len(plan.jams) + len(plan.loops)) > _MOST_PARTS
    rest = replace(plan, jams={}, loops={}, passes=()) if is_long else replace(plan, passes=())
    parts = is_long and f"plans for {count} loops", rest, plan.passes and f"a sequence of {len(plan.passes)} passes"
    return "; ".join(map(str, filter(None, parts)))


def _tree(loops: Sequence[Row], parent: int | None = None) -> str:
    """Loop numbers, with each loop's inner loops in brackets after it."""
    numbers = (loop["loop"] for loop in loops if loop["inside"] == parent)
    return " ".join(f"{n}[{inner}]" if (inner := _tree(loops, n)) else str(n) for n in numbers)


def fate_of(loop: Row) -> str:
    if loop["plan"]:
        return f"{loop['plan']} ({_FATES[loop['carried_out']]})"
    return "left to LLVM" if loop["planned_with"] is None else f"planned with loop {loop['planned_with']}"


def merged(loops: Sequence[Row]) -> list[Row]:
    """Inlining and unswitching leave copies of a loop. Those with one fate become one row, with their `numbers`."""
    copies = defaultdict(list)
    for loop in loops:
        copies[loop["file"], loop["line"] or -loop["loop"], fate_of(loop)].append(loop)
    return [
        own[0]
        | {
            key: list(dict.fromkeys(line for each in own for line in each[key]))
            for key in ("llvm", "reasons", "advice")
        }
        | {"numbers": f"loop{'s' * (len(own) > 1)} {', '.join(str(each['loop']) for each in own)}"}
        for own in copies.values()
    ]


class Text:
    """Paths are shown from `start`. With `shows_all`, a function that has no loop gets its line too."""

    def __init__(self, start: Path, is_verbose: bool, shows_all: bool) -> None:
        self._start, self._is_verbose, self._shows_all = start, is_verbose, shows_all
        self._said: set[tuple[str, str]] = set()  # of each place, since an inlined loop stands in several functions
        self._advice: dict[str, dict[str, None]] = defaultdict(dict)  # the places where each would help

    def _place(self, file: str, line: int | None) -> str:
        return f"{near(file, self._start)}:{line}" if line else near(file, self._start)

    def _line(self, function: Row) -> str:
        name, gain = function["source_name"], function["predicted_speedup"]
        name = name if self._is_verbose or len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
        title = f"{self._place(function['defined_in'] or function['file'], function['line'])}: {name}: "
        told, cause = plan_of(function, self._is_verbose), "" if self._is_verbose else function["cause"]
        if "bytes" in function:
            return f"{title}{function['bytes'][0]} to {function['bytes'][1]} bytes: {told}{cause and f'; {cause}'}"
        if not function["plan"]:
            return f"{title}no plan{function['cause'] and ': '}{function['cause']}"
        predicted = f", {'estimated' if function['estimated'] else 'predicted'} {gain:.2f}x" if gain else ""
        return f"{title}{told} (from the {function['origin']}{predicted}){cause and f'; but {cause}'}"

    def _loop_lines(self, loop: Row, told: str) -> Iterator[str]:
        """`told` has been said of the whole function."""
        place = self._place(loop["file"], loop["line"]) if loop["line"] else ""
        yield f"{loop['numbers']}{place and f' at {place}'}: {fate_of(loop)}"
        if loop["plan"] or loop["planned_with"] is None:
            for line in *(f"LLVM: {each}" for each in loop["llvm"]), *loop["reasons"]:
                if line not in told and not (place and (place, line) in self._said):
                    self._said.add((place, line))
                    yield f"    {line}"
            for line in loop["advice"]:
                self._advice[line][place] = None

    def _details(self, function: Row) -> Iterator[str]:
        """The name and hash are what a lock file's entry needs."""
        name = f"name {function['name']}, " * (function["name"] != function["source_name"])
        yield f"{name}hash {function['hash']}" + f", loops {_tree(function['loops']) or 'none'}" * (
            "bytes" not in function
        )
        if function.get("intervals"):
            yield f"pipelined, with remainders and copies, at II {', '.join(map(str, function['intervals']))}"
        told = "" if function["plan"] or "bytes" in function else causes.chief(function["reasons"])
        yield from (each for each in causes.against(function) if each != told)
        for loop in merged(function["loops"]) if "bytes" not in function else ():
            yield from self._loop_lines(loop, "\n".join(causes.against(function)))

    def _file(self, whole: Row) -> Iterator[str]:
        origin = f" (from the {whole['origin']})" if whole["origin"] else ""
        sizes = f"{whole['bytes'][0]} bytes under clang, and {whole['bytes'][1]} now"
        yield f"{self._place(whole['file'], None)}: {sizes}{origin}"
        if self._is_verbose:
            yield f"    hash {whole['hash']}, steps for the file: {' '.join(whole['steps']) or 'none'}"
        yield from (f"    {each}" for each in whole["reasons"])

    def lines(self, data: Row) -> Iterator[str]:
        """With a profile, each function's line starts with its share of the run, and the hottest come first."""
        for whole in data["files"]:
            yield from self._file(whole)
        functions = data["functions"]
        shown = [each for each in functions if self._shows_all or each["loops"] or each["origin"] or "bytes" in each]
        shown += [each for each in functions if (each["share"] or 0) >= 0.01 and each not in shown]
        has_profile = any(each["share"] is not None for each in functions)
        for function in sorted(shown, key=lambda each: -(each["share"] or 0)):
            share = "     " if function["share"] is None else f"{function['share']:4.0%} "
            yield share * has_profile + self._line(function)
            yield from (f"    {line}" for line in (self._details(function) if self._is_verbose else ()))
        if quiet := len(functions) - len(shown):
            yield f"functions without a loop: {quiet}"
        elif not functions:
            yield "no function is defined"
        for advice, places in self._advice.items():
            yield f"to help: {advice}"
            lines = defaultdict(list)
            for file, _, line in (place.rpartition(":") for place in places if place):
                lines[file].append(int(line))
            yield from (f"    {file}:{', '.join(map(str, sorted(own)))}" for file, own in lines.items())
        self._advice.clear()
