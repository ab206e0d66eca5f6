"""Show each function's plan, or why it has none. Nothing is written but the plan cache.

example: ccwrap explain -- -O3 -c filter.c
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from ccwrap.config import Settings
from ccwrap.driver import shrinking
from ccwrap.driver.bypass import bypass_for
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.unit import Unit
from ccwrap.errors import BYPASS_REASONS, UserError
from ccwrap.plan import FunctionPlan
from ccwrap.predict.decision import carry_out
from ccwrap.predict.planner import Planner
from ccwrap.predict.trees import Trees
from ccwrap.program.module import Function, encode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.add_argument("arguments", nargs="+", metavar="-- ARGS", help="the compiler's arguments")


Row = dict[str, Any]


def _row(source: str, function: Function, **rest: object) -> Row:
    loops = [{"loop": loop.number, "inside": loop.parent and loop.parent.number} for loop in function.flow.loops]
    return {"file": source, "name": function.name, "hash": function.hash, "loops": loops, **rest}


def _sized(source: str, smallest: shrinking.Smallest) -> tuple[list[Row], list[Row]]:
    steering, plan = smallest.steering, smallest.plan
    pins, rows = steering.pins, []
    for name in steering.units:
        own = plan.functions.get(name)
        kept = name in pins.pinned and f"only its code generation is steered: {pins.pinned[name]}"
        rows.append(
            _row(
                source,
                steering.inlined.functions[name],
                plan={"steps": list(own)} if own else {},
                origin=smallest.origin,
            )
            | {"predicted_speedup": None, "reasons": list(filter(None, [pins.frozen.get(name) or kept]))}
            | {"bytes": [steering.plain.functions[name], smallest.object.functions.get(name, 0)]}
        )
    reasons = [
        *smallest.notes,
        not steering.family and f"there are no plans for size on {steering.front.architecture}",
        not steering.has_plugin and "steps for functions need the pass plugin; run `ccwrap doctor`",
        pins.fixes_inlining and f"clang's inlining is kept: {pins.fixes_inlining}",
        smallest.compiles and smallest.object is steering.plain and "no candidate was smaller than clang's object",
    ]
    whole: Row = {"file": source, "hash": steering.inlined.hash, "steps": list(plan.file), "origin": smallest.origin}
    whole |= {"bytes": [steering.plain.size.fixed, smallest.object.size.fixed], "compiles": smallest.compiles}
    return rows, [whole | {"reasons": list(filter(None, reasons))}]


def _explained(context: Context, command: Command, source: str) -> tuple[list[Row], list[Row]]:
    """Its functions, and under the size objective the file as a whole."""
    settings = context.settings
    flags = [*command.flags, "-Qunused-arguments", "-x", command.sources[source]]
    unit = Unit(context.toolchain, Path(source), flags, settings.timeout)
    unit.tools.with_plugin = settings.plugin
    if context.for_size:
        settings.server = False
        if smallest := shrinking.shrink(
            context, source, unit.tools, unit.front_end, encode(unit.module.text), unit.plain
        ):
            return _sized(source, smallest)
    trees = Trees(context.toolchain, unit.tools.job, settings.timeout) if settings.ast else None
    hoped = Planner(settings.dir, settings.models).decide(context.request(source), unit.module, trees)
    decisions, applied = carry_out(unit.tools, unit.module, hoped, unit.plain)
    rows = [
        _row(
            source,
            unit.module.functions[name],
            plan=applied.plan.functions.get(name, FunctionPlan()).to_data(),
            origin=decision.origin,
            predicted_speedup=None if applied.declined.get(name) else decision.gain,
            reasons=[*filter(None, [decision.reason]), *applied.declined.get(name, [])],
            estimated=decision.is_checked,
            intervals=sorted(each.ii for each in applied.schedules.get(name, []) if each.overlaps),
        )
        for name, decision in decisions.items()
    ]
    return rows, []


def _tree(loops: list[dict[str, Any]], parent: int | None = None) -> str:
    """Loop numbers, with each loop's inner loops in brackets after it."""
    numbers = (loop["loop"] for loop in loops if loop["inside"] == parent)
    return " ".join(f"{n}[{inner}]" if (inner := _tree(loops, n)) else str(n) for n in numbers)


def _print_sized(functions: list[Row], whole: Row) -> None:
    origin = f" (from the {whole['origin']})" if whole["origin"] else ""
    print(f"{whole['file']}: {whole['bytes'][0]} bytes under clang, and {whole['bytes'][1]} now{origin}")
    for line in f"hash {whole['hash']}, steps for the file: {' '.join(whole['steps']) or 'none'}", *whole["reasons"]:
        print(f"    {line}")
    for function in functions:
        plan = " ".join(function["plan"].get("steps", ["no steps"]))
        print(f"{whole['file']}: {function['name']}: {function['bytes'][0]} to {function['bytes'][1]} bytes: {plan}")
        for line in f"hash {function['hash']}", *function["reasons"]:
            print(f"    {line}")


def _print(functions: list[dict[str, Any]]) -> None:
    for function in functions:
        if function["loops"] or function["origin"]:
            plan, gain = FunctionPlan.from_data(function["plan"]), function["predicted_speedup"]
            predicted = f", {'estimated' if function['estimated'] else 'predicted'} {gain:.2f}x" if gain else ""
            origin = f" (from the {function['origin']}{predicted})" if plan else ""
            print(f"{function['file']}: {function['name']}: {plan}{origin}")
            print(f"    hash {function['hash']}, loops {_tree(function['loops']) or 'none'}")
            if function["intervals"]:
                print(f"    pipelined, with remainders and copies, at II {', '.join(map(str, function['intervals']))}")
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
        explained = [] if bypass else [_explained(context, command, source) for source in command.sources]
    except RuntimeError as error:
        raise UserError(f"clang cannot compile this:\n{str(error).partition(chr(10))[2].rstrip()}") from None
    functions, wholes = ([row for each in explained for row in each[part]] for part in (0, 1))
    if options.json:
        print(json.dumps({"bypass": bypass and bypass.reason, "functions": functions, "files": wholes}, indent=2))
    elif bypass:
        print(f"goes to clang untouched ({bypass}): {BYPASS_REASONS[bypass.reason]}")
    else:
        for whole in wholes:
            _print_sized([row for row in functions if row["file"] == whole["file"]], whole)
        if (others := [row for row in functions if "bytes" not in row]) or not wholes:
            _print(others)
    return 0
