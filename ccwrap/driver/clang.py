"""Run the user's own compiler with the environment, descriptors and signals that the build gave us.

It stays in our process group and has no time limit, exactly as if the build had started it.
"""

from __future__ import annotations

import _signal as signal  # `signal` would import enum
import os

from ccwrap.core import files
from ccwrap.core.errors import UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)  # as in `processes`, which is slow to import


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def restore_environment() -> None:
    """Take back the LC_CTYPE that Python sets for itself in the C locale."""
    if os.environ.get("LC_CTYPE") == "C.UTF-8":
        try:
            entries = files.read("/proc/self/environ").split(b"\0")
        except OSError:
            return
        del os.environ["LC_CTYPE"]
        for name, _, value in (entry.partition(b"=") for entry in entries):
            if name == b"LC_CTYPE":
                os.environb[name] = value


def trap_signals() -> None:
    """Raise Interrupted on a signal to stop, so that children and temporary files are cleared away."""
    numbers = [n for n in _STOPPING if signal.getsignal(n) != signal.SIG_IGN]

    def interrupt(number: int, _frame: object) -> None:
        for each in numbers:
            signal.signal(each, signal.SIG_IGN)
        raise Interrupted(number)

    for number in numbers:
        signal.signal(number, interrupt)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # were it ignored, no child's status could be read


def leave(status: int) -> NoReturn:
    """Exit as a child did: a negative status is a signal."""
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status if status >= 0 else 128 - status)


def become(argv: list[str]) -> NoReturn:
    """Replace this process with the compiler."""
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(argv[0], argv)
    except OSError as error:
        raise UserError(f"cannot run {argv[0]}: {error.strerror}") from None


def _drain(descriptor: int) -> bytes:
    chunks = []
    try:
        while chunk := os.read(descriptor, 1 << 16):
            chunks.append(chunk)
    except OSError:  # how a terminal says that its other end has closed
        pass
    return b"".join(chunks)


def _error_channel() -> tuple[int, int]:
    """A terminal if ours is one, so that clang chooses its colours as it would have."""
    if not os.isatty(2):
        return os.pipe()
    import termios

    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.OPOST
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    termios.tcsetwinsize(theirs, termios.tcgetwinsize(2))
    return ours, theirs


def _unnamed_file() -> int:
    if hasattr(os, "memfd_create"):  # conda-forge's Python lacks it
        return os.memfd_create("stdout")
    with files.Scratch() as scratch:
        return os.open(scratch / "stdout", os.O_RDWR | os.O_CREAT, 0o600)


class Run:
    """One finished run. What it printed is held back until `show`."""

    def __init__(self, argv: list[str], added_environment: dict[str, str]) -> None:
        ours, theirs = _error_channel()
        with open(_unnamed_file(), "w+b") as out:
            actions = [(os.POSIX_SPAWN_DUP2, out.fileno(), 1), (os.POSIX_SPAWN_DUP2, theirs, 2)]
            env = {**os.environ, **added_environment}
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
            child = 0
            try:
                try:
                    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING)  # until there is a child to pass them on to
                    child = os.posix_spawn(
                        argv[0], argv, env, file_actions=actions, setsigdef=_IGNORED_BY_PYTHON, setsigmask=mask
                    )
                finally:
                    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                os.close(theirs)
                self.stderr = self._attend(child, ours)
                self.status, child = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 0
            except Interrupted as interrupted:
                if child:
                    os.kill(child, interrupted.number)
                raise
            finally:
                if child:
                    os.waitpid(child, 0)
                os.close(ours)
            out.seek(0)
            self.stdout = out.read()

    def _attend(self, child: int, errors: int) -> bytes:
        """Returns its messages, once it has ended."""
        return _drain(errors)

    def extend(self, later: Run) -> None:
        self.status = later.status
        self.stdout += later.stdout
        self.stderr += later.stderr

    def show(self) -> None:
        for descriptor, data in (1, self.stdout), (2, self.stderr):
            try:
                while data:
                    try:
                        data = data[os.write(descriptor, data) :]
                    except BlockingIOError:
                        import select

                        select.select([], [descriptor], [])
            except OSError:
                pass
