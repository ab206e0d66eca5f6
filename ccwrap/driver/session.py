"""A run of clang or lld with the plugin, during which each of its modules is talked to."""

from __future__ import annotations

import _signal as signal  # `signal` would import enum
import _thread
import os
import time

from ccwrap.core import channel
from ccwrap.core.errors import Fallback
from ccwrap.driver import clang

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Returns the seconds that the code generator may then take, or None when its work is all clang's own.
    Talk = Callable[[channel.Line], float | None]

_GRACE = 2  # seconds in which a compiler that is told to stop removes its unfinished files
_GLANCE = 0.05  # seconds between looks at a linker's conversations


class Session(clang.Run):
    """If `talk` raises, or the run overruns, the compiler is stopped and that is raised here.

    `stderr` is all that it printed, and `late` the part that came after the front end.
    """

    def __init__(self, argv: list[str], added_environment: dict[str, str], talk: Talk, is_link: bool = False) -> None:
        self._host, self._talk, self._is_link = channel.Host(), talk, is_link
        os.set_inheritable(self._host.theirs.fileno(), True)
        self.lines: list[channel.Line] = []
        self._deadlines: list[float | None] = []  # one for each conversation that is over
        self._failures: list[BaseException] = []
        try:
            super().__init__(argv, added_environment | self._host.environment | {"LLVM_DISABLE_SYMBOLIZATION": "1"})
        finally:
            self._host.close()
            for line in self.lines:
                line.close()
        early, _, self.late = self.stderr.partition(channel.MARK)
        self.stderr = early + self.late

    def _converse(self, line: channel.Line) -> None:
        try:
            allowed = self._talk(line)
        except channel.Closed:
            allowed = None
        self._deadlines.append(allowed and time.monotonic() + allowed)

    def _converse_apart(self, line: channel.Line) -> None:
        try:
            self._converse(line)
        except BaseException as failure:
            self._failures.append(failure)

    def _serve(self) -> None:
        while True:
            if self._failures:
                raise self._failures[0]
            # A linker's other modules go on for as long as they take, so only its last one is timed.
            last = self._deadlines[-1] if 0 < len(self._deadlines) == len(self.lines) else None
            if last and time.monotonic() > last:
                raise Fallback("timeout", "making the planned code took too long")
            try:
                line = self._host.accept(_GLANCE if self._is_link else last and max(last - time.monotonic(), _GLANCE))
            except TimeoutError:
                continue
            if not line:
                break
            self.lines.append(line)
            _thread.start_new_thread(self._converse_apart, (line,)) if self._is_link else self._converse(line)
        while len(self._deadlines) + len(self._failures) < len(self.lines):
            time.sleep(_GLANCE / 10)
        if self._failures:
            raise self._failures[0]

    def _stop(self, child: int, number: int) -> None:
        """The plugin may be in a child of the driver."""
        for each in number, signal.SIGKILL:
            for process in {child, *(line.process for line in self.lines)} - {0}:
                try:
                    os.kill(process, each)
                except ProcessLookupError:
                    pass
            try:
                while line := self._host.accept(_GRACE):
                    line.close()
                return
            except TimeoutError:
                pass

    def _attend(self, child: int, errors: int) -> bytes:
        self._host.theirs.close()
        printed: list[bytes] = []
        (drained := _thread.allocate_lock()).acquire()

        def drain() -> None:
            printed.append(super(Session, self)._attend(child, errors))
            drained.release()

        _thread.start_new_thread(drain, ())
        try:
            self._serve()
        except BaseException as failure:
            self._stop(child, failure.number if isinstance(failure, clang.Interrupted) else signal.SIGTERM)
            drained.acquire(timeout=_GRACE)
            raise
        drained.acquire()
        return printed[0]
