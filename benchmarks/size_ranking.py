"""On the development set, compare the model's top three recipes with the whole portfolio and with a fixed three.

Every figure is of real objects. The fixed three are the best for the development set itself, in hindsight.
"""

from __future__ import annotations

import argparse
import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.libraries import programs
from benchmarks.libraries.recipes import RECIPES
from ccwrap.core import installation, toolchain
from ccwrap.core.plan import SizePlan
from ccwrap.core.steps import Recipe
from ccwrap.driver.unit import Unit
from ccwrap.predict.sequences import SequenceModel
from ccwrap.predict.sketch import best_fixed
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler
from ccwrap.size.shrinking import Ranking, by_ranking
from ccwrap.train.sizes.machines import MACHINES
from tests.support import printing


class Remembering(Recompiler):
    def __init__(self, own: Recompiler) -> None:
        super().__init__(own.tools, own.front, own.inlined, own.plain)
        self.made: list[tuple[SizePlan, Object]] = []

    def compile(self, plan: SizePlan, extra: Sequence[str] = ()) -> Object:
        if not (made := next((made for known, made in self.made if known == plan), None)):
            self.made.append((plan, made := super().compile(plan, extra)))
        return made


def library_files(machine: str) -> Iterator[Remembering]:
    clang = toolchain.find(programs.CLANG, False, "")
    for name in programs.PROGRAMS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(programs.prepare(name, Path(folder))):
            flags = ["-Oz", "-w", *RECIPES[name].flags.split(), *MACHINES[machine]]
            found = [Unit(clang, source, flags).recompiler() for source in programs.sources(name)]
        yield from (Remembering(each) for each in found if each.units)


def _fixed(files: Sequence[Remembering], rankings: Sequence[Ranking], portfolio: Sequence[Recipe]) -> list[Recipe]:
    """From the compiles of the whole portfolio, in which every function has had every recipe."""
    rows = []
    for each, ranking in zip(files, rankings, strict=True):
        trials = [ranking.at(rank, each.twins) for rank in range(len(portfolio))]
        costs = [each.costs(each.compile(each.admitted(SizePlan(trial, ranking.file[0])))) for trial in trials]
        plain = each.costs(each.plain)
        for name in ranking.functions:
            ranked = ranking.functions[each.twins.get(name, name)]
            rows.append([min(0, costs[ranked.index(recipe)][name] - plain[name]) for recipe in portfolio])
    return [portfolio[number] for number in best_fixed(np.array(rows), 3)]


def _fixed_for_files(
    files: Sequence[Remembering], plans: Sequence[SizePlan], portfolio: Sequence[Recipe]
) -> list[Recipe]:
    def change(each: Remembering, plan: SizePlan) -> int:
        return min(0, each.compile(each.admitted(plan)).size.fixed - each.plain.size.fixed)

    pairs = zip(files, plans, strict=True)
    table = np.array([[change(each, SizePlan(plan.functions, file)) for file in portfolio] for each, plan in pairs])
    return [portfolio[number] for number in sorted(best_fixed(table, 3), key=lambda number: table[:, number].sum())]


def compare(machine: str, model: SequenceModel) -> dict[str, float]:
    files = list(library_files(machine))
    ranked = [Ranking.from_data(model.rank(e.inlined, e.tools.toolchain.major, "z", e.measured)) for e in files]
    own, whole = ([tuple(r.split()) for r in model.portfolios[files[0].family + end]] for end in ("", " files"))
    found = {count: list(map(by_ranking, files, ranked, [count] * len(files))) for count in (3, len(own))}
    three, for_files = _fixed(files, ranked, own), _fixed_for_files(files, [e.plan for e in found[len(own)]], whole)
    fixed = [by_ranking(each, Ranking(dict.fromkeys(each.units, three), for_files), 3) for each in files]
    total = sum(each.plain.size.fixed for each in files)
    columns = {"top three": found[3], "fixed three": fixed, "portfolio": found[len(own)]}
    return {name: 1 - sum(each.object.size.fixed for each in column) / total for name, column in columns.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=["x86-64", "cortex-m4"])
    printing.head("Machine", "Top three", "Best fixed three", "Whole portfolio", "Share kept")
    for machine in parser.parse_args().machines:
        saved = compare(machine, SequenceModel(installation.MODELS))
        share = saved["top three"] / saved["portfolio"]
        printing.row(machine, *(f"{value:.2%}" for value in saved.values()), f"{share:.0%}")


if __name__ == "__main__":
    main()
