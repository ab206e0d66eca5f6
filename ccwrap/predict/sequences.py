"""The sequence model: it ranks the portfolios for size, and names a pass sequence for speed when it is sure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import card, sketch
from ccwrap.predict.session import load
from ccwrap.predict.sketch import Array, Sketch
from ccwrap.program.module import Function, Module


def confident(speeds: Array, caution: float, threshold: float) -> int | None:
    """The sequence whose gain clears the threshold by most after the members' doubt, given their log speed-ups."""
    sure = speeds.mean(0) - caution * speeds.std(0)
    return int(sure.argmax()) if sure.max() > threshold else None


class SequenceModel:
    def __init__(self, folder: str) -> None:
        self.card, self._session = load(folder, card.NAME_OF_SEQUENCES, sketch.SCHEMA)
        self.portfolios: dict[str, list[str]] = self.card.record["portfolios"]

    def outputs(self, given: Sketch) -> list[Array]:
        """Rounded, so that the last bits of this CPU's kernels are unlikely to tip a decision."""
        return [output.round(3) for output in self._session.run(None, given._asdict())]

    def rank(self, module: Module, major: int, level: str, measured: Mapping[str, Sequence[int]]) -> dict[str, Any]:
        """The data of a `Ranking`."""
        family = module.target.size_family
        by_function, by_file, _ = self.outputs(sketch.sketch(module, major, level, measured))
        rows, number = by_function.mean(0), SIZE_FAMILIES.index(family)
        for_files = sketch.ranking(by_file.mean(0)[0, number].tolist(), sketch.FILE_RECIPES)
        return {
            "portfolio": self.portfolios[family],
            "functions": {
                name: sketch.ranking(row[number].tolist(), sketch.RECIPES)
                for name, row in zip(measured, rows, strict=True)
            },
            "file": [self.portfolios[f"{family} files"][rank] for rank in for_files],
        }

    def for_speed(self, function: Function, major: int) -> tuple[tuple[str, ...], float]:
        """A sequence, which is empty to abstain, and the logarithm of its predicted speed-up."""
        speeds = self.outputs(sketch.for_speed(function, major))[2][:, 0] / 100
        if (best := confident(speeds, self.card.caution, self.card.threshold)) is None:
            return (), 0.0
        return tuple(self.portfolios["speed"][best].split()), float(speeds[:, best].mean())
