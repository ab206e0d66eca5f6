"""What a record lacks: the lines of a function's loops, and what LLVM made of each. No plan is chosen again."""

from __future__ import annotations

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from ccwrap.core import files, memo
from ccwrap.core.config import Settings
from ccwrap.core.errors import Detour, UserError
from ccwrap.core.job import Job
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.core.progress import counted
from ccwrap.driver import linking, notice, records
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.invocation import Invocation
from ccwrap.predict.decision import Decision
from ccwrap.program.tools import Tools
from ccwrap.report.explanation import completed, with_fates
from ccwrap.report.journal import Entry
from ccwrap.report.loops import Fates, Places, Row

_TOLD = ("name", "hash", "plan", "origin", "reasons", "bytes")
_PATIENCE = 20  # times as long as the compile took


def _looked_at(context: Context, tools: Tools, source: str, rows: Sequence[Row]) -> dict[str, Row]:
    """A function whose code is no longer what was planned is left out."""
    notice.build_plugin(context.toolchain)
    places = Places(tools, context.profile(context.request(source), source))
    if not (functions := places.module.functions):
        raise UserError("it cannot be compiled with line tables")
    known = [row for row in rows if row["name"] in functions and row["hash"] in ("", functions[row["name"]].hash)]
    decisions = {
        row["name"]: Decision(FunctionPlan.from_data(row["plan"]), row["origin"], reason="; ".join(row["reasons"]))
        for row in known
        if "bytes" not in row
    }
    done = Plan({name: each.plan for name, each in decisions.items() if each.plan})
    fates = Fates(tools, places.module, places, decisions, done)
    found = {row["name"]: completed(row, source, functions[row["name"]], places) for row in known}
    return {name: with_fates(row, functions[name], fates) if name in decisions else row for name, row in found.items()}


def _of_source(entry: Entry, source: str, rows: Sequence[Row]) -> dict[str, Row] | str:
    """By name, or why there are none. They are cached for as long as the record stays the same."""
    try:
        with contextlib.chdir(entry.folder):
            command, settings = Command(entry.arguments), Settings(source)
            toolchain = Invocation("ccwrap", [entry.compiler]).find(settings)
            context = Context(settings, toolchain, command.for_size, command.flags)
            asked = source, json.dumps(rows), str(entry.seconds), records.name_of(command), records.stamp_of(command)
            code = memo.contents(settings.dir, sorted(map(str, Path(__file__).parent.glob("*.py"))))
            if kept := context.store.get(key := files.digest("details", context.installation, code, *asked)):
                return dict(json.loads(kept))
            own = "-Qunused-arguments", "-c", "-x", command.sources[source], source, "-o", os.devnull
            if not (steps := linking.steps([toolchain.clang, *command.flags, *own])):
                raise UserError("clang no longer takes its command")
            tools = Tools(toolchain, Job(steps[0]), settings.timeout + _PATIENCE * entry.seconds)
            context.store.put(key, json.dumps(found := _looked_at(context, tools, source, rows)).encode())
            return found
    except (UserError, Detour, OSError) as error:
        return f"{entry.path(source)}: its source is not shown: {error}"


def add(rows: Sequence[Row]) -> list[str]:
    """To these rows of `ranking`, in place. Returns the failures. A module of an LTO link has no lines."""
    groups: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["entry"] and row["source"] in row["entry"].sources and "uncached.link" not in row["entry"].counts:
            groups[id(row["entry"]), row["source"]].append(row)
    failures = []
    # Each needs a process, since it works in its compile's folder.
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), len(groups) or 1), get_context("fork")) as pool:
        asked = [
            (
                own,
                pool.submit(
                    _of_source, own[0]["entry"], own[0]["source"], [{k: r[k] for k in _TOLD if k in r} for r in own]
                ),
            )
            for own in groups.values()
        ]
        for own, future in counted(asked, "reading the loops", "file"):
            if isinstance(found := future.result(), str):
                failures.append(found)
                continue
            for row in own:
                row |= {key: value for key, value in found.get(row["name"], {}).items() if key not in ("file", "share")}
    return failures
