"""Run each search and its baselines over 10 seeds, print Markdown tables, and plot their convergence."""

from __future__ import annotations

import argparse
import math
import statistics
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from benchmarks.searches import functions, nests, plot
from benchmarks.searches.case import Case
from benchmarks.searches.curves import Curves, Method, race, rank_sum
from ccwrap.search import baselines, mining, swarm
from tests.support import printing

LOOP_TRIALS = 200
SEQUENCE_TRIALS = 100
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


def _cell(ours: Curves, other: Curves, trials: int) -> str:
    median = f"{other.median[trials - 1]:.3f}"
    if other is ours:
        return median
    (p, a12), (own, theirs) = rank_sum(ours.at(trials), other.at(trials)), race(ours, other)
    return f"{median} (p {p:.2g}, A12 {a12:.2f}); {'never' if own == math.inf else own}/{theirs}"


def compare(methods: Mapping[str, Method], cases: Iterable[Case], seeds: range, trials: int) -> plot.Results:
    """The first method is ours, and the rest are its baselines."""
    printing.head(f"After {trials} trials", *methods)
    results = {}
    for case in cases:
        results[case.name] = {name: Curves.of(method, case, seeds, trials) for name, method in methods.items()}
        curves = list(results[case.name].values())
        printing.row(case.name, *(_cell(curves[0], each, trials) for each in curves))
    return results


def _ratios(results: plot.Results) -> Iterator[str]:
    """Against each baseline, the trials that ours needs for its result over those that it needed."""
    for name in list(MINERS)[1:]:
        races = [race(next(iter(curves.values())), curves[name]) for curves in results.values() if name in curves]
        yield f"{statistics.geometric_mean(ours / theirs for ours, theirs in races):.2f}" if races else ""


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
    printing.head("Ratio of trials", *list(MINERS)[1:])
    _, inlined, unoptimised = rows.values()
    for title, results in (rows | {"size, all eight": {**inlined, **unoptimised}}).items():
        printing.row(title, *_ratios(results))
    if options.plot:
        plot.draw(rows, options.plot)


if __name__ == "__main__":
    main()
