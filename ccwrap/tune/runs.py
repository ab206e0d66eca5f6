"""Run the workload in the copy, with chosen binaries in place, and check and cost each run."""

from __future__ import annotations

import contextlib
import copy
import math
import os
import re
import shutil
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.measure import energy
from ccwrap.measure.execution import Execution, execute
from ccwrap.measure.outputs import STDOUT, Outputs
from ccwrap.tune.build import Build
from ccwrap.tune.tree import Tree
from ccwrap.tune.workload import Workload

_BASELINE_RUNS = 3


def gauge_for(workload: Workload, cwd: Path, environment: Mapping[str, str] = os.environ) -> energy.Gauge | None:
    """None unless the objective is energy. Raises UserError when it is and nothing can measure it."""
    if workload.objective == "estimated energy":
        return energy.estimated
    if workload.objective != "energy":
        return None
    if workload.meter:
        return energy.Meter(workload.meter, cwd, environment)
    if (rapl := energy.Rapl()).zones and not rapl.unreadable:
        return rapl
    lack = f"{rapl.unreadable[0]} cannot be read" if rapl.unreadable else f"{energy.POWERCAP} has no RAPL counter"
    raise UserError(
        f"energy cannot be measured: {lack}, and [tune] has no meter; "
        "give one, or ask for an estimate with --estimate-energy"
    )


@dataclass(frozen=True)
class Run:
    execution: Execution
    outputs: Outputs
    joules: float | None


class Runner:
    """One command. Creating it runs plain clang's build a few times, to learn what is right and how long it takes."""

    def __init__(self, workload: Workload, build: Build, command: str, folder: Path) -> None:
        self.workload, self.command = workload, command
        self._tree, self._environment = build.tree, build.environment
        self._command = build.tree.relocated(command)
        self._gauge = gauge_for(workload, build.tree.root, build.environment)
        self._saved = folder / "outputs"
        if not self._saved.exists():  # an output may be an input too, so each run starts from the same content
            self._saved.mkdir()
            for index, path in enumerate(self._paths()):
                if path.is_file():
                    shutil.copy2(path, self._saved / str(index))
        self.timeout = max(workload.budget, 600)
        runs = [self._baseline(None)]
        self.expected = runs[0].outputs
        runs += [self._baseline(self.expected) for _ in range(_BASELINE_RUNS - 1)]
        self.seconds = statistics.median(run.execution.seconds for run in runs)
        self.timeout = 10 * self.seconds + 3
        busy = statistics.median(run.execution.cpu_seconds / run.execution.seconds for run in runs)
        self._waits = min(run.execution.waiting_seconds for run in runs)
        cpu_seconds = statistics.median(run.execution.cpu_seconds for run in runs)
        threads = statistics.median(run.execution.threads for run in runs)
        self.is_serial = busy < 1.05 and threads < 1.25 and cpu_seconds > 0.15 * (cpu_seconds + self._waits)

    def _paths(self) -> list[Path]:
        paths = [self._tree.root / name for name in self.workload.outputs]
        for name, path in zip(self.workload.outputs, paths, strict=True):
            if path.is_dir() or not path.resolve().is_relative_to(self._tree.root):
                raise UserError(f"the output {name} must be a file inside the tree, not a folder or a link out of it")
        return paths

    def _baseline(self, expected: Outputs | None) -> Run:
        run = self.run(watch=True)
        built = f"`{self.command}`, as plain clang builds it,"
        if run.execution.status != 0:
            when = "" if expected is None else " when run again"
            raise UserError(f"the baseline fails: {built} {run.execution.ending}{when}\n{run.execution.tail}".rstrip())
        if missing := [name for name, content in run.outputs.items() if content is None]:
            if self.command == self.workload.run:  # the second input may write fewer
                raise UserError(f"{built} does not write the output {missing[0]}")
        if difference := self.workload.check.difference(expected or {}, run.outputs):
            advice = "drop lines that vary with `filter` in [tune]"
            raise UserError(f"the baseline is not repeatable: run again, {built} differs: {difference}; {advice}")
        return run

    @property
    def identity(self) -> str:
        """Changes with the input, as far as an exact output shows it."""
        check = self.workload.check
        contents = self.expected.values() if check.is_exact else ()
        return files.digest(self.command, *(b"".join(check.lines(content or b"")) for content in contents))

    def moved(self, tree: Tree, libraries: Iterable[str]) -> Runner:
        """The same in a copy of the built tree. Its programs may have the original's path to these libraries."""
        other = copy.copy(self)
        other._tree, other._command = tree, tree.relocated(self._command)
        other._environment = {name: tree.relocated(value) for name, value in self._environment.items()}
        if folders := [str((tree.root / name).parent) for name in libraries]:
            folders += filter(None, [other._environment.get("LD_LIBRARY_PATH")])
            other._environment["LD_LIBRARY_PATH"] = ":".join(folders)
        return other

    def remove(self, binaries: Iterable[str]) -> None:
        for name in binaries:
            (self._tree.root / name).unlink(missing_ok=True)

    def install(self, binaries: Mapping[str, Path]) -> None:
        self.remove(binaries)
        for name, built in binaries.items():
            os.link(built, self._tree.root / name)

    def run(self, added: Mapping[str, str] | None = None, patience: float = 1, watch: bool = False) -> Run:
        paths = self._paths()
        for index, path in enumerate(paths):
            path.unlink(missing_ok=True)
            if (saved := self._saved / str(index)).exists():
                shutil.copy2(saved, path)

        def once() -> Execution:
            environment = {**self._environment, **(added or {})}
            return execute(self._command, self._tree.root, environment, self.timeout * patience, watch)

        execution, joules = self._gauge(once) if self._gauge and not added else (once(), None)
        written = {
            n: p.read_bytes() if p.is_file() else None for n, p in zip(self.workload.outputs, paths, strict=True)
        }
        return Run(execution, {STDOUT: execution.stdout, **written}, joules)

    def fault(self, run: Run) -> tuple[str, str] | None:
        """The kind of fault and what happened, if the run was not right."""
        if run.execution.status != 0:
            return "hang" if run.execution.status is None else "crash", f"`{self.command}` {run.execution.ending}"
        difference = self.workload.check.difference(self.expected, run.outputs)
        return ("wrong output", f"from `{self.command}`, {difference}") if difference else None

    def _printed_time(self, execution: Execution) -> float:
        """The sum, if it prints several."""
        lines = (execution.stdout + b"\n" + execution.stderr).decode(errors="replace").splitlines()
        found = [match[1] or "" for line in lines if (match := re.search(self.workload.clock, line))]
        with contextlib.suppress(ValueError):
            if 0 < (total := sum(int(text, 16) if text.startswith("0x") else float(text) for text in found)) < math.inf:
                return total
        what = f"{', '.join(found[:3])}, which is no time above 0," if found else "nothing"
        raise UserError(f"the clock {self.workload.clock!r} finds {what} in what `{self.command}` prints")

    def cost(self, run: Run) -> float:
        """No plan changes how long a serial program waits, and other work disturbs its CPU time far less."""
        if self.workload.clock:
            return self._printed_time(run.execution)
        if run.joules is None:
            by_cpu = self.is_serial and run.execution.cpu_seconds
            return run.execution.cpu_seconds + self._waits if by_cpu else run.execution.seconds
        if run.joules <= 0:
            raise UserError(f"the energy reading did not rise during `{self.command}`; it must count joules so far")
        return run.joules
