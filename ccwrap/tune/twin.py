"""Run both sides of a pair at once on one core, each in its own copy of the built tree.

The kernel then alternates them every few milliseconds, so whatever else slows the machine slows both
alike. On a shared host that makes the ratio of their CPU times about ten times as exact as that of two runs in a row.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from ccwrap.measure import execution
from ccwrap.tune.runs import Run, Runner
from ccwrap.tune.tree import Tree

Binaries = Mapping[str, Path]
_PROOFS = 2


def copy_of(tree: Tree) -> Tree:
    twin = Tree((str(tree.root),), tree.root.parent.with_name("twin"))
    twin.copy((), touch=False)
    return twin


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
