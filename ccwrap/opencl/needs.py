"""What a device lacks for a launch. The device's own compiler is asked, so no extension can be overlooked."""

from __future__ import annotations

import contextlib
import math
import os
import warnings
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Demand:
    source: bytes
    options: str
    kernel: str
    local: tuple[int, ...] | None
    local_bytes: int = 0  # of its arguments in local memory
    folder: str = "."  # where the options' paths start


def of_launch(handle: Any, demand: Demand) -> str:
    """Empty if it lacks nothing."""
    import pyopencl as cl

    try:
        with contextlib.chdir(demand.folder), warnings.catch_warnings(action="ignore"):
            program = cl.Program(cl.Context([handle]), demand.source.decode(errors="replace"))
            built = cl.Kernel(program.build([os.fsdecode(demand.options), "-w"], cache_dir=False), demand.kernel)
    except (cl.Error, OSError) as error:
        cause = next((line for line in str(error).splitlines() if "error:" in line), str(error))
        return f"it cannot build {demand.kernel}: {cause.strip()[:200]}"
    facts, local = cl.kernel_work_group_info, demand.local or (1,)
    is_too_long = any(size > most for size, most in zip(local, handle.max_work_item_sizes, strict=False))
    if is_too_long or math.prod(local) > built.get_work_group_info(facts.WORK_GROUP_SIZE, handle):
        return f"it takes no groups of {' x '.join(map(str, local))} for {demand.kernel}"
    if (size := built.get_work_group_info(facts.LOCAL_MEM_SIZE, handle) + demand.local_bytes) > handle.local_mem_size:
        return f"it has not the {size} bytes of local memory that {demand.kernel} takes"
    return ""
