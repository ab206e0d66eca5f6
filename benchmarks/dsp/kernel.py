"""One of the DSP kernels: clang's build of it, and what any other build of it executes."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path

from ccwrap.core import processes, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.hexagon.code.walk import Cost
from tests.support import cross
from tests.support.tracing import Trace, trace

SOURCES = sorted(Path(__file__).with_name("kernels").glob("*.c"))
FLAGS = ("-O3", *cross.HEXAGON)
NAME = "kernel"


class Kernel:
    def __init__(self, source: Path, clang: str, folder: Path) -> None:
        self.source, self.clang, self.folder = source, clang, folder
        self.unit = Unit(toolchain.find(clang, False, ""), source, FLAGS, 600)
        self._driver = folder / f"{source.stem}-driver.o"
        processes.check([clang, *FLAGS, "-O1", "-DDRIVER", "-c", str(source), "-o", str(self._driver)], 60)
        self._traces: dict[bytes, Trace] = {}
        self._expected = b""
        self.plain = self.traced(self.unit.plain)

    def traced(self, content: bytes) -> Trace:
        """Raises RuntimeError unless it prints what clang's build does."""
        if content in self._traces:
            return self._traces[content]
        (built := self.folder / "kernel.o").write_bytes(content)
        status, printed = cross.run(self.clang, "hexagon", built, self._driver)
        self._expected = self._expected or printed
        if status or not printed or printed != self._expected:
            raise RuntimeError(f"{self.source.stem} ends with {status} and prints {printed!r}, not {self._expected!r}")
        return self._traces.setdefault(content, trace(self.folder / "program", NAME))


def kernels(clang: str, folder: Path) -> Iterator[Kernel]:
    return (Kernel(source, clang, folder) for source in SOURCES)


def speedups(pairs: Iterable[tuple[Cost, Cost]]) -> tuple[float, float, float]:
    """For clang's cost and another: the geometric means in cycles and in packets, and the least of all ratios."""
    cycles, packets = zip(*((a.cycles / b.cycles, a.packets / b.packets) for a, b in pairs), strict=True)
    return statistics.geometric_mean(cycles), statistics.geometric_mean(packets), min(*cycles, *packets)
