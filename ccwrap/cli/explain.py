"""Show each function's plan, or why it has none. Nothing is written but the plan cache.

example: ccwrap explain -- -O3 -c filter.c
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from ccwrap.config import Settings
from ccwrap.driver.bypass import bypass_for
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.unit import Unit
from ccwrap.errors import BYPASS_REASONS, UserError
from ccwrap.plan import FunctionPlan, Plan
from ccwrap.predict.decision import settle
from ccwrap.predict.planner import Planner
from ccwrap.predict.trees import Trees
from ccwrap.transform.apply import apply


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.add_argument("arguments", nargs="+", metavar="-- ARGS", help="the compiler's arguments")


def _functions(context: Context, command: Command, source: str) -> list[dict[str, Any]]:
    settings = context.settings
    flags = [*command.flags, "-Qunused-arguments", "-x", command.sources[source]]
    unit = Unit(context.toolchain, Path(source), flags, settings.timeout)
    unit.tools.with_plugin = settings.plugin
    trees = Trees(context.toolchain, unit.tools.job, settings.timeout) if settings.ast else None
    hoped = Planner(settings.dir, settings.models).decide(context.request(source), unit.module, trees)
    decisions = settle(unit.tools, unit.module, hoped)
    applied = apply(unit.tools, unit.module, Plan({name: d.plan for name, d in decisions.items() if d.plan}))
    return [
        {
            "file": source,
            "name": name,
            "hash": unit.module.functions[name].hash,
            "loops": [
                {"loop": loop.number, "inside": loop.parent and loop.parent.number}
                for loop in unit.module.functions[name].flow.loops
            ],
            "plan": applied.plan.functions.get(name, FunctionPlan()).to_data(),
            "origin": decision.origin,
            "predicted_speedup": None if applied.declined.get(name) else decision.gain,
            "reasons": [*filter(None, [decision.reason]), *applied.declined.get(name, [])],
        }
        for name, decision in decisions.items()
    ]


def _tree(loops: list[dict[str, Any]], parent: int | None = None) -> str:
    """Loop numbers, with each loop's inner loops in brackets after it."""
    numbers = (loop["loop"] for loop in loops if loop["inside"] == parent)
    return " ".join(f"{n}[{inner}]" if (inner := _tree(loops, n)) else str(n) for n in numbers)


def _print(functions: list[dict[str, Any]]) -> None:
    for function in functions:
        if function["loops"] or function["origin"]:
            plan, gain = FunctionPlan.from_data(function["plan"]), function["predicted_speedup"]
            predicted = f", predicted {gain:.2f}x" if gain else ""
            origin = f" (from the {function['origin']}{predicted})" if plan else ""
            print(f"{function['file']}: {function['name']}: {plan}{origin}")
            print(f"    hash {function['hash']}, loops {_tree(function['loops']) or 'none'}")
            for reason in function["reasons"]:
                print(f"    {reason}")
    if quiet := sum(not function["loops"] for function in functions):
        print(f"functions without a loop: {quiet}")
    elif not functions:
        print("no function is defined")


def run(options: argparse.Namespace) -> int:
    invocation = Invocation(options.program, options.arguments)
    command = Command(invocation.arguments)
    settings = Settings(command.source)
    if not invocation.enabled(settings):
        raise UserError(f"ccwrap is turned off by {settings.given['enable'][1]}")
    for source in command.sources:
        if source != "-" and not Path(source).exists():
            raise UserError(f"{source}: no such file")
    toolchain = invocation.find(settings)
    bypass = bypass_for(command, settings, toolchain)
    context = Context(settings, toolchain, command.for_size)
    try:
        functions = [] if bypass else [row for s in command.sources for row in _functions(context, command, s)]
    except RuntimeError as error:
        raise UserError(f"clang cannot compile this:\n{str(error).partition(chr(10))[2].rstrip()}") from None
    if options.json:
        print(json.dumps({"bypass": bypass and bypass.reason, "functions": functions}, indent=2))
    elif bypass:
        print(f"goes to clang untouched ({bypass}): {BYPASS_REASONS[bypass.reason]}")
    else:
        _print(functions)
    return 0
