"""Run both sides of a pair at once on one core, each in its own copy of the built tree.

The kernel then alternates them every few milliseconds, so whatever else slows the machine slows both
alike. On a shared host that makes the ratio of their CPU times about ten times as exact as that of two runs in a row.

The second copy must run its own binaries, and two baselines at once must both be right. Otherwise pairs run in a row. A
fault counts only if it also shows in a run alone.
"""

from __future__ import annotations

import os
import random
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from ccwrap.measure import execution
from ccwrap.tune.runs import Run, Runner
from ccwrap.tune.tree import Tree, remove

Binaries = Mapping[str, Path]
_PROOFS = 2
_Side = TypeVar("_Side")


class Twin:
    def __init__(self, runner: Runner, tree: Tree, binaries: Binaries) -> None:
        self._runners = runner, runner.moved(tree, [name for name in binaries if ".so" in Path(name).name])
        cores = sorted(os.sched_getaffinity(0))
        self._core = cores[os.getpid() % len(cores)]

    def run(self, first: Binaries, second: Binaries) -> list[Run]:
        def side(runner: Runner, binaries: Binaries) -> Run:
            os.sched_setaffinity(0, {self._core})  # of this thread, and so of what it starts
            runner.install(binaries)
            return runner.run(patience=2)

        sides: list[Future[Run]] = []
        with ThreadPoolExecutor(2) as pool:
            try:
                for runner, binaries in zip(self._runners, (first, second), strict=True):
                    sides.append(pool.submit(side, runner, binaries))
                return [each.result() for each in sides]
            finally:
                while wait(sides, 0.05).not_done:  # again and again, since a side may not have started yet
                    execution.kill_running()

    def works(self, binaries: Binaries) -> bool:
        """Whether the copy runs its own binaries, and two runs at once leave each other alone."""
        original, copy = self._runners
        original.remove(binaries)
        copy.install(binaries)
        if copy.fault(copy.run()):
            return False
        return not any(original.fault(run) for _ in range(_PROOFS) for run in self.run(binaries, binaries))


def for_each(runners: Sequence[Runner], tree: Tree, link: Callable[[], Binaries]) -> dict[Runner, Twin]:
    """Those whose runs can share a core. Any earlier twins are void. `link` makes binaries that are right."""
    workload = runners[0].workload
    if not (workload.objective == "time" and workload.overlap and runners[0].is_serial):
        return {}
    remove(folder := tree.root.parent.with_name("twin"))
    (copy := Tree((str(tree.root),), folder)).copy((), touch=False)
    binaries = link()
    twins = {each: Twin(each, copy, binaries) for each in runners if each.is_serial}
    return {runner: each for runner, each in twins.items() if each.works(binaries)}


def shuffled(
    sides: Sequence[_Side], link: Callable[[_Side, int, str], Binaries], draw: random.Random
) -> list[Binaries]:
    """Each in a fresh layout. A new file often gets the old one's pages, so which side gets which is drawn too."""
    places = enumerate(draw.sample(range(len(sides)), len(sides)))
    linked = {side: link(sides[side], draw.getrandbits(40), f"shuffled-{place}") for place, side in places}
    return [linked[side] for side in range(len(sides))]


def ratio(
    runner: Runner,
    twin: Twin | None,
    pair: Sequence[Binaries],
    we_start: bool,
    alone: Callable[[Binaries, bool], float],
    both_orders: bool,
) -> float:
    """Their cost over ours, which are the first of the pair. `alone` costs a run by itself, told whether it is ours."""
    sides = [we_start, not we_start]
    if twin:
        runs = twin.run(*(pair[not side] for side in sides))
        if not any(map(runner.fault, runs)):  # a fault counts only if it also shows in a run alone
            return runner.cost(runs[we_start]) / runner.cost(runs[not we_start])
    costs = {True: 0.0, False: 0.0}
    for side in sides + sides[::-1] if both_orders else sides:
        costs[side] += alone(pair[not side], side)
    return costs[False] / costs[True]
