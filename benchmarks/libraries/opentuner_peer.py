"""Let OpenTuner's default ensemble search clang's flags for each program. Needs the `benchmarks` extra."""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import random
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy
import opentuner
from opentuner.tuningrunmain import TuningRunMain

from benchmarks.libraries import flag_space, programs, running

PAIRS = 3
# A trial that would take the lead gets more pairs, or one lucky timing would lead for the rest of the search.
LEADER_PAIRS = 7
CLEAR_LOSS = 1.15


class Rejected(Exception):
    """The candidate's output is not the baseline's."""


class Trials:
    """Scores flags by time relative to -O3, and records each new best."""

    def __init__(self, project: Path) -> None:
        self.start = time.monotonic()
        self.project = project
        self.baseline = running.make(project).rename(project / "baseline")
        self.build_seconds = self.elapsed()
        self.run_seconds, self.expected = running.run(self.baseline, project)
        self.expected_second = running.run(self.baseline, project, 2)[1]
        self.best = 1.0
        self.count = self.rejected = 0
        self.improvements: list[dict[str, Any]] = []

    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def _seconds(self, app: Path) -> float:
        seconds, output = running.run(app, self.project, timeout=1 + 10 * self.run_seconds)
        if output != self.expected:
            raise Rejected
        return seconds

    def _pair(self, app: Path, index: int) -> float:
        seconds = {side: self._seconds(side) for side in ((app, self.baseline) if index % 2 else (self.baseline, app))}
        return seconds[app] / seconds[self.baseline]

    def _measure(self, flags: str) -> float:
        app = running.make(self.project, flags=flags, timeout=5 + 5 * self.build_seconds)
        ratios = [self._pair(app, 0)]
        if ratios[0] < CLEAR_LOSS * self.best:
            ratios += [self._pair(app, index) for index in range(1, PAIRS)]
        if statistics.median(ratios) < self.best:
            ratios += [self._pair(app, index) for index in range(PAIRS, LEADER_PAIRS)]
            if running.run(app, self.project, 2)[1] != self.expected_second:
                raise Rejected
        return statistics.median(ratios)

    def score(self, flags: str) -> float:
        if flags == "-O3":
            return 1.0
        self.count += 1
        try:
            ratio = self._measure(flags)
        except (Rejected, RuntimeError, subprocess.TimeoutExpired) as error:
            print(f"rejected {flags}: {error!r:.2000}", flush=True)
            self.rejected += 1
            return math.inf
        if ratio < self.best:
            self.best = ratio
            self.improvements.append({"seconds": round(self.elapsed(), 1), "flags": flags, "speedup": 1 / ratio})
        return ratio


class Interface(opentuner.MeasurementInterface):  # type: ignore[misc]
    def __init__(self, arguments: argparse.Namespace, trials: Trials) -> None:
        manipulator = opentuner.ConfigurationManipulator()
        for name, values in flag_space.SPACE.items():
            manipulator.add_parameter(opentuner.EnumParameter(name, list(values)))
        super().__init__(arguments, manipulator=manipulator)
        self.trials = trials

    def seed_configurations(self) -> list[dict[str, str]]:
        return [{name: values[0] for name, values in flag_space.SPACE.items()}]

    def run(self, desired_result: Any, input: Any, limit: float) -> Any:
        ratio = self.trials.score(flag_space.flags(desired_result.configuration.data))
        return opentuner.Result(time=ratio, state="OK" if math.isfinite(ratio) else "ERROR")

    def save_final_config(self, configuration: Any) -> None:
        """The trials already hold it."""


def search(name: str, budget: float) -> dict[str, Any]:
    random.seed(name)
    numpy.random.seed(random.getrandbits(32))
    # OpenTuner writes its log to the working directory.
    with tempfile.TemporaryDirectory(prefix="ccwrap-opentuner-") as folder, contextlib.chdir(folder):
        trials = Trials(programs.prepare(name, Path(folder, name)))
        words = ["--parallelism=1", "--no-dups", "--database=sqlite://", f"--stop-after={budget - trials.elapsed()}"]
        arguments = opentuner.default_argparser().parse_args(words)
        TuningRunMain(Interface(arguments, trials), arguments).main()
    return {
        "flags": trials.improvements[-1]["flags"] if trials.improvements else "-O3",
        "speedup": 1 / trials.best,
        "budget": budget,
        "seconds": round(trials.elapsed(), 1),
        "trials": trials.count,
        "rejected": trials.rejected,
        "improvements": trials.improvements,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", type=programs.known, default=programs.PROGRAMS)
    parser.add_argument("--budget", type=float, default=600, help="seconds per program, builds included")
    parser.add_argument("--results", type=Path, default=programs.BUILD / "opentuner")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="opentuner")  # SQLAlchemy's, on every trial
    options.results.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        path = options.results / f"{name}.json"
        if not path.exists() or json.loads(path.read_text())["budget"] != options.budget:
            result = search(name, options.budget)
            path.write_text(json.dumps(result, indent=1) + "\n")
            print(f"{name}: {result['speedup']:.3f}x after {result['trials']} trials: {result['flags']}", flush=True)


if __name__ == "__main__":
    main()
