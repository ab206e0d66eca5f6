"""Time one whole build of the programs against another, each pair of runs in two fresh code layouts."""

from __future__ import annotations

import random
import time
from collections.abc import Mapping

from ccwrap.measure.estimate import Estimate
from ccwrap.tune import twin
from ccwrap.tune.linking import Link, Linker
from ccwrap.tune.runs import Runner
from ccwrap.tune.tree import Tree

Side = Mapping[str, Link]  # by the path of each binary in the tree
MIN_LAYOUTS, MAX_LAYOUTS = 6, 40
_EXACT_ENOUGH = 1.01  # from the interval's low end to its high one


class Faulty(Exception):
    """A run crashed, hung or gave another output."""


class Duel:
    """`side` is any that is right."""

    def __init__(self, runners: list[Runner], tree: Tree, linker: Linker, side: Side) -> None:
        self._linker, self._draw = linker, random.Random()
        self._twins = twin.for_each(runners, tree, lambda: self.linked(side, None, "duel"))

    def linked(self, side: Side, layout: int | None, name: str) -> twin.Binaries:
        return self._linker.link_all(side, dict.fromkeys(side, {}), layout, name)

    def gain(self, runner: Runner, ours: Side, theirs: Side, seconds: float = 0) -> Estimate:
        """Of our side. After the fewest layouts it goes on while there is time and doubt. Raises Faulty."""

        def alone(binaries: twin.Binaries, _is_ours: bool) -> float:
            runner.install(binaries)
            if fault := runner.fault(run := runner.run(patience=3)):
                raise Faulty(": ".join(fault))
            return runner.cost(run)

        ratios, deadline = list[float](), time.monotonic() + seconds
        while True:
            binaries = twin.shuffled([ours, theirs], self.linked, self._draw)
            ratios.append(twin.ratio(runner, self._twins.get(runner), binaries, bool(len(ratios) % 2), alone, True))
            if len(ratios) >= MIN_LAYOUTS:
                found = Estimate.of_few(ratios)
                if len(ratios) == MAX_LAYOUTS or time.monotonic() > deadline or found.high < _EXACT_ENOUGH * found.low:
                    return found
