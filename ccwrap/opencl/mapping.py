"""Predict the fastest device for a launch."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import index

from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.core.store import Store
from ccwrap.opencl import devices, kernel, models, needs
from ccwrap.opencl.features import Counts
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program
from ccwrap.opencl.work import Work


@dataclass(frozen=True)
class Prediction:
    device: str  # "platform: device", or a profile's name
    seconds: float  # an estimate, of the launch and its transfers without coarsening
    basis: str  # the kind of labels behind it
    coarsening: Coarsening | None
    note: str  # the coarsening's predicted gain, or why there is none
    lack: str = ""  # why the device cannot run the launch


def basis(model: models.Model, device: devices.Device) -> str:
    if device.name in model.calibrated:
        return "calibrated"
    return "simulated" if device.is_gpu else "measured on PoCL"


def predict(
    source: str | bytes,
    name: str,
    global_size: Sequence[int],
    local_size: Sequence[int] | None = None,
    transfer: float = 0,
    *,
    arguments: Mapping[str, int] | None = None,
    options: str = "",
    profiles: Sequence[str | os.PathLike[str]] = (),
) -> list[Prediction]:
    """One for each OpenCL device, or else for each of `profiles`. The fastest comes first, and one with a lack last.

    `name` is the kernel's, and may be empty if there is one. Raises UserError.
    """
    settings, text = Settings(), source.encode() if isinstance(source, str) else source
    tools, store = toolchain.find(settings.cc, False, settings.dir), Store(settings.dir, settings.maxsize)
    try:
        whole, local = (tuple(map(index, each)) for each in (global_size, () if local_size is None else local_size))
        work = Work(whole, local or None, transfer, {key: index(value) for key, value in (arguments or {}).items()})
    except TypeError as error:
        raise UserError(f"sizes are tuples of integers, arguments integers, and transfer a number: {error}") from None
    if not isinstance(options, str):
        raise UserError("options are one string, as for clBuildProgram")
    program = Program(tools, expanded := expand(tools, text, options, Dialect()))
    read = kernel.read(tools, store, expanded, name, program)
    for key in work.arguments.keys() - set(read.parameters):
        raise UserError(f"{read.name}: {unknown('parameter', key, read.parameters)}")
    lacks = {devices.typed(path): "" for path in profiles}
    for handle in () if profiles else devices.handles("predicting for this machine's devices").values():
        lacks[devices.measured(handle)] = needs.of_launch(handle, needs.Demand(text, options, read.name, work.local))
    mapper, coarsener = (models.Model(each, settings.models) for each in (models.MAPPING, models.COARSENING))
    counts, found = Counts(read, work), []
    for device, seconds in zip(lacks, models.seconds(mapper, counts, work, lacks), strict=True):
        try:
            gains = models.gains(coarsener, counts, work, device)
            choice = models.first_possible(program, read.name, work, gains).rule.coarsening
            advice: tuple[Coarsening | None, str] = choice, f"estimated {gains[choice]:.1f}x"
        except Refusal as refusal:
            advice = None, str(refusal)
        found.append(Prediction(device.name, float(seconds), basis(mapper, device), *advice, lacks[device]))
    return sorted(found, key=lambda each: (bool(each.lack), each.seconds))
