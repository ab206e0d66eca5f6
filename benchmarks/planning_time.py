"""The time that graphs and inference take per function of the development set, with the model loaded."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.libraries import programs
from benchmarks.libraries.recipes import RECIPES
from benchmarks.loop_programs import FLAGS, PROGRAMS
from ccwrap.core import installation
from ccwrap.driver.unit import Unit
from ccwrap.predict import card
from ccwrap.program import reader
from ccwrap.program.trees import Trees
from ccwrap.speed import legality, screen
from ccwrap.speed.model import Model
from tests.support import printing
from tests.support.sandbox import Sandbox, sandbox


def _sources(box: Sandbox) -> Iterator[tuple[Path, list[str]]]:
    yield from ((source, FLAGS) for source in PROGRAMS)
    for name in programs.NUMERIC:
        project = programs.prepare(name, box.folder / name)
        flags = ["-O3", *RECIPES[name].flags.replace("-Ilib", f"-I{project}/lib").split()]
        listed = (word for word in (project / "Makefile").read_text().split() if word.startswith("lib/"))
        yield from (((project / word).with_suffix(".c"), flags) for word in listed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ast", action="store_true", help="for the two-view model, with its second front end and parse"
    )
    options = parser.parse_args()
    model = Model(installation.MODELS, card.NAME_WITH_AST if options.ast else card.NAME)
    times: dict[str, list[float]] = {"asked about": [], "given a plan": []}
    with sandbox() as box:
        for source, flags in _sources(box):
            unit = Unit(box.toolchain, source, flags)
            trees = Trees(box.toolchain, unit.tools.job, 60)
            for function in unit.module.functions.values():
                if not (screen.dismissal(function) or legality.function_refusal(function)):
                    start = time.perf_counter()
                    tree = trees(function) if options.ast else None
                    if tree or not options.ast:
                        forecast = model.forecast(function, reader.read(function), box.toolchain.major, tree)
                        plan, _ = model.pricing.menu(forecast).choose()
                        times["asked about"].append(1000 * (time.perf_counter() - start))
                        times["given a plan"] += times["asked about"][-1:] * bool(plan)
    printing.head("Functions", "Count", "Mean ms", "Median", "Longest")
    for name, each in times.items():
        printing.row(name, len(each), *(f"{of(each):.1f}" for of in (statistics.fmean, statistics.median, max)))


if __name__ == "__main__":
    main()
