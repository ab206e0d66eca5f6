"""Show each function's plan, or why it has none; with -v, each loop's and what would help. It writes no object.

example: ccwrap explain src/filter.c -p build    # or with the flags: ccwrap explain -- -O3 -c filter.c
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shlex
import sys
from pathlib import Path

from ccwrap.core import exclusion
from ccwrap.core.config import Settings
from ccwrap.core.errors import BYPASS_REASONS, Bypass, UserError

_OWN = {"--json", "--commands", "--keep", "--dot", "--graph", "--function"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-p", dest="database", type=Path, metavar="DIR", help="holds compile_commands.json; default: look above FILE"
    )
    parser.add_argument(
        "--function", action="append", default=[], metavar="NAME", help="only this one; may be a pattern, and repeated"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="also each loop, LLVM's remarks and advice")
    parser.add_argument("--json", action="store_true", help="print all of it as JSON")
    parser.add_argument("--commands", action="store_true", help="print the clang commands instead")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="as --commands, and keep their inputs to run them")
    parser.add_argument("--dot", metavar="FUNCTION", help="print its graph instead, for Graphviz")
    parser.add_argument("--graph", choices=("ir", "ast"), default="ir", help="which one; default: ir")
    parser.add_argument("arguments", nargs="+", metavar="FILE | -- ARGS", help="a source, or the compiler's arguments")


def _note(text: str) -> None:
    print(f"ccwrap: {text}", file=sys.stderr)


def _looked_up(file: Path, given: Path | None) -> tuple[Path, str, list[str]]:
    """The folder, program and arguments of the file's first command that ccwrap would plan, or else of its first."""
    from ccwrap.report import database

    real, (path, commands), found = os.path.realpath(file), database.commands_for(file, given), []
    for listed in commands:
        with listed.entered():
            arguments, dropped = listed.for_ccwrap(Settings(real))
            own = None
            with contextlib.suppress(Bypass):
                own = next(
                    (each for each in database.compiles_of(arguments) if os.path.realpath(each[-1]) == real), None
                )
                if not own:
                    raise UserError(f"{path}: the command for {file} does not compile it: {shlex.join(arguments)}")
        found.append((not own, listed, own or arguments, dropped))
    _, listed, arguments, dropped = min(found, key=lambda each: each[0])
    if len({tuple(each[2]) for each in found}) > 1:
        _note(f"{path} has {len(found)} commands for {file}; this is: {shlex.join(listed.arguments)}")
    if dropped:
        _note(f"left out, since clang does not take them: {shlex.join(dropped)}")
    return listed.folder, "ccwrap++" if listed.is_cxx else "ccwrap", arguments


def _explain(options: argparse.Namespace, program: str, arguments: list[str], start: Path) -> None:
    """It runs in the command's folder. `start` is the user's."""
    from ccwrap.report.explanation import Explanation, no_function
    from ccwrap.report.text import Text

    is_moved, wants_commands = Path.cwd() != start, options.commands or options.keep
    keep = options.keep and (start / options.keep if is_moved else options.keep)
    explanation = Explanation(program, arguments, keep, options.function, options.json or options.verbose)
    if options.dot:
        print(explanation.graph(options.dot, options.graph))
        return
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
    data = explanation.data()
    for pattern in () if explanation.bypass else options.function:
        if not any(exclusion.excludes([pattern], name) for name in explanation.names):
            raise no_function(pattern, explanation.names)
    commands = [shlex.join(["cd", os.getcwd()])] * is_moved + explanation.commands
    if options.json:
        for row in [*data["functions"], *data["files"]] if is_moved else ():
            row["file"] = os.path.abspath(row["file"])
        print(json.dumps(data | ({"commands": commands} if wants_commands else {}), indent=2))
    elif wants_commands:
        print(*commands, sep="\n")
    elif bypass := explanation.bypass:
        print(f"goes to clang untouched ({bypass}): {BYPASS_REASONS[bypass.reason]}")
    else:
        print(*Text(start, options.verbose, bool(options.function)).lines(data), sep="\n")


def run(options: argparse.Namespace) -> int:
    if late := _OWN.intersection(word.partition("=")[0] for word in options.arguments):
        raise UserError(f"{min(late)} is an option of explain, and goes before --")
    start = Path.cwd()
    if "--" in sys.argv:  # which argparse drops
        if options.database:
            raise UserError("-p takes the flags from compile_commands.json, so give a file in place of -- and flags")
        _explain(options, options.program, options.arguments, start)
        return 0
    if len(options.arguments) > 1:
        raise UserError("explain takes one file; a compiler's arguments go after --, and `ccwrap report` shows a build")
    folder, program, arguments = _looked_up(Path(options.arguments[0]), options.database)
    with contextlib.chdir(folder):
        _explain(options, program, arguments, start)
    return 0
