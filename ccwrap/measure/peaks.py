"""Measure this machine's peak compute and bandwidths, with the kernels of toolchain/peaks.c."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ccwrap.core import files, installation, processes, toolchain
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.measure import machine, roofline
from ccwrap.measure.roofline import Profile

_SECONDS, _REPEATS = 0.02, 7  # the best of these counts, since other work only ever slows a kernel
_LEAST_MEMORY = 64 << 20


def _kernels() -> ctypes.CDLL:
    settings = Settings()
    clang, source = toolchain.find(settings.cc, False, settings.dir).clang, f"{installation.TOOLCHAIN}/peaks.c"
    with files.Scratch() as scratch:
        command = [clang, "-O2", "-ffp-contract=fast", "-shared", "-fPIC", source, "-o", scratch / "peaks.so"]
        for native in ["-march=native"], ["-mcpu=native"], []:
            if not (done := processes.run([*command, *native], 120)).returncode:
                library = ctypes.CDLL(scratch / "peaks.so")
                library.compute.restype = library.scan.restype = ctypes.c_double
                return library
    raise UserError(f"{clang} cannot build the kernels that measure a roofline:\n{os.fsdecode(done.stderr)}")


def _rate(work: Callable[[int, int], float], threads: int) -> float:
    """`work` takes a thread's number and a count of rounds."""
    rounds, rates = 1, list[float]()
    with ThreadPoolExecutor(threads) as pool:
        while len(rates) < _REPEATS:
            start = time.perf_counter()
            done = sum(pool.map(work, range(threads), [rounds] * threads))
            if (seconds := time.perf_counter() - start) < _SECONDS:
                rounds *= 2
            else:
                rates.append(done / seconds)
    return max(rates)


def _bandwidth(kernels: ctypes.CDLL, size: int, threads: int) -> float:
    """Each thread reads its own `size` bytes."""
    size = max(512, size // 512 * 512)
    with mmap.mmap(-1, size * threads, mmap.MAP_PRIVATE) as memory:
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        ctypes.memset(start, 1, len(memory))  # pages that were never written are all one page

        def scan(thread: int, rounds: int) -> float:
            return float(
                kernels.scan(ctypes.c_long(rounds), ctypes.c_void_p(start + thread * size), ctypes.c_long(size))
            )

        return _rate(scan, threads)


def measure(threads: int = 0) -> Profile:
    """On every core, unless `threads` is given. All levels of cache but the last are taken to be a core's own."""
    kernels, here, threads = _kernels(), machine.this(), threads or len(os.sched_getaffinity(0))
    sizes = sorted({1024 * size for size in here.caches})
    last = max(sizes, default=0)
    return Profile(
        f"{here.cpu}, {threads} thread{'s' * (threads > 1)}",
        _rate(lambda _, rounds: float(kernels.compute(ctypes.c_long(1000 * rounds))), threads),
        _bandwidth(kernels, max(_LEAST_MEMORY, 8 * last) // threads, threads),
        tuple((size, _bandwidth(kernels, size // 2 // (threads if size == last else 1), threads)) for size in sizes),
    )


def this_machine(threads: int = 0) -> Profile:
    """The saved profile, which is made if there is none. One for only some of the cores is measured each time."""
    path = roofline.own_path()
    if not threads and path.exists():
        return roofline.read(path)
    try:
        profile = measure(threads)
    except UserError as error:
        raise UserError(f"this machine's roofline cannot be measured: {error}. Or give a typed profile") from None
    if not threads:
        with contextlib.suppress(OSError):
            profile.write(path)
    return replace(profile, link=roofline.read(path).link) if threads and path.exists() else profile
