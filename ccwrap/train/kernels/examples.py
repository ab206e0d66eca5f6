"""Labels with their kernels' graphs, and as the tables that a network is fitted to."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np

from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.progress import counted
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import kernel, models
from ccwrap.opencl.features import Counts
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import CHOICES
from ccwrap.predict.arrays import Inputs, Vocabulary
from ccwrap.train.kernels import simulated
from ccwrap.train.kernels.labels import File, Label

_SIMULATED_WEIGHT = 0.15
_BLIND_SHARE = 0.15  # of the kernels are shown a second time, without their arguments


@dataclass(frozen=True, eq=False)
class Example:
    label: Label
    counts: Counts
    blind: Counts | None

    @classmethod
    def of(cls, label: Label, tools: Toolchain, store: Store) -> Example:
        work = (label.trials or label.races)[0].work
        try:
            expanded = expand(tools, label.source.encode(errors="surrogateescape"), label.options, Dialect())
            counts = Counts(kernel.read(tools, store, expanded, label.kernel), work)
        except UserError as error:
            raise UserError(f"{label.origin or f'kernel {label.seed}'}: {error}") from None
        is_blind = work.arguments and Random(label.source).random() < _BLIND_SHARE
        return cls(label, counts, Counts(counts.kernel, replace(work, arguments={})) if is_blind else None)

    def has(self, name: str) -> bool:
        return bool(self.label.races if name == models.MAPPING else self.label.trials)

    def rows(self, name: str) -> list[models.Row]:
        if name == models.MAPPING:
            return [(race.work, device) for race in self.label.races for device in race.seconds]
        return [(trial.work, trial.device) for trial in self.label.trials]

    def _times(self) -> tuple[list[models.Row], Inputs]:
        """After the measured rows comes a simulated GPU for each race, at a size up to 256 times as large."""
        rows, draw, pairs = self.rows(models.MAPPING), Random(self.label.source), list[tuple[int, int]]()
        times: list[float] = []
        for race in self.label.races:
            pairs += combinations(range(len(times), len(times) + len(race.seconds)), 2)
            times += race.seconds.values()
        weights = [1.0] * len(times)
        for race in self.label.races:
            work, scale = race.work, 1 << draw.randrange(9)
            work = replace(work, whole=(*work.whole[:-1], scale * work.whole[-1]), transfer=scale * work.transfer)
            rows.append((work, simulated.gpu(draw)))
            times.append(simulated.seconds(self.counts, *rows[-1]))
            weights.append(_SIMULATED_WEIGHT)
        first, second = np.array(pairs, np.int64).reshape(-1, 2).T
        measured = {"times": np.log(times).astype(np.float32), "worth": np.array(weights, np.float32)}
        return rows, measured | {"first_row": first, "second_row": second}

    def tables(self, name: str, known: Mapping[str, Vocabulary], calibrated: Sequence[str]) -> list[Inputs]:
        if name == models.MAPPING:
            rows, measured = self._times()
        else:
            gains = [[trial.speedups.get(choice, math.nan) for choice in CHOICES] for trial in self.label.trials]
            rows, measured = self.rows(name), {"outcomes": np.log(gains).astype(np.float32)}
        return [models.inputs(each, rows, known, calibrated) | measured for each in (self.counts, self.blind) if each]


def read(path: Path) -> list[Example]:
    settings = Settings()
    if not (found := File(path).labels):
        raise UserError(f"{path}: no such file of labels")
    tools, store = toolchain.find(settings.cc, False, settings.dir), Store(settings.dir, settings.maxsize)
    return [Example.of(label, tools, store) for label in counted(found, "reading", "kernel")]
