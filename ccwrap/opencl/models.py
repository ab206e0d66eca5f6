"""The two kernel models: a launch's time on each device, and the gain of each coarsening."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ccwrap.core import config, files, installation
from ccwrap.core.errors import Fallback, UserError
from ccwrap.measure.roofline import Link
from ccwrap.opencl import coarsening, features
from ccwrap.opencl.coarsening import Coarsened
from ccwrap.opencl.devices import Device
from ccwrap.opencl.features import Counts
from ccwrap.opencl.rule import CHOICES, Coarsening, Refusal
from ccwrap.opencl.syntax import Program
from ccwrap.opencl.work import Work
from ccwrap.predict import arrays, card
from ccwrap.predict.arrays import Array, Inputs, Vocabulary
from ccwrap.predict.session import session
from ccwrap.program import graph, syntax

MAPPING, COARSENING = "mapping", "coarsening"
OUTPUTS = {MAPPING: ("time",), COARSENING: ("gain", "spread")}
ROW_WIDTH, SLOTS = 17, 8  # a calibrated device has a slot, and every other has slot 0
# Raise the number when a feature's meaning changes while its name stays.
_PARTS = (*graph.RELATIONS, *features.NODE_NAMES, *features.KERNEL_NAMES, *map(str, CHOICES))
SCHEMA = files.digest("1", syntax.SCHEMA, *_PARTS)[:12]
POCL = "Portable Computing Language: "
GPU_TRANSFER = 2e-4  # seconds before the first byte, as `benchmarks.opencl.gpu_costs` fits them
_SHARED_MEMORY = Link(math.inf, math.inf, 2e-5)  # of a CPU whose profile names no link
_LEAST_OPERATIONS = 1 << 18  # a shorter launch is mostly the driver's time
Row = tuple[Work, Device]


def _row(counts: Counts, work: Work, device: Device) -> list[float]:
    """Sizes stop at the largest that were measured, beyond which only the roofline's terms grow."""

    def size(number: float, most: int) -> float:
        return min(math.log2(1 + number) / most, 1) * 4 - 2

    group = (*work.group, 1)
    return [
        *(
            size(work.items, 19),
            size(work.whole[0], 19),
            size(math.prod(group), 10),
            size(group[0], 8),
            size(group[1], 5),
        ),
        *(bool(work.local), *(len(work.whole) == count for count in (1, 2, 3))),
        *(size(work.transfer, 24), work.transfer > 0, size(work.groups / device.units, 8)),
        *(size(work.items * counts.operations, 25), size(work.items * counts.traffic, 24)),
        *(counts.scattered / counts.traffic, device.is_gpu, device.units > 1),
    ]


def _terms(counts: Counts, work: Work, device: Device) -> list[float]:
    """The seconds of the launch itself, the transfer, the arithmetic and the memory traffic, by the roofline."""
    profile, link = device.profile, device.profile.link or _SHARED_MEMORY
    busy = min(1, work.groups / device.units)
    return [
        max(link.latency, 1e-6) + GPU_TRANSFER * (device.is_gpu and work.transfer > 0),
        link.transfer(work.transfer / 2, work.transfer / 2) + 1e-9,
        work.items * counts.operations / profile.compute / busy,
        work.items * counts.traffic / profile.memory,
    ]


def inputs(counts: Counts, rows: Sequence[Row], known: Mapping[str, Vocabulary], calibrated: Sequence[str]) -> Inputs:
    found = arrays.inputs(counts.views, [], known)
    del found["target"]
    return found | {
        "rows": np.array([_row(counts, *row) for row in rows], np.float32),
        "terms": np.log([_terms(counts, *row) for row in rows]).astype(np.float32),
        "slots": np.array([calibrated.index(d.name) + 1 if d.name in calibrated else 0 for _, d in rows], np.int64),
        "row_loop": np.zeros(len(rows), np.int64),
    }


