"""ccwrap as a compiler. This is the one place that decides between a plan, a bypass and a fallback."""

from __future__ import annotations

import os
import time

from ccwrap.core import config, files
from ccwrap.core.config import Settings
from ccwrap.core.errors import BYPASS_REASONS, Bypass, Fallback, UserError
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import clang, counters, notice, rebuilds
from ccwrap.driver.bypass import bypass_for
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import Invocation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

RECORD_VARIABLE = "CCWRAP_RECORD"  # set by `ccwrap tune` for its one build
OBSERVE_VARIABLE = "CCWRAP_OBSERVE"  # set by `compare`, for builds that are as ever, but have their links recorded
JOURNAL_VARIABLE = "CCWRAP_JOURNAL"  # set by `report` and `bisect`, for a file that gets a line for each command
# A change to the project's files can change what becomes of such a compile, or of its link.
_OPEN_BYPASSES = ("lto", "no-plugin", "size-objective")
_CACHE_EVENTS = {"hits": "taken from the cache", "misses": "not in the cache"}
_START = time.monotonic() - time.process_time()


def _append(path: str, text: str) -> None:
    """In one write, so that the lines of parallel compiles do not mix. A failure must not fail the compile."""
    try:
        with open(path, "ab", buffering=0) as file:
            file.write(os.fsencode(text))
    except OSError:
        pass


def _journal(
    toolchain: Toolchain, command: Command, counts: dict[str, int], kept: Settings | None = None, **facts: object
) -> None:
    """The fields are those of `report.journal.Entry`. With `kept`, the line is also a record in that cache."""
    if not (kept or JOURNAL_VARIABLE in os.environ):
        return
    try:
        facts |= {"folder": os.getcwd(), "compiler": toolchain.clang, "arguments": command.arguments}
    except OSError:  # the folder has been removed
        return
    facts |= {"sources": list(command.sources), "counts": counts, "seconds": time.monotonic() - _START}
    _append(os.environ.get(JOURNAL_VARIABLE, ""), f"{facts!a}\n")
    if kept:
        from ccwrap.driver import records

        records.keep(kept, command, ascii(facts), ascii(facts.get("accounts")), "misses" not in counts)


def _record(settings: Settings, command: Command, counts: dict[str, int], notes: list[str]) -> None:
    counters.add(settings.dir, counts)
    if settings.logfile:
        events = [*(words for name, words in _CACHE_EVENTS.items() if name in counts), *notes]
        subject = command.source or " ".join(command.arguments)[:80]
        _append(settings.logfile, "".join(f"{subject}: {event}\n" for event in events))


def _record_bypass(settings: Settings, command: Command, bypass: Bypass) -> None:
    _record(settings, command, {f"bypassed.{bypass.reason}": 1}, [f"bypass {bypass} ({BYPASS_REASONS[bypass.reason]})"])


def identity_of(invocation: Invocation, settings: Settings, source: str) -> str:
    """Changes whenever ccwrap might make another object of the same source and flags."""
    from ccwrap.driver.context import Context

    context = Context(settings, invocation.find(settings))
    return files.digest(context.identity(source), str(invocation.enabled(settings)), settings.objective)


def _finish(command: Command, result: clang.Run) -> NoReturn:
    if not result.status:
        rebuilds.add_dependencies(command)
    result.show()
    clang.leave(result.status)


def _pass_on(command: Command, argv: list[str], is_open: bool) -> NoReturn:
    """`is_open` says that the project's files have had a say."""
    if is_open and rebuilds.has_dependencies(command):
        clang.trap_signals()
        _finish(command, clang.Run(argv, {}))
    clang.become(argv)


def _preprocess(command: Command, argv: list[str], identity: str) -> NoReturn:
    result, marks = clang.Run(argv, {}), rebuilds.marks(command, identity)
    if command.named_output in (None, "-"):
        result.stdout += marks
    elif not result.status:
        _append(command.output, os.fsdecode(marks))
    result.show()
    clang.leave(result.status)


def compile_with(program: str, route: str, arguments: list[str]) -> NoReturn:
    """The native launcher gives `route` when it has to be told where commands go."""
    try:
        _compile(program, route, arguments)
    except clang.Interrupted as interrupted:
        clang.leave(-interrupted.number)


