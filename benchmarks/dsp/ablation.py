"""What each part of a Hexagon plan gives, and each model, in packets under qemu: on the libraries and the kernels.

Plans are made as in a build, but in a library only for the functions that run over 1% of its packets.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.dsp.kernel import NAME, kernels
from benchmarks.dsp.library import LIBRARIES, Library
from benchmarks.dsp.rivals import MAJOR, Model, rivals
from ccwrap.core import installation, toolchain
from ccwrap.core.plan import FunctionPlan, Hint
from ccwrap.driver.unit import Unit
from ccwrap.hexagon import fixed_point, schedules, shapes
from ccwrap.hexagon.checking import carry_out
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.hexagon.schedules import ScheduleModel
from ccwrap.program.module import Function
from ccwrap.speed import screen
from tests.support import printing

_CLANG, _HOT, _TRIED = f"clang-{MAJOR}", 0.01, 4


class Way(NamedTuple):
    model: Model
    least: float  # the hope that is worth a trial
    allows: Callable[[Hint], bool] = lambda shape: True
    rewrites: bool = False

    def decision(self, function: Function) -> OnTrial:
        groups = [] if screen.dismissal(function) else shapes.groups(function)
        offers = {g: [n for n in shapes.offered(function, g) if self.allows(shapes.SHAPES[n])] for g in groups}
        offers = {group: own for group, own in offers.items() if own}
        forecasts = schedules.forecasts(function, offers, self.model(function), _TRIED, self.least) if offers else []
        return OnTrial(fixed_point.fitting(function) if self.rewrites else FunctionPlan(), forecasts=forecasts)

    def object(self, unit: Unit, names: Collection[str]) -> bytes:
        decisions = {name: self.decision(each) for name, each in unit.module.functions.items() if name in names}
        return carry_out(unit.tools, unit.module, decisions, unit.plain)[1].object or unit.plain


def _library(library: Library, folder: Path) -> Callable[[Way], float]:
    folder.mkdir()
    units = [Unit(toolchain.find(_CLANG, False, ""), source, library.flags(folder)) for source in library.sources]

    def run(contents: Sequence[bytes]) -> tuple[bytes, dict[str, int]]:
        for number, content in enumerate(contents):
            (folder / f"{number}.o").write_bytes(content)
        return library.run(_CLANG, [folder / f"{number}.o" for number in range(len(contents))], folder)

    remembered = cache(run)
    expected, plain = remembered(tuple(unit.plain for unit in units))
    hot = {name for name, count in plain.items() if count > _HOT * sum(plain.values())}

    def ratio(way: Way) -> float:
        printed, ours = remembered(tuple(way.object(unit, hot) for unit in units))
        if printed != expected:
            raise RuntimeError(f"{library.name} prints {printed!r}, not {expected!r}")
        return sum(plain.values()) / sum(ours.values())

    return ratio


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    model = ScheduleModel(installation.MODELS)
    shipped, least = cache(lambda function: model.outputs(function, MAJOR, None)), model.card.threshold
    parts = {
        "`unroll` and `ii`": Way(shipped, least, lambda shape: not shape.separate),
        "`unroll`, `ii` and `separate`": Way(shipped, least),
        "`fixed_point`": Way(shipped, least, lambda shape: False, True),
    }
    with tempfile.TemporaryDirectory() as folder:
        libraries = [_library(each, Path(folder, each.name)) for each in LIBRARIES]
        every = list(kernels(_CLANG, Path(folder)))

        def table(title: str, ways: dict[str, Way]) -> None:
            printing.head(title, "Libraries", "Without gsm", "Kernels")
            for name, way in ways.items():
                real = {library.name: ratio(way) for library, ratio in zip(LIBRARIES, libraries, strict=True)}
                small = [k.plain.cost.packets / k.traced(way.object(k.unit, [NAME])).cost.packets for k in every]
                columns = real.values(), [each for own, each in real.items() if own != "gsm"], small
                printing.row(name, *(f"{statistics.geometric_mean(each):.3f}" for each in columns))

        table("With only", parts)
        models = {name: Way(each, least) for name, each in rivals().items()}
        models["For the II alone"] = models["For the II alone"]._replace(allows=lambda shape: shape == Hint())
        table("Model", models)


if __name__ == "__main__":
    main()
