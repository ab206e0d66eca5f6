"""Build a coarsened kernel in a process of its own first, where the driver's compiler may crash or spin at no harm.

PoCL compiles for each group size, at a kernel's first launch. So there a launch is made, and the process ends as it
starts to run. A driver that keeps its builds then has this one ready for the program.

The child is this file, run as a script. It reads a JSON object, and needs nothing but the OpenCL loader.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

NOT_BUILT = 3  # the status with which the build's log is printed. With 0 it went well, or could not be tried.
CPU_SECONDS = 30
_ALL_DEVICES, _PLATFORM_NAME, _DEVICE_NAME, _BUILD_LOG, _ARGUMENTS, _RUNNING = (
    0xFFFFFFFF,
    0x902,
    0x102B,
    0x1183,
    0x1191,
    1,
)
_MOST = 64  # platforms, and devices of one


def _text(call: Any, *arguments: Any) -> str:
    text = ctypes.create_string_buffer(1 << 20)
    call(*arguments, c_size_t(len(text)), text, None)
    return os.fsdecode(text.value)


def _listed(call: Any, *arguments: Any) -> list[c_void_p]:
    handles, count = (c_void_p * _MOST)(), c_uint()
    return [] if call(*arguments, _MOST, handles, byref(count)) else [c_void_p(each) for each in handles[: count.value]]


def _made(call: Any, *arguments: Any) -> c_void_p:
    call.restype = c_void_p
    if not (handle := call(*arguments, None)):
        os._exit(0)
    return c_void_p(handle)


def _device(cl: ctypes.CDLL, name: str) -> c_void_p:
    for platform in _listed(cl.clGetPlatformIDs):
        for device in _listed(cl.clGetDeviceIDs, platform, ctypes.c_uint64(_ALL_DEVICES)):
            names = (
                _text(cl.clGetPlatformInfo, platform, _PLATFORM_NAME),
                _text(cl.clGetDeviceInfo, device, _DEVICE_NAME),
            )
            if ": ".join(names) == name:
                return device
    os._exit(0)


def _launch(
    cl: ctypes.CDLL, context: c_void_p, device: c_void_p, kernel: c_void_p, sizes: list[list[int] | None]
) -> None:
    """No argument is ever read, so each gets the first value that it takes."""
    count, zeros = c_uint(), ctypes.create_string_buffer(1024)
    cl.clGetKernelInfo(kernel, _ARGUMENTS, c_size_t(4), byref(count), None)
    for number in range(count.value):
        values = [(8, zeros), (8, None), *((size, zeros) for size in range(1, len(zeros) + 1))]
        any(not cl.clSetKernelArg(kernel, number, c_size_t(size), value) for size, value in values)
    queue, event = _made(cl.clCreateCommandQueue, context, device, ctypes.c_uint64()), c_void_p()
    gate = _made(cl.clCreateUserEvent, context)
    whole, local = (each and (c_size_t * 3)(*each) for each in sizes)
    end = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)(lambda *_: os._exit(0))
    dimensions = len(sizes[0] or ())
    if cl.clEnqueueNDRangeKernel(queue, kernel, dimensions, None, whole, local, 1, byref(gate), byref(event)):
        return
    # The device of one thread has compiled it by now, and would deadlock if the gate were opened.
    if _text(cl.clGetDeviceInfo, device, _DEVICE_NAME).startswith(("basic", "cpu-minimal")):
        return
    if not cl.clSetEventCallback(event, _RUNNING, end, None):
        cl.clSetUserEventStatus(gate, 0)
        cl.clFinish(queue)


def _main(task: dict[str, Any]) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (min(CPU_SECONDS, resource.getrlimit(resource.RLIMIT_CPU)[1] % 2**64),) * 2)
    try:
        cl = ctypes.CDLL("libOpenCL.so.1")
    except OSError:
        return 0
    device = _device(cl, task["device"])
    context = _made(cl.clCreateContext, None, 1, byref(device), None, None)
    program = _made(cl.clCreateProgramWithSource, context, 1, byref(c_char_p(os.fsencode(task["source"]))), None)
    if cl.clBuildProgram(program, 1, byref(device), os.fsencode(task["options"]), None, None):
        os.write(1, os.fsencode(_text(cl.clGetProgramBuildInfo, program, device, _BUILD_LOG)))
        return NOT_BUILT
    if task["sizes"]:
        _launch(cl, context, device, _made(cl.clCreateKernel, program, task["kernel"].encode()), task["sizes"])
    return 0


if __name__ == "__main__":
    os._exit(_main(json.load(sys.stdin)))