def _compile(program: str, route: str, arguments: list[str]) -> NoReturn:
    clang.restore_environment()
    invocation = Invocation(program, arguments)
    command = Command(invocation.arguments)
    settings = Settings(command.source)

    def untouched(always: str = "", toolchain: Toolchain | None = None) -> list[str]:
        argv = invocation.untouched(settings, toolchain)
        if route and not os.environ.keys() & {RECORD_VARIABLE, OBSERVE_VARIABLE, JOURNAL_VARIABLE}:
            from ccwrap.driver import routes

            routes.leave(route, invocation, settings, argv, always)
        return argv

    if not invocation.enabled(settings):
        if config.FILE_NAME in settings.given["enable"][1]:  # no route, so that each compile comes to depend on it
            if rebuilds.is_for_ccache(command):
                _preprocess(command, invocation.untouched(settings), "off")
            _pass_on(command, invocation.untouched(settings), True)
        clang.become(untouched("off"))
    if invocation.launches_another(settings):
        _record_bypass(settings, command, Bypass("not-clang"))
        clang.become(untouched("not-clang"))
    toolchain, is_open = invocation.find(settings), True
    if rebuilds.is_for_ccache(command):
        _preprocess(command, untouched("", toolchain), identity_of(invocation, settings, command.source))
    if observed := os.environ.get(OBSERVE_VARIABLE, ""):
        from ccwrap.driver import recording

        recording.protect(observed, command)
        if bypass_for(command, settings, toolchain):
            recording.observe(observed, toolchain, command)
    if folder := os.environ.get(RECORD_VARIABLE):
        from ccwrap.driver import recording

        recording.run(folder, settings, toolchain, command)
    elif settings.coarsen and command.kernels and command.makes_kernels:
        from ccwrap.driver import kernels

        kernels.run(settings, toolchain, command, invocation.untouched(settings, toolchain))
    elif bypass := bypass_for(command, settings, toolchain):
        _record_bypass(settings, command, bypass)
        _journal(toolchain, command, {f"bypassed.{bypass.reason}": 1}, detail=bypass.detail)
        notice.give(bypass, command, settings, toolchain)
        is_open = bypass.reason in _OPEN_BYPASSES
    else:
        clang.trap_signals()
        if result := _attempt(settings, toolchain, command, observed):
            _finish(command, result)
    _pass_on(command, untouched("", toolchain), is_open)


def _attempt(settings: Settings, toolchain: Toolchain, command: Command, observed: str) -> clang.Run | None:
    """The run whose messages and status the user gets, or None if the original command has yet to run."""
    from ccwrap.driver.compilation import Compilation
    from ccwrap.driver.context import Context

    compilation = None
    stop: BaseException | None = None
    try:
        with files.Scratch() as scratch:
            context = Context(settings, toolchain, command.for_size, command.flags)
            compilation = Compilation(context, command, scratch, observed)
            compilation.run()
        _record(settings, command, compilation.counts, compilation.notes)
        facts = {"planned": [*compilation.planned], "own": compilation.own_seconds, "accounts": compilation.accounts}
        _journal(toolchain, command, compilation.counts, settings if compilation.accounts else None, **facts)
        if observed and compilation.result and not compilation.result.status:
            from ccwrap.driver import recording

            plans = {name: plan for (_, name), plan in compilation.planned.items()}
            recording.note(observed, command, time.monotonic() - _START, plans)
    except (UserError, clang.Interrupted) as error:
        stop = error
    except Exception as error:
        reason = "io" if isinstance(error, OSError) else "internal"
        fallback = error if isinstance(error, Fallback) else Fallback(reason, repr(error))
        _record(settings, command, {"misses": 1, f"fallbacks.{fallback.reason}": 1}, [f"fallback {fallback}"])
        _journal(toolchain, command, {"misses": 1, f"fallbacks.{fallback.reason}": 1}, settings, detail=fallback.detail)
        if settings.strict:
            stop = UserError(f"{command.source}: fallback while strict is set: {fallback}")
    if stop:
        # The compile has not succeeded, so the build must not find clang's unplanned output up to date.
        for path in compilation.unfinished if compilation else ():
            if os.path.isfile(path):
                os.unlink(path)
        raise stop
    return compilation.result if compilation else None
