"""Answer the layer's questions, and keep what it reports."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import threading
from collections.abc import Callable
from dataclasses import astuple
from functools import cached_property

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import coarsening, devices, models
from ccwrap.opencl.features import Counts
from ccwrap.opencl.preprocessing import Expanded, without_macros
from ccwrap.opencl.record import Record, Seen, fingerprint
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program

_PRODUCT = re.compile(r"= fmul |@llvm\.fmuladd|@_Z3mad")
_OUTCOMES = {
    "coarsened": "runs coarsened, with {}",
    "undivided": "the original runs where the sizes do not suit {}",
    "failed": "left alone: {}",
}


class Adviser:
    """The model in `folder` chooses, unless a coarsening is `asked`. `say` gets a line about each kernel."""

    def __init__(
        self, toolchain: Toolchain, store: Store, folder: str, asked: Coarsening | None, say: Callable[[str], None]
    ) -> None:
        self._toolchain, self._store, self._folder, self._asked, self._say = toolchain, store, folder, asked, say
        code = os.path.dirname(__file__)
        signatures = (files.signature(os.path.join(code, name)) for name in sorted(os.listdir(code)) if "." in name)
        self._identity, self._lock = files.digest(toolchain.banner, *signatures), threading.Lock()
        self.record = Record()

    @cached_property
    def _model(self) -> models.Model:
        return models.Model(models.COARSENING, self._folder)

    def _predicted(self, seen: Seen, expanded: Expanded) -> Coarsening:
        """It is cached by the IR's hash, so a source that differs only in its names or comments shares it."""
        kernel, work = seen.read(self._toolchain, self._store, expanded)
        if not seen.device.startswith(models.POCL) and _PRODUCT.search(kernel.function.text):
            raise Refusal("this device's compiler may fuse its products differently once coarsened; --factor allows it")
        facts = seen.device, seen.numbers, str(list(work.arguments.values())), repr(self._model.card)
        key = files.digest("choice", self._identity, kernel.function.hash, *facts)
        if not (answer := self._store.get(key)):
            device = devices.named(seen.device, bool(seen.number(0)), seen.number(1))
            try:
                gains = models.gains(self._model, Counts(kernel, work), work, device)
                made = models.first_possible(Program(self._toolchain, expanded), seen.name, work, gains)
                answer = b"%d %d %d" % astuple(made.rule.coarsening)
            except Refusal as refusal:
                answer = os.fsencode(f"!{refusal}")
            self._store.put(key, answer)
        if answer.startswith(b"!"):
            raise Refusal(os.fsdecode(answer[1:]))
        return Coarsening(*map(int, answer.split()))

    def _decide(self, seen: Seen) -> bytes:
        expanded = seen.expanded(self._toolchain)
        choice = self._asked or self._predicted(seen, expanded)
        key = files.digest("coarsened", self._identity, seen.name, str(choice), repr(expanded))
        if not (answer := self._store.get(key)):
            program = Program(self._toolchain, expanded)
            rule = (coarsened := coarsening.coarsen(program, seen.name, choice)).rule
            numbers = (*astuple(choice), int(rule.uses_groups), *(rule.required or (0, 0, 0)))
            first = " ".join([rule.kernel, *map(str, numbers)])
            self._store.put(key, answer := first.encode() + b"\n" + coarsening.source(program, [coarsened], False))
        rule_line, _, text = answer.partition(b"\n")
        return b"\n".join([rule_line, os.fsencode(shlex.join([*without_macros(seen.options), "-w"])), text])

    def answer(self, request: bytes) -> bytes:
        kind, name, *rest = [*map(os.fsdecode, request.split(b"\0")[:-1]), "", ""][: max(2, request.count(b"\0"))]
        is_launch = len(rest) + 1 == len(Seen.__dataclass_fields__)
        if kind == "decide" and is_launch:
            try:
                with self._lock:
                    return self._decide(Seen(name, *rest))
            except UserError as refusal:
                self._say(f"{name}: left alone: {refusal}")
            except Exception as error:
                self._say(f"{name}: left alone, for a fault in ccwrap: {error!r}")
        elif kind == "built" and is_launch:
            with contextlib.suppress(UserError):
                return fingerprint(Seen(name, *rest).expanded(self._toolchain)).encode()
        elif kind == "count" and is_launch:
            with self._lock:
                return b"%d" % self.record.counter(Seen(name, *rest))
        elif kind in _OUTCOMES:
            self._say(f"{name}: {_OUTCOMES[kind].format(''.join(rest).strip()[:500])}")
        return b""
