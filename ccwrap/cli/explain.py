"""Show each function's and loop's plan, or why it has none and what would help. Only the plan cache is written.

example: ccwrap explain -- -O3 -c filter.c
"""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ccwrap.core.errors import BYPASS_REASONS, UserError
from ccwrap.core.plan import FunctionPlan

Row = dict[str, Any]
_FATES = {True: "carried out", False: "not carried out, or only in part", None: "asked of LLVM"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--commands", action="store_true", help="print the clang commands instead")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="as --commands, and keep their inputs to run them")
    parser.add_argument("--dot", metavar="FUNCTION", help="print its graph instead, for Graphviz")
    parser.add_argument("--graph", choices=("ir", "ast"), default="ir", help="which one; default: ir")
    parser.add_argument("arguments", nargs="+", metavar="ARGS", help="the compiler's arguments, after --")


def _place(file: str, line: int) -> str:
    near = os.path.relpath(file)
    return f"{os.path.realpath(file) if near.startswith('../../') else near}:{line}"


def _title(function: Row) -> str:
    place = _place(function["defined_in"], function["line"]) if function["line"] else function["file"]
    return f"{place}: {function['source_name']}"


def _identity(function: Row) -> str:
    """What a lock file's entry needs."""
    is_mangled = function["name"] != function["source_name"]
    return (f"name {function['name']}, " if is_mangled else "") + f"hash {function['hash']}"


def _loop_lines(loop: Row) -> Iterator[str]:
    place = f" at {_place(loop['file'], loop['line'])}" if loop["line"] else ""
    if loop["plan"]:
        yield f"loop {loop['loop']}{place}: {loop['plan']} ({_FATES[loop['carried_out']]})"
    elif loop["planned_with"] is not None:
        yield f"loop {loop['loop']}{place}: planned with loop {loop['planned_with']}"
        return
    else:
        yield f"loop {loop['loop']}{place}: left to LLVM"
    yield from (f"    LLVM: {each}" for each in loop["llvm"])
    yield from (f"    {each}" for each in loop["reasons"])
    yield from (f"    to help: {each}" for each in loop["advice"])


def _tree(loops: list[Row], parent: int | None = None) -> str:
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
        print(f"{_title(function)}: {function['bytes'][0]} to {function['bytes'][1]} bytes: {plan}")
        for line in _identity(function), *function["reasons"]:
            print(f"    {line}")


def _print(functions: list[Row]) -> None:
    for function in functions:
        if function["loops"] or function["origin"]:
            plan, gain = FunctionPlan.from_data(function["plan"]), function["predicted_speedup"]
            predicted = f", {'estimated' if function['estimated'] else 'predicted'} {gain:.2f}x" if gain else ""
            origin = f" (from the {function['origin']}{predicted})" if plan else ""
            print(f"{_title(function)}: {plan}{origin}")
            print(f"    {_identity(function)}, loops {_tree(function['loops']) or 'none'}")
            if function["intervals"]:
                print(f"    pipelined, with remainders and copies, at II {', '.join(map(str, function['intervals']))}")
            for line in *function["reasons"], *(line for loop in function["loops"] for line in _loop_lines(loop)):
                print(f"    {line}")
    if quiet := sum(not function["loops"] for function in functions):
        print(f"functions without a loop: {quiet}")
    elif not functions:
        print("no function is defined")


def run(options: argparse.Namespace) -> int:
    from ccwrap.report.explanation import Explanation

    if late := {"--json", "--commands", "--keep", "--dot", "--graph"}.intersection(options.arguments):
        raise UserError(f"{min(late)} is an option of explain, and goes before --")
    explanation = Explanation(options.program, options.arguments, options.keep)
    if options.dot:
        print(explanation.graph(options.dot, options.graph))
        return 0
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    data, wants_commands = explanation.data(), options.commands or options.keep
    if options.json:
        print(json.dumps(data | ({"commands": explanation.commands} if wants_commands else {}), indent=2))
    elif wants_commands:
        print(*explanation.commands, sep="\n")
    elif bypass := explanation.bypass:
        print(f"goes to clang untouched ({bypass}): {BYPASS_REASONS[bypass.reason]}")
    else:
        for whole in data["files"]:
            _print_sized([row for row in data["functions"] if row["file"] == whole["file"]], whole)
        if (others := [row for row in data["functions"] if "bytes" not in row]) or not data["files"]:
            _print(others)
    return 0
