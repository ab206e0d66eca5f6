"""Choose a program's device from the launches of its last run."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.processes import STOPPING
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import coarsening, devices, mapping, models, needs
from ccwrap.opencl.features import Counts
from ccwrap.opencl.record import Habit, Record, Seen
from ccwrap.opencl.rule import Refusal
from ccwrap.opencl.syntax import Program

_LEAST_GAIN = 1.1
_MOVES_OF_A_LAUNCH = 3  # in the labels
_ROUNDS = re.compile(
    r"= (?:f(?:add|sub|mul|div|rem|cmp)|fp\w+|[su]itofp) |call [^\n]*(?:\b(?:half|float|double)\b|_half)"
)
_INTERRUPTED = [128 + each for each in (*STOPPING, signal.SIGPIPE)]


def _lack(record: Record, origin: Any, handle: Any) -> str:
    """Empty if the device can do all that the recorded run did."""
    if record.habits & Habit.ONE_PLATFORM and handle.platform != origin.platform:
        return "it is of another platform, and the program is tied to its own"
    if record.largest > handle.max_mem_alloc_size or record.allocated > handle.global_mem_size:
        return "it has too little memory"
    version = replace(record.launches[0], version=handle.version).language
    if version < min(record.launches[0].language, 200):
        return f"it has only {handle.version}"
    if (handle.endian_little, handle.address_bits) != (origin.endian_little, origin.address_bits):
        return "it lays data out otherwise"
    if any(each.number(2) & ~handle.queue_properties for each in record.launches):
        return "it has no such queue as the program's"
    constants = any(re.search(r"constant\b[^;{=]*\*", each.source) for each in record.launches)
    if constants and handle.max_constant_buffer_size < min(record.largest, origin.max_constant_buffer_size):
        return "it may have too little constant memory"
    demands = dict.fromkeys(
        needs.Demand(os.fsencode(each.source), each.options, each.name, each.sizes[1], each.number(3), each.folder)
        for each in record.launches
    )
    return next(filter(None, (needs.of_launch(handle, demand) for demand in demands)), "")


def _variation(toolchain: Toolchain, seen: Seen) -> str:
    """Why its results might be others on another device; empty if they cannot."""
    program = Program(toolchain, expanded := seen.expanded(toolchain))
    if _ROUNDS.search(program.ir):
        return "computes in floating point"
    if expanded.assumptions:
        return "tests a macro of the device's"
    try:
        uses_groups = coarsening.analysed(program, seen.name, 0).effects.uses_groups
    except Refusal:
        return "may depend on the order of its work-items"
    return "depends on a group size that the device chooses" if uses_groups and not seen.sizes[1] else ""


class Steering:
    """For one command in one folder. `origin` is the device that it takes by itself, and `target` the one it gets.

    Only with `may_differ` does it go where its results might change.
    """

    def __init__(
        self,
        toolchain: Toolchain,
        store: Store,
        folder: str,
        argv: Sequence[str],
        may_differ: bool,
        say: Callable[[str], None],
    ) -> None:
        self._toolchain, self._store, self._folder, self._say = toolchain, store, folder, say
        self._may_differ = may_differ
        paths = [shutil.which(argv[0]) or "", *argv[1:]]
        signatures = (files.signature(path) for path in paths[:2] if os.path.isfile(path))  # the second may be a script
        self._key = files.digest("runs", *Seen.__dataclass_fields__, os.getcwd(), *argv, *signatures)
        self._kept = json.loads(store.get(self._key) or "{}")
        self.origin, self.target = self._kept.get("origin", ""), ""

    def _times(self, record: Record, offered: Sequence[devices.Device], model: models.Model) -> list[float]:
        """The bytes are spread evenly over as many launches as there were transfers for."""
        total, launches = np.zeros(len(offered)), max(1, sum(record.counts))
        moving = min(launches, max(1, record.moves / _MOVES_OF_A_LAUNCH))
        texts = {(each.source, each.options): each for each in record.launches}
        expanded = {key: each.expanded(self._toolchain) for key, each in texts.items()}
        for seen, count in zip(record.launches, record.counts, strict=True):
            kernel, work = seen.read(self._toolchain, self._store, expanded[seen.source, seen.options])
            if re.search(r"spirv\.(Image|Pipe)|_image|_pipe", kernel.ir):
                raise UserError(f"{seen.name} uses images or pipes")
            counts = Counts(kernel, work)
            for share, transfer in (moving, record.transfer / moving), (launches - moving, 0):
                seconds = models.seconds(model, counts, replace(work, transfer=transfer), offered)
                total += count * share / launches * np.array(seconds)
        return list(total)

    def _choose(self, record: Record, handles: dict[str, Any], model: models.Model) -> tuple[str, list[str]]:
        """The device, and the lines that say why."""
        if record.habits & Habit.UNSEEN:
            raise UserError("it uses a binary program, shared memory, a sub-buffer, a sub-device or a graphics context")
        offered, lines = [devices.measured(handle) for handle in handles.values()], list[str]()
        times = dict(zip(handles, self._times(record, offered, model), strict=True))
        for name, device in sorted(zip(handles, offered, strict=True), key=lambda pair: times[pair[0]]):
            if (gain := times[self.origin] / times[name]) < _LEAST_GAIN:
                break
            if lack := _lack(record, handles[self.origin], handles[name]):
                lines.append(f"not steered to {name}: {lack}")
                continue
            promise = f"estimated {gain:.1f}x ({mapping.basis(model, device)})"
            for seen in () if self._may_differ else record.launches:
                if why := _variation(self._toolchain, seen):
                    risk = f"{seen.name} {why}, so its results may differ there; --steer allows that"
                    return "", [*lines, f"not steered to {name}, {promise}: {risk}"]
            return name, [*lines, f"steered to {name}: {promise}"]
        return "", lines or [f"stays on {self.origin}: no device is predicted to be clearly faster"]

    def decide(self) -> None:
        if "record" not in self._kept:
            return
        try:
            if self._kept["has_failed"]:
                raise UserError("it has failed on another device")
            handles, model = devices.handles("steering"), models.Model(models.MAPPING, self._folder)
            if len(handles) < 2 or self.origin not in handles:
                return
            paths = (devices.path_of(handle) for handle in handles.values())
            facts = (files.signature(str(path)) if path.exists() else str(path) for path in paths)
            record = Record(**self._kept["record"])
            record.launches = [Seen(**each) for each in self._kept["record"]["launches"]]
            key = files.digest("steered", model.card.checksum, self.origin, repr((record, self._may_differ)), *facts)
            if not (answer := self._store.get(key)):
                self._store.put(key, answer := json.dumps(self._choose(record, handles, model)).encode())
            self.target, lines = json.loads(answer)
        except UserError as error:
            lines = [f"not steered: {error}"]
        except Exception as error:
            lines = [f"not steered, for a fault in ccwrap: {error!r}"]
        for line in lines:
            self._say(line)

    def remember(self, record: Record, status: int) -> None:
        """Only a run that ended well, on one device, is a guide to the next."""
        if self.target and status and status not in _INTERRUPTED:
            self._say(f"the program failed on {self.target}, and will not be steered again")
            kept = self._kept | {"has_failed": True}
        elif status or self._kept.get("has_failed"):
            return
        elif len(record.devices) != 1:
            kept = {}
        else:
            if self.target and record.devices != {self.target}:
                self._say(f"the program chose {min(record.devices)} by itself")
            origin = self.origin if record.devices == {self.target} else min(record.devices)
            kept = {"origin": origin, "has_failed": False, "record": asdict(record)}
        self._store.put(self._key, json.dumps(kept).encode())
