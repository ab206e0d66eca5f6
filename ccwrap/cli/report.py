"""Write one HTML page from what a build recorded: its functions by time or gain, their source, bypasses and cost.

example: make CC=ccwrap && ccwrap report    # or: ccwrap report build/compile_commands.json -o report.html
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ccwrap.cli.bisect import build_of
from ccwrap.core import extras, files
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.driver import builds, notice
from ccwrap.driver.invocation import Invocation
from ccwrap.report import database
from ccwrap.report.journal import Entry, Journal
from ccwrap.report.recorded import Gathering

_NOTHING = (
    f"ccwrap has recorded no compile of a source in this folder, and there is no {database.NAME}; "
    "build with ccwrap at -O2 first, name such a file, or give --build"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    given = parser.add_mutually_exclusive_group()
    given.add_argument(
        "database", nargs="?", type=Path, metavar=database.NAME, help="or its folder; default: in . or build, if any"
    )
    given.add_argument("--build", metavar="COMMAND", help="run this first; it rebuilds all with $CC and $CXX")
    parser.add_argument(
        "--source", type=int, default=10, metavar="COUNT", help="annotate so many functions' source; default: 10"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("ccwrap-report.html"), metavar="FILE")


def _recorded(given: Path | None, settings: Settings, scripts: Path, scratch: Path) -> Gathering:
    usual = (path for path in (Path(database.NAME), Path("build", database.NAME)) if path.is_file())
    found = Gathering(settings)
    if path := database.named(given) if given else next(usual, None):
        found.from_database(database.read(path))
        if any(entry.detour == ("bypassed", "lto") for entry in found.entries):
            found.from_tree(path.parent, only_links=True)
    else:
        found.from_tree(Path())
    if found.waiting:
        print(f"ccwrap: sources with no current record, so compiled now: {len(found.waiting)}", file=sys.stderr)
        found.compile_the_rest(Journal(scripts, scratch, settings.dir))
    return found


def _entries(options: argparse.Namespace, settings: Settings, scratch: Path) -> tuple[list[Entry], list[str]]:
    """And the failures."""
    scripts = Path(options.prefix, "bin")
    if not options.build:
        found = _recorded(options.database, settings, scripts, scratch)
        if found.entries:
            return found.entries, found.failures
        if found.failures or not build_of(None)[0]:
            raise UserError(found.failures[0] if found.failures else _NOTHING)
    notice.build_plugin(Invocation(options.program, []).find(settings))
    if not (entries := Journal(scripts, scratch).watched_build(*build_of(options.build))):
        raise UserError(builds.NOTHING_COMPILED)
    return entries, []


def run(options: argparse.Namespace) -> int:
    extras.require("report", "report", "jinja2", "matplotlib")
    from ccwrap.report import details, page, ranking, timings

    if options.output.suffix.lower() not in (".html", ".htm") or not options.output.parent.is_dir():
        raise UserError(f"--output: {options.output} must end in .html, and be in a folder that exists")
    if options.source < 0:
        raise UserError(f"--source must be 0 or more, not {options.source}")
    settings, measured = Settings(), timings.Timings()
    with files.Scratch() as scratch:
        entries, failures = _entries(options, settings, Path(scratch.path))
    try:
        measured = timings.read(settings)
    except UserError as error:
        failures.append(str(error))
    functions = ranking.ranked(entries, measured.functions)
    # A configure script removes its probes.
    functions = [each for each in functions if not each["file"] or Path(each["file"]).exists()]
    failures += details.add(functions[: options.source])
    files.publish(str(options.output), page.render(page.Facts(Path.cwd().name, entries, functions, measured, failures)))
    print(f"{options.output}{f', which lists {len(failures)} failures' * bool(failures)}")
    return 0
