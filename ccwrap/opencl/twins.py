"""The coarsenings of a program's kernels: those that suit a launch, in the model's order, and the source of each."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from dataclasses import astuple
from functools import cache, cached_property

from ccwrap.core import files
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import coarsening, devices, models
from ccwrap.opencl.features import Counts
from ccwrap.opencl.preprocessing import Expanded, without_macros
from ccwrap.opencl.record import Seen
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program

_PRODUCT = re.compile(r"= fmul |@llvm\.fmuladd|@_Z3mad")


@cache
def identity(banner: str) -> str:
    """Of this code, and of the clang with this banner."""
    code = os.path.dirname(__file__)
    return files.digest(banner, *(files.signature(f"{code}/{n}") for n in sorted(os.listdir(code)) if "." in n))


class Twins:
    """Of one build of a program. Its methods raise Refusal."""

    def __init__(self, toolchain: Toolchain, store: Store, expanded: Expanded) -> None:
        self._toolchain, self._store, self._expanded = toolchain, store, expanded

    @cached_property
    def _program(self) -> Program:
        return Program(self._toolchain, self._expanded)

    def choices(self, seen: Seen, model: models.Model) -> tuple[list[Coarsening], Coarsening | None]:
        """All that suit the launch, the most promising first, and the one that the model is sure of."""
        analysed = {0: coarsening.analysed(self._program, seen.name, 0)}
        for dimension in range(1, min(2, len(seen.sizes[0]))):
            with contextlib.suppress(Refusal):
                analysed[dimension] = coarsening.analysed(self._program, seen.name, dimension)
        kernel, work = seen.read(self._toolchain, self._store, self._expanded, self._program)
        if not seen.device.startswith(models.POCL) and _PRODUCT.search(kernel.function.text):
            raise Refusal("this device's compiler may fuse its products differently once coarsened; --factor allows it")
        facts = model, Counts(kernel, work), work, devices.named(seen.device, bool(seen.number(0)), seen.number(1))
        possible = (each for each in models.order(*facts) if each.dimension in analysed)
        suited = [each for each in possible if coarsening.rule_of(analysed[each.dimension], each).launch(*seen.sizes)]
        if not suited:
            raise Refusal("no coarsening suits its sizes")
        with contextlib.suppress(Refusal):
            return suited, next((each for each in models.gains(*facts) if each in suited), None)
        return suited, None

    def source(self, seen: Seen, choice: Coarsening) -> bytes:
        """As the layer reads it: a line with the rule, a line with the build options, and the text."""
        key = files.digest("coarsened", identity(self._toolchain.banner), seen.name, str(choice), repr(self._expanded))
        if not (kept := self._store.get(key)):
            rule = (coarsened := coarsening.coarsen(self._program, seen.name, choice)).rule
            numbers = (*astuple(choice), int(rule.uses_groups), *(rule.required or (0, 0, 0)))
            first = " ".join([rule.kernel, *map(str, numbers)])
            self._store.put(key, kept := first.encode() + b"\n" + coarsening.source(self._program, [coarsened], False))
        rule_line, _, text = kept.partition(b"\n")
        return b"\n".join([rule_line, os.fsencode(shlex.join([*without_macros(seen.options), "-w"])), text])
