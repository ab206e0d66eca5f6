"""Label generated kernels. Workers build side by side, and then time one after another."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any

from ccwrap.core import files, processes
from ccwrap.core.errors import UserError
from ccwrap.core.progress import Meter
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import devices
from ccwrap.opencl.devices import Device
from ccwrap.train.kernels import labels
from ccwrap.train.kernels.generator import FAMILIES

_TOGETHER = 5  # kernels that a worker builds between two times of timing
_PATIENCE = 120
_BATCHES = 20  # that a worker lives for, since a driver keeps every kernel that it has built
_MOST_WORKERS = 8


@contextlib.contextmanager
def _unpinned() -> Iterator[None]:
    """A driver may compile in threads that it has pinned, and all workers would then queue for the same cores."""
    pins = {thread: os.sched_getaffinity(thread) for thread in map(int, os.listdir("/proc/self/task"))}

    def pin(cores: Mapping[int, set[int]]) -> None:
        for thread, own in cores.items():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(thread, own)

    pin(dict.fromkeys(pins, os.sched_getaffinity(0)))
    yield
    pin(pins)


def _serve(
    pipe: Connection, toolchain: Toolchain, store: Store, known: Sequence[Device], chosen: Sequence[Device]
) -> None:
    os.setsid()
    with files.Scratch() as scratch, contextlib.suppress(EOFError, BrokenPipeError):
        os.environ["POCL_CACHE_DIR"] = scratch.path
        import pyopencl as cl

        from ccwrap.train.kernels.bench import Bench, checked

        handles = devices.handles("labelling")
        queues = {device: cl.CommandQueue(cl.Context([handles[device.name]])) for device in known}
        while True:
            made = {n: Bench(n, toolchain, store, chosen[n // len(FAMILIES) % len(chosen)]) for n in pipe.recv()}
            with _unpinned():
                benches, failures = checked(made, queues)
            pipe.send(failures)
            pipe.recv()
            pipe.send([bench.label() for bench in benches])


class _Worker:
    def __init__(self, *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, *arguments), daemon=True)
        self._process.start()
        theirs.close()

    def answer(self) -> Any:
        if not self.pipe.poll(_PATIENCE):
            raise EOFError
        return self.pipe.recv()

    def close(self) -> None:
        self.pipe.close()
        self._process.join(2)
        if self._process.pid:
            processes.kill_group(self._process.pid)


def _batch(workers: Sequence[_Worker], pending: list[int], progress: Meter) -> list[labels.Label]:
    """Takes its seeds out of `pending`. Raises EOFError if a worker dies or hangs."""
    offered, found = pending[: _TOGETHER * len(workers)], []
    del pending[: len(offered)]
    for number, worker in enumerate(workers):
        worker.pipe.send(offered[number :: len(workers)])
    for failures in [worker.answer() for worker in workers]:
        for line in failures:
            progress.say(line)
    for worker in workers:
        worker.pipe.send(None)
        found += worker.answer()
    return found


def label_more(
    file: labels.File, seeds: range, toolchain: Toolchain, store: Store, chosen: Sequence[str], deadline: float
) -> None:
    """On every device. Coarsenings are tried on those whose names hold one of `chosen`, in turn."""
    known = [devices.measured(handle) for handle in devices.handles("labelling kernels").values()]
    if not (tried := [device for device in known if any(part in device.name for part in chosen)]):
        raise UserError(f"no device is named like {' or '.join(chosen)}; there are: {'; '.join(d.name for d in known)}")
    pending, count = sorted(set(seeds) - {label.seed for label in file.labels}), len(os.sched_getaffinity(0))
    # A family's kernels take about as long to build, so each worker gets one of a family in turn.
    pending.sort(key=lambda seed: (seed // len(FAMILIES) // min(count, _MOST_WORKERS), seed % len(FAMILIES)))
    with Meter("measuring", "kernel", len(pending) if deadline == math.inf else None) as progress:
        while pending and time.monotonic() < deadline:
            with contextlib.ExitStack() as stack:
                made = (_Worker(toolchain, store, known, tried) for _ in range(min(count, _MOST_WORKERS)))
                workers = [stack.enter_context(contextlib.closing(each)) for each in made]
                try:
                    for _ in range(_BATCHES):
                        if pending and time.monotonic() < deadline:
                            for label in _batch(workers, pending, progress):
                                file.add(label)
                                progress.update()
                except (EOFError, ConnectionError):
                    progress.say("some kernels are left out: the driver crashed or hung")
