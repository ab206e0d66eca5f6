"""Ask the planner for recipes that steer the whole compile of a file for size, and compile it again under them."""

from __future__ import annotations

import json
from typing import Any

from ccwrap.core import steps
from ccwrap.core.plan import SizePlan
from ccwrap.driver import client
from ccwrap.driver.context import Context
from ccwrap.driver.conversation import MOST_INSIDE
from ccwrap.program.module import Module, decode
from ccwrap.program.tools import Tools
from ccwrap.size.objects import Object, is_readable
from ccwrap.size.recompiler import Recompiler
from ccwrap.size.shrinking import Smallest, by_answer


def shrink(context: Context, source: str, tools: Tools, front: bytes, inlined: bytes, plain: bytes) -> Smallest | None:
    """None when the object's bytes cannot be counted, or the lock file has entries for its functions instead."""
    if not (front and inlined and is_readable(plain)):
        return None
    recompiler = Recompiler(tools, Module(decode(front)), Module(decode(inlined)), Object(plain))
    request = context.request(source)
    # Under -Os and -Oz only the lock file asks for this. Other files have had their trials inside the compile.
    request.level, request.measured = recompiler.level, {} if recompiler.level in ("s", "z") else recompiler.measured
    answer = json.loads(client.ask(context.settings, context.installation, request, inlined, tools.timeout))
    return None if answer["origin"] == "functions" else by_answer(recompiler, answer, context.settings.candidates)


def further(
    context: Context, source: str, tools: Tools, front: bytes, inlined: bytes, plain: bytes, best: bytes
) -> Smallest | None:
    """What a high `candidates` adds to a file's trials, if that beats their `best`: recipes for its whole compile."""
    count, request = context.settings.candidates - MOST_INSIDE, context.request(source)
    if count <= 0:
        return None
    recompiler = Recompiler(tools, Module(decode(front)), Module(decode(inlined)), Object(plain))
    request.level, request.measured = recompiler.level, recompiler.measured
    answer = json.loads(client.ask(context.settings, context.installation, request, inlined, tools.timeout))
    smallest = by_answer(recompiler, answer, count)
    if smallest.object is not recompiler.plain:
        smallest.attempt(SizePlan(smallest.plan.functions, (*smallest.plan.file, steps.TRIALS)))
    return smallest if smallest.object.size.beats(Object(best).size) else None


def account(smallest: Smallest) -> list[dict[str, Any]]:
    """As `driver.account` gives it for speed."""
    recompiler, pins, rows = smallest.recompiler, smallest.recompiler.pins, []
    for name in recompiler.units:
        own = smallest.plan.functions.get(name)
        kept = name in pins.pinned and f"only its code generation is steered: {pins.pinned[name]}"
        rows.append(
            {"name": name, "plan": {"steps": list(own)} if own else {}, "origin": smallest.origin}
            | {"predicted_speedup": None, "reasons": list(filter(None, [pins.frozen.get(name) or kept]))}
            | {"bytes": [recompiler.plain.functions[name], smallest.object.functions.get(name, 0)]}
        )
    return rows
