"""Run each search and its baselines over 10 seeds, print Markdown tables, and plot their convergence."""

from __future__ import annotations

import argparse
import math
import statistics
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from benchmarks.searches import functions, nests, plot
from benchmarks.searches.case import Case
from benchmarks.searches.curves import Curves, Method, race, rank_sum
from ccwrap.search import baselines, mining, swarm

LOOP_TRIALS = 200
SEQUENCE_TRIALS = 100
EARLY = 20  # the fewest trials that a function gets when tuning
COMMON: dict[str, Method] = {"GA": baselines.genetic, "random": baselines.random}
SWARMS: dict[str, Method] = {
    "AMPSO": swarm.search,
    "published": partial(swarm.search, particles=20, generations=30, published=True),
    **COMMON,
}
MINERS: dict[str, Method] = {
    "FHIA-FSM": mining.search,
    "published": partial(mining.search, population=10, published=True),
    **COMMON,
    "truncation": baselines.truncation,
}


def _result(ours: Curves, other: Curves, trials: int) -> str:
    median = f"{other.median[trials - 1]:.3f}"
    if other is ours:
        return median
    p, a12 = rank_sum(ours.at(trials), other.at(trials))
    return f"{median} (p {p:.2g}, A12 {a12:.2f})"


def compare(methods: Mapping[str, Method], cases: Iterable[Case], seeds: range, trials: int) -> plot.Results:
    """The first method is ours, and the rest are its baselines."""
    first, *others = methods
    ratios: dict[str, list[float]] = {name: [] for name in others}
    results = {}
    print(f"\n| Problem | Search | After {EARLY} | After {trials} | Trials to its result: {first} / itself |")
    print("|---|---|---|---|---|")
    for case in cases:
        curves = results[case.name] = {name: Curves.of(method, case, seeds, trials) for name, method in methods.items()}
        for name in methods:
            cells = [_result(curves[first], curves[name], count) for count in (EARLY, trials)]
            if name == first:
                print(f"| {case.name} | {name} | {' | '.join(cells)} | |")
                continue
            ours, theirs = race(curves[first], curves[name])
            ratios[name].append(ours / theirs)
            print(f"| | {name} | {' | '.join(cells)} | {'never' if ours == math.inf else ours} / {theirs} |")
    print(f"\n| {first} against | Ratio of trials, geometric mean | Worst problem |\n|---|---|---|")
    for name, each in ratios.items():
        print(f"| {name} | {statistics.geometric_mean(each):.2f} | {max(each):.2f} |")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="other problems and seeds, for changing a search")
    parser.add_argument("--plot", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    seeds = range(100, 110) if options.development else range(10)
    loops = map(nests.case, nests.DEVELOPMENT if options.development else nests.REPORTED)
    kernels = functions.DEVELOPMENT_KERNELS if options.development else functions.REPORTED_KERNELS
    sources = functions.DEVELOPMENT_FILES if options.development else functions.REPORTED_FILES
    rows = {
        "time / clang's": compare(SWARMS, loops, seeds, LOOP_TRIALS),
        "size / default's, after inlining": compare(MINERS, map(functions.inlined, kernels), seeds, SEQUENCE_TRIALS),
        "size / default's, unoptimised": compare(MINERS, map(functions.unoptimised, sources), seeds, SEQUENCE_TRIALS),
    }
    if options.plot:
        plot.draw(rows, options.plot)


if __name__ == "__main__":
    main()
