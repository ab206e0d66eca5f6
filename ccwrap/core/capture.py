"""Run a compile for its IR, which the plugin hands over: from the front end, and after inlining."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccwrap.core import channel, processes

_ORDERS = b"\n".join([channel.TEXT, channel.GO, channel.TEXT, channel.BITCODE, channel.GO, b""])


class Capture(NamedTuple):
    front: bytes
    inlined: bytes
    bitcode: bytes  # of the same, with the order of each value's uses, on which some passes depend

    @classmethod
    def of(
        cls,
        argv: Sequence[str],
        plugin: str,
        timeout: float,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Capture:
        """Raises as `processes.check` does."""
        environment = {**os.environ, **(env or {}), **channel.STREAMS}
        written = processes.check([*argv, f"-fpass-plugin={plugin}"], timeout, _ORDERS, cwd, environment)
        _, front, _, inlined, bitcode = channel.messages(written, 5)
        return cls(front, inlined, bitcode)