def ranked(gain: Array, spread: Array, caution: float, threshold: float) -> list[int]:
    """The choices that are safe to take, the best first. The arrays are by member and choice."""
    hope, risk = gain.mean(0), spread.mean(0) + gain.std(0)
    return sorted(np.flatnonzero(hope - caution * risk > threshold).tolist(), key=lambda n: risk[n] / 4 - hope[n])


def own_folder() -> str:
    """Where calibrating puts its models."""
    return os.path.join(config.data_folder(), "opencl")


class Model:
    """From `folder` if it has one of this name, or else the user's calibrated one, or else the shipped one."""

    def __init__(self, name: str, folder: str = installation.MODELS) -> None:
        places = [folder] * (folder != installation.MODELS) + [own_folder()]
        home = next((each for each in places if card.home(each, name) == each), installation.MODELS)
        self.path = os.path.join(home, f"{name}.onnx")
        try:
            self.card = card.read(home, name)
        except Fallback as failure:
            raise UserError(failure.detail) from None
        self.calibrated: list[str] = self.card.record.get("calibrated", [])
        self.vocabularies = {view: arrays.vocabulary(tokens) for view, tokens in self.card.vocabularies.items()}

    @cached_property
    def session(self) -> Any:
        try:
            return session(self.path, self.card, SCHEMA)
        except Fallback as failure:
            raise UserError(failure.detail) from None

    def outputs(self, counts: Counts, rows: Sequence[Row]) -> list[Array]:
        given = inputs(counts, rows, self.vocabularies, self.calibrated)
        found = self.session.run(None, {each.name: given[each.name] for each in self.session.get_inputs()})
        return [output.astype(float).round(4) for output in found]

    def was_measured_on(self, device: Device) -> bool:
        return device.name in self.calibrated or (device.name.startswith(POCL) and not device.is_gpu)


def seconds(model: Model, counts: Counts, work: Work, devices: Collection[Device]) -> list[float]:
    return list(np.exp(model.outputs(counts, [(work, device) for device in devices])[0].mean(0)))


def _predicted(model: Model, counts: Counts, work: Work, device: Device) -> list[Array]:
    """The gains and their spreads, by member and choice."""
    return [each[:, 0] for each in model.outputs(counts, [(Work(work.whole, work.local, 0, work.arguments), device)])]


def order(model: Model, counts: Counts, work: Work, device: Device) -> list[Coarsening]:
    """All choices, the most promising first. That is only a guess on a device that the model was not measured on."""
    gain, spread = _predicted(model, counts, work, device)
    return [CHOICES[number] for number in ranked(gain, spread, 0, -math.inf)]


def gains(model: Model, counts: Counts, work: Work, device: Device) -> dict[Coarsening, float]:
    """The predicted speed-ups of the safe choices, the best first. Raises Refusal where the model abstains."""
    if not model.was_measured_on(device):
        raise Refusal(f"the model was not measured on {device.name}; run `ccwrap calibrate --opencl`, or give --factor")
    if work.items * counts.operations < _LEAST_OPERATIONS:
        raise Refusal("its launch is too short to gain")
    gain, spread = _predicted(model, counts, work, device)
    if not (safe := ranked(gain, spread, model.card.caution, model.card.threshold)):
        raise Refusal("no coarsening is predicted to gain")
    return {CHOICES[number]: math.exp(gain[:, number].mean()) for number in safe}


def first_possible(program: Program, name: str, work: Work, choices: Collection[Coarsening]) -> Coarsened:
    """Raises Refusal."""
    for choice in (each for each in choices if each.dimension < len(work.whole)):
        with contextlib.suppress(Refusal):
            if (found := coarsening.coarsen(program, name, choice)).rule.launch(work.whole, work.local):
                return found
    coarsening.analysed(program, name, 0)  # whose refusal says more
    raise Refusal("no coarsening that is predicted to gain suits its sizes")
