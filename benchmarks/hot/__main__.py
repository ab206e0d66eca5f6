"""Time the trials, and estimate what each transformation would add to the whole programs' speed under ccwrap."""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from benchmarks import chart, figures
from benchmarks.hot import limits, shares
from benchmarks.hot.timing import Bench, Speedups
from benchmarks.whole.recipes import NUMERIC
from ccwrap.measure.timer import OutputDiffers
from ccwrap.train.programs import labels
from tests.support import printing
from tests.support.sandbox import sandbox

_PLANNED = "proposed"  # the labels' name for the planner's own choice


@dataclass(frozen=True)
class Program:
    """Its times are shares of plain clang's run."""

    name: str
    today: float
    savings: list[tuple[str, float]]  # by trial, beyond ccwrap

    def gain(self, trials: Collection[str]) -> float:
        return self.today / (self.today - sum(saving for trial, saving in self.savings if trial in trials))


def _program(
    name: str, today: float, plain: shares.Shares, planned: shares.Shares | None, timed: Mapping[str, Speedups]
) -> Program:
    """Where a function's time under ccwrap was not measured in place, it is taken to gain as its trial does."""
    savings = []
    for row in limits.rows(name, plain):
        if trial := timed.get(row.rewrite):
            now = sum(planned[function] for function in row.functions) if planned else row.share / trial.ccwrap
            savings.append((row.rewrite, row.part * max(0, now - row.share / trial.rewritten)))
    return Program(name, today, savings)


def _ranking(timed: Mapping[str, Speedups]) -> None:
    measured, sampled = chart.programs(figures.PAGE.read_text()), shares.development()
    numeric = [_program(r.name, 1 / measured[r.name][0].speed_up, sampled[r.name], None, timed) for r in NUMERIC]
    runs = {label.package: label.samples[_PLANNED] / label.samples[labels.PLAIN] for label in labels.read(labels.PATH)}
    planned = shares.training(_PLANNED)
    training = [_program(name, runs[name], plain, planned[name], timed) for name, plain in shares.training().items()]

    def means(trials: Collection[str]) -> list[float]:
        return [statistics.geometric_mean(each.gain(trials) for each in group) for group in (numeric, training)]

    printing.head(
        "Estimated gain over ccwrap", f"Numeric ({len(numeric)})", f"Training ({len(training)})", "From 1.05x up"
    )
    for title, trials in sorted(limits.TRANSFORMATIONS.items(), key=lambda item: means(item[1]), reverse=True):
        gains = sorted(((each.gain(trials), each.name) for each in numeric + training), reverse=True)
        where = ", ".join(f"{name} {gain:.2f}" for gain, name in gains if gain >= 1.05)
        printing.row(title, *(f"{mean:.3f}" for mean in means(trials)), where)
    printing.row("All of them", *(f"{mean:.3f}" for mean in means(timed)), "")


def main() -> None:
    names = [name for trials in limits.TRANSFORMATIONS.values() for name in trials]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", nargs="+", choices=names, default=names, metavar="TRIAL", help="and rank nothing")
    chosen = parser.parse_args().trials
    timed: dict[str, Speedups] = {}
    printing.head("Transformation", "Trial", "ccwrap", "Rewritten", "Control")
    with sandbox("clang-19") as box:
        bench = Bench(box)
        for title, trials in limits.TRANSFORMATIONS.items():
            for number, name in enumerate(each for each in trials if each in chosen):
                try:
                    timed[name] = bench.time(name)
                except OutputDiffers as error:
                    raise SystemExit(f"{name}: {error}; build 1 is ccwrap's, and 2 is the rewritten form") from None
                link = f"[{name}](hot/trials/{name}.c)"
                printing.row("" if number else title, link, *(f"{speedup:.2f}" for speedup in timed[name]))
    if len(timed) == len(names):
        _ranking(timed)


if __name__ == "__main__":
    main()
