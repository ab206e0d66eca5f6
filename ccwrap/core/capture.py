"""Run a compile for its IR, which the plugin hands over: from the front end, and after inlining."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccwrap.core import channel, processes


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
        profile: bytes = b"",
    ) -> Capture:
        """`profile` is the order that applies one. Raises as `processes.check` does."""
        environment = {**os.environ, **(env or {}), **channel.STREAMS}
        orders = [channel.TEXT, channel.GO, *filter(None, [profile]), channel.TEXT, channel.BITCODE, channel.GO, b""]
        written = processes.check([*argv, f"-fpass-plugin={plugin}"], timeout, b"\n".join(orders), cwd, environment)
        _, front, *_, inlined, bitcode = channel.messages(written, 5 + bool(profile))
        return cls(front, inlined, bitcode)
