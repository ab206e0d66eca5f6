"""An OpenCL device to run kernels on, and a program that launches one again and again."""

from pathlib import Path

import pyopencl as cl

LAUNCHES = Path(__file__).with_name("launches.c")


def queue() -> cl.CommandQueue:
    """On the first device. PoCL's is chosen by POCL_DEVICES, and under `oclgrind` it is that."""
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
