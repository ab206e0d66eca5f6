"""One generated kernel on the devices: built and checked first, and timed later, when the machine is quiet."""

from __future__ import annotations

import contextlib
import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, TypeVar

import pyopencl as cl

from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.timer import OutputDiffers
from ccwrap.opencl import coarsening, kernel
from ccwrap.opencl.coarsening import Coarsened
from ccwrap.opencl.devices import Device
from ccwrap.opencl.host import Host, built
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import CHOICES, Refusal
from ccwrap.opencl.syntax import Program
from ccwrap.opencl.work import Work
from ccwrap.train.kernels.generator import generate
from ccwrap.train.kernels.labels import Label, Race, Trial

_VARIANTS, _RACES = 4, 4
_LEAST_ROUNDS, _MOST_ROUNDS, _REACH = 4, 12, 0.04
_Key = TypeVar("_Key")


def _ratios(
    baseline: Callable[[], float], others: Mapping[_Key, Callable[[], float]], most: int
) -> dict[_Key, list[float]]:
    """Each runs beside the baseline until its 95% interval is within 4%, or a quarter of its distance from 1."""
    found: dict[_Key, list[float]] = {key: [] for key in others}
    pending = list(others)
    for run in baseline, *others.values():
        run()
    for turn in range(1, most + 1):
        own = baseline()
        for key in pending[:: (-1) ** turn]:
            found[key].append(own / others[key]())
            if turn >= _LEAST_ROUNDS:
                known = Estimate.of_few(found[key])
                if math.log(known.high / known.speedup) < max(_REACH, abs(math.log(known.speedup)) / 4):
                    pending.remove(key)
        if not pending:
            break
    return found


def cut_short(work: Work, size: int, draw: Random, most_halvings: int = 5) -> Work:
    """A launch of the first few groups. Half the time, its share of the buffers' `size` is transferred."""
    group, whole = work.group, list(work.whole)
    for _ in range(draw.randint(0, most_halvings)):
        along = draw.choice([d for d, length in enumerate(whole) if length >= 2 * group[d]] or [0])
        whole[along] = max(1, whole[along] // group[along] // 2) * group[along]
    share = math.prod(whole) / work.items * (draw.random() < 0.5)
    return Work(tuple(whole), group, round(share * size), work.arguments)


def race(hosts: Mapping[Device, Host], work: Work) -> Race:
    (first, host), *rest = hosts.items()
    times: list[float] = []

    def baseline() -> float:
        times.append(host.round_trip(work))
        return times[-1]

    found = _ratios(baseline, {device: partial(own.round_trip, work) for device, own in rest}, 2 * _MOST_ROUNDS)
    seconds = {first: statistics.median(times)}
    seconds |= {device: seconds[first] / statistics.median(own) for device, own in found.items()}
    best, second = (found.get(d, [1] * len(times)) for d in sorted(seconds, key=lambda d: seconds[d])[:2])
    return Race(work, seconds, Estimate.of_few([a / b for a, b in zip(best, second, strict=False)]).low > 1)


class Bench:
    """Coarsenings are tried on `chosen`."""

    def __init__(self, seed: int, toolchain: Toolchain, store: Store, chosen: Device) -> None:
        family, source, self._launch = generate(seed)
        self._label, self._draw, self._chosen = Label(family, source, seed=seed), Random(seed), chosen
        program = Program(toolchain, expanded := expand(toolchain, source.encode(), "", Dialect()))
        self._name = kernel.read(toolchain, store, expanded, "", program).name  # which training finds in the cache
        names = (e.variable.name for e in program.kernel("").parameters if e.variable and "*" not in program.of(e))
        self._work = replace(self._launch.work, arguments={name: self._launch.work.arguments[name] for name in names})
        self._program, self._tried = program, self._variants(program)

    def source(self, device: Device) -> bytes:
        return coarsening.source(self._program, self._tried if device == self._chosen else [])

    def check(self, queues: Mapping[Device, Any], programs: Mapping[Device, Any]) -> None:
        """Launch everything once, which is when a driver may compile it."""
        self._hosts = {
            device: Host(queue, programs.get(device) or self.source(device), self._name, self._launch)
            for device, queue in queues.items()
        }
        host = self._hosts[self._chosen]
        self._kernels = {each.rule: cl.Kernel(host.program, each.rule.kernel) for each in self._tried}
        expected = host.outputs(host.original)
        for rule, own in self._kernels.items():
            if host.outputs(own, rule) != expected:
                raise OutputDiffers(f"with {rule.coarsening}, its output differs")
        self._races = [cut_short(self._work, host.size, self._draw) for _ in range(_RACES * (len(queues) > 1))]
        for work in self._races:
            for each in self._hosts.values():
                each.round_trip(work)

    def _variants(self, program: Program) -> list[Coarsened]:
        """A sample, in which a stride is rarer."""
        found: list[Coarsened] = []
        for choice in sorted(CHOICES, key=lambda own: self._draw.expovariate(1 if own.stride == 1 else 0.25)):
            with contextlib.suppress(Refusal):
                if len(found) < _VARIANTS and choice.dimension < len(self._launch.whole):
                    made = coarsening.coarsen(program, self._name, choice)
                    found += [made] * bool(made.rule.launch(self._launch.whole, self._launch.local))
        return found

    def label(self) -> Label:
        host = self._hosts[self._chosen]
        runs = {rule.coarsening: partial(host.seconds, own, rule, False) for rule, own in self._kernels.items()}
        found = _ratios(partial(host.seconds, host.original, None, False), runs, _MOST_ROUNDS)
        trial = Trial(self._work, self._chosen, {choice: statistics.median(own) for choice, own in found.items()})
        return replace(self._label, races=[race(self._hosts, work) for work in self._races], trials=[trial])


def checked(benches: Mapping[int, Bench], queues: Mapping[Device, Any]) -> tuple[list[Bench], list[str]]:
    """Those that work, and a line about each other. They are built as one program, which is much quicker."""
    programs, kept, failures = {}, [], []
    for device, queue in queues.items():
        with contextlib.suppress(cl.Error):
            programs[device] = built(queue, b"".join(each.source(device) for each in benches.values()))
    for seed, bench in benches.items():
        try:
            bench.check(queues, programs)
            kept.append(bench)
        except (cl.Error, OutputDiffers) as error:
            failures.append(f"kernel {seed} is left out: {' '.join(str(error).split())[:300]}")
    return kept, failures
