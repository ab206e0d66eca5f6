"""One of the DSP kernels: clang's build of it, and what any other build of it executes."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from ccwrap.core import processes, toolchain
from ccwrap.core.plan import FunctionPlan
from ccwrap.driver.unit import Unit
from ccwrap.hexagon import scheduling, shapes, trials
from ccwrap.hexagon.checking import carry_out
from ccwrap.hexagon.code.walk import Cost
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.hexagon.scheduling import Site, Table
from ccwrap.predict.decision import Decision
from tests.support import cross
from tests.support.tracing import Trace, trace

SOURCES = sorted(Path(__file__).with_name("kernels").glob("*.c"))
FLAGS = ("-O3", *cross.HEXAGON)
NAME = "kernel"


class Kernel:
    def __init__(self, source: Path, clang: str, folder: Path) -> None:
        self.source, self.clang, self.folder = source, clang, folder
        self.unit = Unit(toolchain.find(clang, False, ""), source, FLAGS, 600)
        self.function = self.unit.module.functions[NAME]
        self.offered = {group: shapes.offered(self.function, group) for group in shapes.groups(self.function)}
        self._driver = folder / f"{source.stem}-driver.o"
        processes.check([clang, *FLAGS, "-O1", "-DDRIVER", "-c", str(source), "-o", str(self._driver)], 60)
        self._costs: dict[str, Cost] = {}
        self._expected = b""
        self.plain = self.traced(self.unit.plain)

    def traced(self, content: bytes) -> Trace:
        """Raises RuntimeError unless it prints what clang's build does."""
        (built := self.folder / "kernel.o").write_bytes(content)
        status, printed = cross.run(self.clang, "hexagon", built, self._driver)
        self._expected = self._expected or printed
        if status or not printed or printed != self._expected:
            raise RuntimeError(f"{self.source.stem} ends with {status} and prints {printed!r}, not {self._expected!r}")
        return trace(self.folder / "program", NAME)

    @cached_property
    def tables(self) -> dict[Site, Table]:
        """Of every choice."""
        try_out = partial(trials.try_out, self.unit.tools, self.unit.module)
        return scheduling.sweep(try_out, {(NAME, group): own for group, own in self.offered.items() if own})

    def looked_up(self, wanted: Mapping[str, Sequence[FunctionPlan]]) -> dict[str, list[trials.Outcome]]:
        """As `trials.try_out`, from the tables."""
        known = {
            str(scheduling.plan_of(group, table, choice)): outcome
            for (_, group), table in self.tables.items()
            for choice, outcome in table.items()
        }
        return {name: [known[str(plan)] for plan in plans] for name, plans in wanted.items()}

    def cost(self, plan: FunctionPlan, is_checked: bool = True) -> Cost:
        if (key := f"{plan} {is_checked}") not in self._costs:
            unit, decisions = self.unit, {NAME: (OnTrial if is_checked else Decision)(plan)}
            content = carry_out(unit.tools, unit.module, decisions, unit.plain)[1].object
            self._costs[key] = self.traced(content).cost if content else self.plain.cost
        return self._costs[key]


def kernels(clang: str, folder: Path) -> Iterator[Kernel]:
    return (Kernel(source, clang, folder) for source in SOURCES)


def speedups(pairs: Iterable[tuple[Cost, Cost]]) -> tuple[float, float, float]:
    """For clang's cost and another: the geometric means in cycles and in packets, and the least of all ratios."""
    cycles, packets = zip(*((a.cycles / b.cycles, a.packets / b.packets) for a, b in pairs), strict=True)
    return statistics.geometric_mean(cycles), statistics.geometric_mean(packets), min(*cycles, *packets)


def share(speedup: float, best: float) -> float:
    return math.log(speedup) / math.log(best)
