"""ccwrap as a compiler. This is the one place that decides between a plan, a bypass and a fallback."""

from __future__ import annotations

import os
import time

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.core.errors import Fallback, UserError
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import clang, counters
from ccwrap.driver.bypass import bypass_for
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import Invocation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

RECORD_VARIABLE = "CCWRAP_RECORD"  # set by `ccwrap tune` for its one build
JOURNAL_VARIABLE = "CCWRAP_JOURNAL"  # set by `report` and `bisect`, for a file that gets a line for each command
_START = time.monotonic()


def _append(path: str, text: str) -> None:
    """In one write, so that the lines of parallel compiles do not mix. A failure must not fail the compile."""
    try:
        with open(path, "ab", buffering=0) as file:
            file.write(os.fsencode(text))
    except OSError:
        pass


def _journal(toolchain: Toolchain, command: Command, counts: dict[str, int], **facts: object) -> None:
    """The fields are those of `report.journal.Entry`."""
    if path := os.environ.get(JOURNAL_VARIABLE):
        facts |= {"folder": os.getcwd(), "compiler": toolchain.clang, "arguments": command.arguments}
        facts |= {"sources": list(command.sources), "counts": counts, "seconds": time.monotonic() - _START}
        _append(path, f"{facts!a}\n")


def _record(settings: Settings, command: Command, counts: dict[str, int], notes: list[str]) -> None:
    counters.add(settings.dir, counts)
    if settings.logfile:
        events = [*(name for name in ("hits", "misses") if name in counts), *notes]
        subject = command.source or " ".join(command.arguments)[:80]
        _append(settings.logfile, "".join(f"{subject}: {event}\n" for event in events))


def compile_with(program: str, route: str, arguments: list[str]) -> NoReturn:
    """The native launcher gives `route` when it has to be told where commands go."""
    clang.restore_environment()
    invocation = Invocation(program, arguments)
    command = Command(invocation.arguments)
    settings = Settings(command.source)

    def untouched(always: str = "", toolchain: Toolchain | None = None) -> list[str]:
        argv = invocation.untouched(settings, toolchain)
        if route and not os.environ.keys() & {RECORD_VARIABLE, JOURNAL_VARIABLE}:
            from ccwrap.driver import routes

            routes.leave(route, invocation, settings, argv, always)
        return argv

    if not invocation.enabled(settings):
        clang.become(untouched("off"))
    if invocation.launches_another(settings):
        _record(settings, command, {"bypassed.not-clang": 1}, ["bypass not-clang"])
        clang.become(untouched("not-clang"))
    toolchain = invocation.find(settings)
    if folder := os.environ.get(RECORD_VARIABLE):
        from ccwrap.driver import recording

        recording.run(folder, settings, toolchain, command)
    elif settings.coarsen and command.kernels and command.makes_kernels:
        from ccwrap.driver import kernels

        kernels.run(settings, toolchain, command, invocation.untouched(settings, toolchain))
    elif bypass := bypass_for(command, settings, toolchain):
        _record(settings, command, {f"bypassed.{bypass.reason}": 1}, [f"bypass {bypass}"])
        _journal(toolchain, command, {f"bypassed.{bypass.reason}": 1}, detail=bypass.detail)
    else:
        try:
            clang.trap_signals()
            result = _attempt(settings, toolchain, command)
            if result:
                result.show()
                clang.leave(result.status)
        except clang.Interrupted as interrupted:
            clang.leave(-interrupted.number)
    clang.become(untouched("", toolchain))


def _attempt(settings: Settings, toolchain: Toolchain, command: Command) -> clang.Run | None:
    """The run whose messages and status the user gets, or None if the original command has yet to run."""
    from ccwrap.driver.compilation import Compilation
    from ccwrap.driver.context import Context

    compilation = None
    stop: BaseException | None = None
    try:
        with files.Scratch() as scratch:
            compilation = Compilation(Context(settings, toolchain, command.for_size, command.flags), command, scratch)
            compilation.run()
        _record(settings, command, compilation.counts, compilation.notes)
        _journal(toolchain, command, compilation.counts, planned=compilation.planned, own=compilation.own_seconds)
    except (UserError, clang.Interrupted) as error:
        stop = error
    except Exception as error:
        reason = "io" if isinstance(error, OSError) else "internal"
        fallback = error if isinstance(error, Fallback) else Fallback(reason, repr(error))
        _record(settings, command, {"misses": 1, f"fallbacks.{fallback.reason}": 1}, [f"fallback {fallback}"])
        _journal(toolchain, command, {f"fallbacks.{fallback.reason}": 1}, detail=fallback.detail)
        if settings.strict:
            stop = UserError(f"{command.source}: fallback while strict is set: {fallback}")
    if stop:
        # The compile has not succeeded, so the build must not find clang's unplanned output up to date.
        for path in compilation.unfinished if compilation else ():
            if os.path.isfile(path):
                os.unlink(path)
        raise stop
    return compilation.result if compilation else None
