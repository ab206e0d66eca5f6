"""One self-contained HTML page about a build."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from ccwrap.core import files
from ccwrap.core.errors import BYPASS_REASONS, UserError
from ccwrap.measure import peaks
from ccwrap.measure.roofline import Profile
from ccwrap.report import plots, ranking, text
from ccwrap.report.journal import Entry
from ccwrap.report.loops import Row
from ccwrap.report.timings import Timings

_CONTEXT, _LONGEST = 6, 400  # lines shown after the last loop's start, and at most for a function
_ON_THE_ROOFLINE = 12


@dataclass(frozen=True)
class Facts:
    title: str
    entries: Sequence[Entry]
    functions: Sequence[Row]  # as `ranking` gives them, some with their `details`
    timings: Timings
    failures: Sequence[str]


def _near(path: str) -> str:
    return path and text.near(path, Path.cwd())


def _excerpts(function: Row) -> list[Row]:
    """For each file that holds its loops: the lines around them, each with the loops that start there."""
    by_file: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for loop in text.merged([loop for loop in function["loops"] if loop["line"] and "plan" in loop]):
        by_file[loop["file"]][loop["line"]].append(loop)
    found = []
    for path, loops in by_file.items():
        try:
            lines = files.user_text(Path(path).read_bytes()).removesuffix("\n").split("\n")
        except OSError:
            continue
        starts = [*loops, *[function["line"]] * (path == function["defined_in"])]
        shown = sorted({n for start in starts for n in range(start, min(start + _CONTEXT, len(lines)) + 1)})[:_LONGEST]
        found.append({"file": _near(path), "lines": [(n, lines[n - 1], loops.get(n, [])) for n in shown]})
    return found


def _hot_loops(facts: Facts, functions: Sequence[Row]) -> list[Row]:
    """By tuning's profile, or else in their functions' order."""
    found = [
        loop | {"function": each, "share": facts.timings.heat.get((each["name"], each["hash"], loop["loop"]), 0)}
        for each in functions
        for loop in each["loops"]
        if loop["flops"] and loop["traffic"] and all(inner["inside"] != loop["loop"] for inner in each["loops"])
    ]
    distinct: dict[object, Row] = {}  # inlining and unswitching leave several copies of one loop
    for loop in found:
        place = loop["function"]["name"], loop["function"]["hash"], loop["file"], loop["line"] or -loop["loop"]
        if (first := distinct.setdefault(place, loop)) is not loop:
            first["share"] += loop["share"]
    return sorted(distinct.values(), key=lambda loop: -loop["share"])[:_ON_THE_ROOFLINE]


def _machine() -> Profile | None:
    try:
        return peaks.this_machine()
    except UserError:
        return None


def render(facts: Facts) -> bytes:
    functions: list[Row] = [
        each | {"gain": ranking.gain_of(each)[1], "excerpts": _excerpts(each)} for each in facts.functions
    ]
    detours, hot, timings = defaultdict(list), _hot_loops(facts, functions), facts.timings
    for entry in facts.entries:
        if entry.detour:
            detours[entry.detour].append(entry)
    compiles = sorted((entry for entry in facts.entries if entry.own), key=lambda entry: entry.own - entry.seconds)
    machine = _machine() if hot else None
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"near": _near, "plan": text.plan_of, "fate": text.fate_of}
    page = environment.from_string(Path(__file__).with_name("page.html").read_text()).render(
        facts=facts,
        timings=timings,
        functions=functions,
        has_counts=not timings.tool and any(each["share"] for each in functions),
        detours=detours,
        meanings=BYPASS_REASONS,
        compiles=compiles,
        hits=sum(bool(entry.counts.get("hits")) for entry in facts.entries),
        hot=hot,
        machine=machine,
        roofline=machine and plots.loops(machine, [each["flops"] / each["traffic"] for each in hot]),
        convergence=timings.trials and plots.convergence(timings.trials, "Speed-up over its baseline", "Trial"),
        shrinking=timings.shrinking and plots.convergence(timings.shrinking, "Bytes at first over bytes now", "Round"),
    )
    return page.encode(errors="replace")
