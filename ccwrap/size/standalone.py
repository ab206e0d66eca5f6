"""Run a compile of our own up to the point at which clang's passes have finished, and hold it there for trials."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

from ccwrap.core import channel, processes, targets
from ccwrap.core.errors import Fallback
from ccwrap.size.bench import Bench


class Held(Bench):
    """With the module's IR after inlining."""

    def __init__(self, line: channel.Line, timeout: float) -> None:
        line.event(timeout)
        line.tell(channel.GO)
        line.event(timeout)
        self.inlined = line.ask(channel.TEXT)
        line.tell(channel.AGAIN)
        (architecture,), _ = line.event(timeout)
        super().__init__(line.ask, architecture, targets.of(architecture).size_family, False)


@contextlib.contextmanager
def held(argv: Sequence[str], plugin: str, timeout: float, makes_code: bool = True) -> Iterator[Held]:
    """With `makes_code`, the compile then goes on to its end."""
    ours, theirs = socket.socketpair()
    argv, environment = [*argv, f"-fpass-plugin={plugin}"], {**os.environ, **channel.STREAMS}
    with (
        contextlib.closing(channel.Line(ours.detach())) as line,
        theirs,
        tempfile.TemporaryFile() as errors,
        processes.started(argv, stdin=theirs, stdout=theirs, stderr=errors, env=environment) as child,
    ):
        theirs.close()
        try:
            with contextlib.suppress(channel.Closed):
                bench = Held(line, timeout)
                yield bench
                if not makes_code:
                    return processes.kill_group(child.pid)
                line.tell(channel.GO)
                if not child.wait(timeout):
                    return None
        except subprocess.TimeoutExpired:
            raise Fallback("timeout", f"{argv[0]} ran for over {timeout:g} s") from None
        status = child.wait(timeout)
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip().partition("\n")[0][:300]
        raise Fallback("codegen", f"{argv[0]} ended with status {status}: {said}")
