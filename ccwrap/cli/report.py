"""Write one HTML page about a build: functions by gain, annotated source, bypasses, cost, tuning and the roofline.

example: ccwrap report build/compile_commands.json -o report.html
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ccwrap.cli.bisect import build_of
from ccwrap.core import config, extras, files, processes
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.progress import counted
from ccwrap.driver import builds

if TYPE_CHECKING:
    from ccwrap.report.journal import Entry, Journal
    from ccwrap.report.page import Facts

_DATABASE = "compile_commands.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    given = parser.add_mutually_exclusive_group()
    given.add_argument("database", nargs="?", type=Path, metavar=_DATABASE, help="or its folder; default: . or build")
    given.add_argument("--build", metavar="COMMAND", help="run this instead; it rebuilds all with $CC and $CXX")
    parser.add_argument("-o", "--output", type=Path, default=Path("ccwrap-report.html"), metavar="FILE")


def _observed(options: argparse.Namespace, journal: Journal) -> Facts:
    from ccwrap.report.journal import database
    from ccwrap.report.page import Facts

    places = [options.database] if options.database else [Path(), Path("build")] * (not options.build)
    paths = [each for place in places for each in (place / _DATABASE, place) if each.is_file()]
    facts = Facts(Path.cwd().name, entries := [])
    if paths:
        for folder, words in counted(database(paths[0]), "compiling", "file"):
            try:
                entries += journal.compile(folder, words)
            except UserError as error:
                facts.failures.append(str(error))
    elif options.database or not (build := build_of(options.build))[0]:
        raise UserError(f"there is no {options.database or _DATABASE}; name one, or give --build")
    else:
        entries += journal.watched_build(*build)
    return facts


def _explained(script: Path, entry: Entry) -> list[dict[str, Any]] | str:
    """Its functions, or why there are none."""
    argv = [str(script), "explain", "--json", "--", entry.compiler, *entry.arguments]
    try:
        done = processes.run(argv, 600 + 20 * entry.seconds, cwd=entry.folder, env=os.environ | {"CCWRAP_ENABLE": "1"})
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{entry.sources[0]}: {error}"
    if done.returncode:
        return os.fsdecode(done.stderr)
    return [each | {"file": entry.path(each["file"])} for each in json.loads(done.stdout)["functions"]]


def _add_functions(facts: Facts, scripts: Path) -> None:
    # A configure script removes its probes.
    kept = [e for e in facts.entries if not e.detour and all(os.path.exists(e.path(each)) for each in e.sources)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in counted(pool.map(partial(_explained, scripts / "ccwrap"), kept), "explaining", "file", len(kept)):
            if isinstance(found, str):
                facts.failures.append(found)
            else:
                facts.functions += found


def _add_tuning(facts: Facts, settings: Settings) -> None:
    from ccwrap.tune.history import History, SizeHistory
    from ccwrap.tune.workspace import state_of

    marks = (config.find_upward(name) for name in (config.FILE_NAME, config.LOCK_NAME))
    roots = [Path.cwd(), *(Path(mark).parent for mark in marks if mark)] * bool(settings.dir)
    kept = [path for root in roots for path in state_of(root.resolve(), settings).glob("history-*.jsonl")]
    for path in sorted(kept, key=lambda each: each.stat().st_mtime):
        if path.stem != "history-sizes":
            history = History(path, may_mend=False)
            searched = (trial for key, trial in history.trials.items() if key not in history.decisive)
            facts.trials = [trial.gain for trial in searched if trial.ratios or not trial.gain]
            facts.heat = {(t.name, t.hash, n): t.share * own for t in history.targets for n, own in enumerate(t.loops)}
        elif rounds := [[each[1] for each in own] for own in SizeHistory(path, False, False).rounds.values()]:
            totals = [sum(min(own[: n + 1]) for own in rounds) for n in range(max(map(len, rounds)))]
            facts.shrinking = [totals[0] / (each or 1) for each in totals]


def run(options: argparse.Namespace) -> int:
    extras.require("report", "report", "jinja2", "matplotlib")
    from ccwrap.measure import peaks
    from ccwrap.report import journal, page

    if options.output.suffix.lower() not in (".html", ".htm") or not options.output.parent.is_dir():
        raise UserError(f"--output: {options.output} must end in .html, and be in a folder that exists")
    scripts = Path(options.prefix, "bin")
    with files.Scratch() as scratch:
        facts = _observed(options, journal.Journal(scripts, Path(scratch.path)))
        _add_functions(facts, scripts)  # while the folder of the outputs is still there
    if not facts.entries:
        raise UserError(facts.failures[0] if facts.failures else builds.NOTHING_COMPILED)
    with contextlib.suppress(UserError):
        facts.profile = peaks.this_machine()
    try:
        _add_tuning(facts, Settings())
    except UserError as error:
        facts.failures.append(str(error))
    files.publish(str(options.output), page.render(facts))
    print(f"{options.output}{f', which lists {len(facts.failures)} failures' * bool(facts.failures)}")
    return 0
