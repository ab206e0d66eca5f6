"""OpenCL devices, and the measuring of their rooflines."""

from __future__ import annotations

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ccwrap.core import config, extras, files
from ccwrap.core.errors import UserError
from ccwrap.measure import roofline
from ccwrap.measure.roofline import Link, Profile

_CPU = 2  # CL_DEVICE_TYPE_CPU
_SECONDS, _REPEATS, _MOST_BYTES = 0.01, 5, 64 << 20
_KERNELS = """
__kernel void nothing(__global float16 *data) {}
__kernel void copy(__global float16 *data) { data[get_global_id(0)] += 1; }
__kernel void compute(__global float16 *data) {
    float16 a = get_global_id(0), b = a + 1, c = a + 2, d = a + 3;
    for (int n = 0; n < 64; n++) a = a * 0.5f + 1, b = b * 0.5f + 1, c = c * 0.5f + 1, d = d * 0.5f + 1;
    if (a.x < 0) data[0] = a + b + c + d;
}
"""
_OPERATIONS = 64 * 4 * 16 * 2  # of an item of `compute`


@dataclass(frozen=True)
class Device:
    """The profile's link is that to the host, and its latency that of a launch that does nothing."""

    profile: Profile
    is_gpu: bool
    units: int

    @property
    def name(self) -> str:
        return self.profile.name

    def to_data(self) -> dict[str, Any]:
        return {"gpu": self.is_gpu, "units": self.units, "profile": self.profile.to_data()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Device:
        return cls(Profile.from_data(data["profile"], "a device's profile"), data["gpu"], data["units"])


def named(name: str, is_gpu: bool, units: int = 1) -> Device:
    """Without a roofline, which only the mapping model reads."""
    return Device(Profile(name, 1, 1), is_gpu, units)


def name_of(handle: Any) -> str:
    """toolchain/layer/questions.h and toolchain/ccwrap_opencl.h spell it alike."""
    return f"{handle.platform.name}: {handle.name}"


def is_gpu(handle: Any) -> bool:
    """Or any other accelerator."""
    return not handle.type & _CPU


def handles(feature: str) -> dict[str, Any]:
    """pyopencl's devices by name. Of several with one name, the first stands for all."""
    extras.require(feature, "opencl", "pyopencl")
    import pyopencl as cl

    found: dict[str, Any] = {}
    with contextlib.suppress(cl.Error):
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):
                for handle in platform.get_devices():
                    if handle.available and handle.compiler_available:
                        found.setdefault(name_of(handle), handle)
    if not found:
        raise UserError("there is no OpenCL device; for one on the CPU, Debian has pocl-opencl-icd")
    return found


def _rate(work: Callable[[int], object], most: int) -> float:
    """Units a second. Their number grows until `work` takes long enough, so that a slow device is soon done."""
    count, rates = 256, list[float]()
    while len(rates) < _REPEATS:
        work(count)
        start = time.perf_counter()
        work(count)
        if (seconds := time.perf_counter() - start) < _SECONDS and 4 * count <= most:
            count *= 4
        else:
            rates.append(count / seconds)
    return max(rates)


def _measure(handle: Any) -> Profile:
    import pyopencl as cl

    queue = cl.CommandQueue(context := cl.Context([handle]))
    data = np.ones(min(_MOST_BYTES, handle.max_mem_alloc_size) // 4, np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    kernels = {
        each.function_name: each for each in cl.Program(context, _KERNELS).build(["-w"], cache_dir=False).all_kernels()
    }
    group = min(
        64, *(each.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, handle) for each in kernels.values())
    )

    def launch(name: str, items: int) -> float:
        kernels[name].set_arg(0, buffer)
        start = time.perf_counter()
        cl.enqueue_nd_range_kernel(queue, kernels[name], (items // group * group,), (group,)).wait()
        return time.perf_counter() - start

    link = Link(
        4 * _rate(lambda count: cl.enqueue_copy(queue, buffer, data[:count]), len(data) // 16),
        4 * _rate(lambda count: cl.enqueue_copy(queue, data[:count], buffer), len(data) // 16),
        statistics.median(launch("nothing", 2 * group) for _ in range(301)),
    )
    compute, memory = (
        _rate(lambda n: launch("compute", n), 1 << 26),
        _rate(lambda n: launch("copy", n), len(data) // 16),
    )
    return Profile(name_of(handle), _OPERATIONS * compute, 2 * 64 * memory, (), link)


def path_of(handle: Any) -> Path:
    identity = files.digest(name_of(handle), handle.driver_version, str(handle.max_compute_units))
    return Path(config.data_folder(), "devices", f"{identity[:16]}.toml")


def measured(handle: Any, anew: bool = False) -> Device:
    """Its profile is kept, and measured only if there is none."""
    import pyopencl as cl

    if anew or not path_of(handle).exists():
        try:
            profile = _measure(handle)
        except cl.Error as error:
            raise UserError(f"the roofline of {name_of(handle)} cannot be measured: {error}") from None
        with contextlib.suppress(OSError):
            profile.write(path_of(handle))
        profile = Profile.from_data(profile.to_data(), profile.name)
    else:
        profile = roofline.read(path_of(handle))
    return Device(profile, is_gpu(handle), handle.max_compute_units)


def typed(path: str | os.PathLike[str]) -> Device:
    """From a profile of `ccwrap roofline`. One with a link is a GPU, and one without a CPU."""
    profile = roofline.read(path)
    return Device(profile, bool(profile.link), 32 if profile.link else 8)
