"""A network on a device that is some times slower than this machine."""

import time
from collections.abc import Mapping
from typing import Any

from ccwrap.split.network import Network
from ccwrap.split.tensors import Array, Tensors


class Slowed(Network):
    factor = 1.0

    def run(self, session: Any, given: Mapping[str, Array]) -> Tensors:
        start = time.perf_counter()
        found = super().run(session, given)
        end = start + self.factor * (time.perf_counter() - start)
        time.sleep(max(0, end - time.perf_counter() - 1e-3))
        while time.perf_counter() < end:
            pass
        return found
