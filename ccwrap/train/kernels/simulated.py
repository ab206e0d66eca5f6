"""GPUs that exist only as a roofline. `benchmarks.opencl.gpu_costs` fits the three costs to real ones."""

from __future__ import annotations

from random import Random

from ccwrap.measure.roofline import Link, Profile
from ccwrap.opencl.devices import Device
from ccwrap.opencl.features import Counts
from ccwrap.opencl.models import GPU_TRANSFER
from ccwrap.opencl.work import Work

LAUNCH, TRANSFER, LINK = 7.1e-6, GPU_TRANSFER, 2.8e9  # seconds, seconds before the first byte, and bytes a second
# These two are assumed.
_ITEMS_TO_FILL = 512  # a compute unit
_WASTE = 7  # further bytes that are fetched for each one that neighbouring items do not read side by side


def gpu(draw: Random) -> Device:
    """From a small integrated one to a large one of a data centre."""
    units, rate = round(2 ** draw.uniform(2, 7)), LINK * 2 ** draw.uniform(-1, 2.5)
    link = Link(rate, rate, LAUNCH * 2 ** draw.uniform(-0.5, 2))
    compute, memory = (units * each * 2 ** draw.uniform(-1, 1) for each in (2e11, 1.2e10))
    return Device(Profile("simulated", compute, memory, (), link), True, units)


def seconds(counts: Counts, work: Work, device: Device) -> float:
    profile, link = device.profile, device.profile.link or Link(LINK, LINK, LAUNCH)
    busy = min(1, work.items / _ITEMS_TO_FILL / device.units, work.groups / device.units)
    running = profile.seconds(counts.operations / busy, counts.traffic + _WASTE * counts.scattered)
    return link.latency + work.items * running + (TRANSFER + link.transfer(work.transfer, 0) if work.transfer else 0)
