"""Run any kernel on seeded inputs that are made from its signature, and time it."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl

from ccwrap.core.errors import UserError
from ccwrap.opencl.rule import Rule
from ccwrap.opencl.work import Work

_ELEMENTS = {"char": "i1", "short": "i2", "int": "i4", "long": "i8", "float": "f4", "double": "f8"}
_TYPE = re.compile(rf"(u?)({'|'.join(_ELEMENTS)})(\d*)\*?")


@dataclass(frozen=True)
class Launch:
    """An integer buffer holds numbers below `indices`, and a real one numbers from 0 to 1."""

    whole: tuple[int, ...]
    local: tuple[int, ...] | None
    elements: int  # of each buffer
    indices: int
    values: Mapping[str, float] = field(default_factory=dict)  # of scalars; of a pointer, its own number of elements
    offset: tuple[int, ...] | None = None

    @property
    def work(self) -> Work:
        return Work(self.whole, self.local, 0, {name: int(n) for name, n in self.values.items() if n == int(n)})


def _element(name: str) -> tuple[np.dtype[Any], int]:
    if not (found := _TYPE.fullmatch(name)):
        raise UserError(f"no input can be made up for the type {name}")
    code, lanes = _ELEMENTS[found[2]], int(found[3] or 1)
    return np.dtype(f"u{code[1]}" if found[1] else code), lanes + (lanes == 3)


def built(queue: Any, source: bytes, options: Sequence[str] = ()) -> Any:
    return cl.Program(queue.context, source.decode()).build([*options, "-cl-kernel-arg-info", "-w"], cache_dir=False)


class Host:
    """One kernel's arguments on one device."""

    def __init__(self, queue: Any, source: Any, name: str, launch: Launch, options: Sequence[str] = ()) -> None:
        """`source` is text, or what `built` made of it."""
        self.queue, self.launch = queue, launch
        self.program = built(queue, source, options) if isinstance(source, bytes) else source
        self.original, draw = cl.Kernel(self.program, name), np.random.default_rng(0)
        self.arguments: list[Any] = []
        self._inputs: dict[Any, Any] = {}
        for number in range(self.original.num_args):
            facts = cl.kernel_arg_info
            own, kind, space = (
                self.original.get_arg_info(number, each)
                for each in (facts.NAME, facts.TYPE_NAME, facts.ADDRESS_QUALIFIER)
            )
            element, lanes = _element(kind)
            count = int(launch.values.get(own, launch.elements)) * lanes
            if not kind.endswith("*"):
                self.arguments.append(element.type(launch.values[own]))
            elif space == cl.kernel_arg_address_qualifier.LOCAL:
                self.arguments.append(cl.LocalMemory(count * element.itemsize))
            else:
                data = draw.random(count) if element.kind == "f" else draw.integers(launch.indices, size=count)
                data = data.astype(element)
                self.arguments.append(cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data))
                self._inputs[self.arguments[-1]] = data

    def sizes(self, rule: Rule | None) -> tuple[Sequence[int], Sequence[int] | None] | None:
        return rule.launch(self.launch.whole, self.launch.local) if rule else (self.launch.whole, self.launch.local)

    def _bind(self, kernel: Any) -> None:
        for number, argument in enumerate(self.arguments):
            kernel.set_arg(number, argument)
        self.queue.finish()

    def seconds(self, kernel: Any, rule: Rule | None = None, is_fresh: bool = True) -> float:
        """Of one launch, on fresh inputs or else on what the last one left. `rule` must admit the sizes."""
        for buffer, data in self._inputs.items() if is_fresh else ():
            cl.enqueue_copy(self.queue, buffer, data)
        whole, local = self.sizes(rule) or ((), None)
        self._bind(kernel)
        start = time.perf_counter()
        cl.enqueue_nd_range_kernel(self.queue, kernel, whole, local, self.launch.offset).wait()
        return time.perf_counter() - start

    @property
    def size(self) -> int:
        return sum(data.nbytes for data in self._inputs.values())

    def round_trip(self, work: Work) -> float:
        """The seconds of a launch of the original at these sizes, with as many bytes sent and fetched around it."""
        share = min(1, work.transfer / (self.size + self._fetched.nbytes))
        sent = [(buffer, data[: math.ceil(share * len(data))]) for buffer, data in self._inputs.items() if share]
        self._bind(self.original)
        start = time.perf_counter()
        events = [cl.enqueue_copy(self.queue, buffer, data, is_blocking=False) for buffer, data in sent]
        events.append(cl.enqueue_nd_range_kernel(self.queue, self.original, work.whole, work.local))
        for buffer, data in sent[-1:]:
            events.append(cl.enqueue_copy(self.queue, self._fetched[: len(data)], buffer, is_blocking=False))
        events[-1].wait()
        return time.perf_counter() - start

    @cached_property
    def _fetched(self) -> Any:
        return list(self._inputs.values())[-1].copy()

    def outputs(self, kernel: Any, rule: Rule | None = None) -> list[bytes]:
        """Every buffer, after one launch."""
        self.seconds(kernel, rule)
        found = [np.empty_like(data) for data in self._inputs.values()]
        for buffer, data in zip(self._inputs, found, strict=True):
            cl.enqueue_copy(self.queue, data, buffer)
        return [data.tobytes() for data in found]
