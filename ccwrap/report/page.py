"""One self-contained HTML page about a build."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from ccwrap.core import files
from ccwrap.core.errors import BYPASS_REASONS
from ccwrap.core.plan import FunctionPlan
from ccwrap.measure.roofline import Profile
from ccwrap.report import plots
from ccwrap.report.journal import Entry

Row = dict[str, Any]
_CONTEXT, _LONGEST = 6, 400  # lines shown after the last loop's start, and at most for a function
_ON_THE_ROOFLINE = 12


@dataclass
class Facts:
    title: str
    entries: Sequence[Entry]
    functions: list[Row] = field(default_factory=list)  # as explain gives them, with absolute paths
    failures: list[str] = field(default_factory=list)
    profile: Profile | None = None
    trials: Sequence[float] = ()  # the gain in each of the last tuning's
    shrinking: Sequence[float] = ()  # after each round of tuning for size, the first's bytes over its own
    heat: Mapping[tuple[str, str, int], float] = field(default_factory=dict)  # from tuning, by name, hash and loop


def _near(path: str) -> str:
    return path if (near := os.path.relpath(path)).startswith("../../") else near


def _plan(function: Row) -> str:
    if "bytes" in function:
        return " ".join(function["plan"].get("steps", [])) or "no steps"
    return str(FunctionPlan.from_data(function["plan"]))


def _gain(function: Row) -> tuple[float, str]:
    """To sort by, and in words."""
    if "bytes" in function:
        before, after = function["bytes"]
        return (1 + (before - after) / 1e9, f"{before - after} bytes") if before != after else (0, "")
    if gain := function["predicted_speedup"]:
        return gain, f"{gain:.2f}\N{MULTIPLICATION SIGN} {'estimated' if function['estimated'] else 'predicted'}"
    return (1, f"from the {function['origin']}") if function["plan"] else (0, "")


def _excerpts(function: Row) -> list[Row]:
    """For each file that holds its loops: the lines around them, each with the loops that start there."""
    by_file: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for loop in (loop for loop in function["loops"] if loop["line"] and "plan" in loop):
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
    """By tuning's profile, or else by their functions' gains."""
    found = [
        loop | {"function": each, "share": facts.heat.get((each["name"], each["hash"], loop["loop"]), 0)}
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


def render(facts: Facts) -> bytes:
    distinct = {(each["defined_in"] or each["file"], each["name"], each["hash"]): each for each in facts.functions}
    shown = (each for each in distinct.values() if each["loops"] or each["plan"])
    functions: list[Row] = [
        each | {"gain": _gain(each), "told": _plan(each), "excerpts": _excerpts(each)} for each in shown
    ]
    functions.sort(key=lambda each: (-each["gain"][0], each["file"], each["line"] or 0))
    detours, hot = defaultdict(list), _hot_loops(facts, functions)
    for entry in facts.entries:
        if entry.detour:
            detours[entry.detour].append(entry)
    compiles = sorted((entry for entry in facts.entries if entry.own), key=lambda entry: entry.own - entry.seconds)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["near"] = _near
    text = environment.from_string(Path(__file__).with_name("page.html").read_text()).render(
        facts=facts,
        functions=functions,
        total=len(distinct),
        detours=detours,
        meanings=BYPASS_REASONS,
        compiles=compiles,
        hot=hot,
        roofline=facts.profile
        and hot
        and plots.loops(facts.profile, [each["flops"] / each["traffic"] for each in hot]),
        convergence=facts.trials and plots.convergence(facts.trials, "Speed-up over its baseline", "Trial"),
        shrinking=facts.shrinking and plots.convergence(facts.shrinking, "Bytes at first over bytes now", "Round"),
    )
    return text.encode(errors="replace")
