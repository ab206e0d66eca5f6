"""The coarsenings of a program's kernels: those that suit a launch, in the model's order, and the source of each."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import astuple, replace
from functools import cache, cached_property, lru_cache

from ccwrap.core import files, processes
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl import coarsening, devices, models, rehearsal
from ccwrap.opencl.features import Counts
from ccwrap.opencl.preprocessing import Expanded, found_in, without_macros
from ccwrap.opencl.record import Seen
from ccwrap.opencl.rule import FACTORS, Coarsening, Refusal, Rule
from ccwrap.opencl.syntax import Program

_PRODUCT = re.compile(r"= fmul |@llvm\.fmuladd|@_Z3mad")
# A driver's build cannot be stopped. PoCL's takes about a second at the first size, and minutes beyond the second.
_SIZE_OF_A_SECOND, _MOST_SIZE, _OF_A_BRANCH = 2_000, 20_000, 10  # instructions
_PATIENCE = 240  # seconds by the clock for a rehearsal, which is less than the layer's
_MOST_TRIES = 4  # of a build, while each shows more of the device's macros
_TOO_LARGE = "it would grow so large that the driver might take minutes to build it"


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

    def _size(self, name: str) -> int:
        """Of a function and all that it calls, once its loops are unrolled as it asks."""
        functions = self._program.module.functions
        text = functions[name].text if name in functions else ""
        called = Counter(re.findall(r"call [^@\n]*@(\w+)", text))
        below = sum(count * self._size(each) for each, count in called.items() if each != name)
        return text.count("\n  ") + _OF_A_BRANCH * text.count("\n  br ") + below

    def build_seconds(self, name: str) -> float:
        """A guess, for two small factors."""
        return max(1, 4 * self._size(name) / _SIZE_OF_A_SECOND)

    def check_products(self, seen: Seen) -> None:
        if not seen.device.startswith(models.POCL):
            if _PRODUCT.search(seen.read(self._toolchain, self._store, self._expanded, self._program)[0].function.text):
                raise Refusal(
                    "this device's compiler may fuse its products differently once coarsened; --factor allows it"
                )

    def choices(self, seen: Seen, model: models.Model) -> tuple[list[Coarsening], Coarsening | None]:
        """All that suit the launch, the most promising first, and the one that the model is sure of."""
        analysed = {0: coarsening.analysed(self._program, seen.name, 0)}
        for dimension in range(1, min(2, len(seen.sizes[0]))):
            with contextlib.suppress(Refusal):
                analysed[dimension] = coarsening.analysed(self._program, seen.name, dimension)
        self.check_products(seen)
        kernel, work = seen.read(self._toolchain, self._store, self._expanded, self._program)
        facts = model, Counts(kernel, work), work, devices.named(seen.device, bool(seen.number(0)), seen.number(1))
        if (most := _MOST_SIZE / max(1, self._size(seen.name))) < min(FACTORS):
            raise Refusal(_TOO_LARGE)
        possible = (each for each in models.order(*facts) if each.dimension in analysed and each.factor <= most)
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
            if choice.factor * self._size(seen.name) > _MOST_SIZE:
                raise Refusal(_TOO_LARGE)
            numbers = (*astuple(choice), int(rule.uses_groups), *(rule.required or (0, 0, 0)))
            first = " ".join([rule.kernel, *map(str, numbers)])
            self._store.put(key, kept := first.encode() + b"\n" + coarsening.source(self._program, [coarsened], False))
        rule_line, _, text = kept.partition(b"\n")
        return b"\n".join([rule_line, os.fsencode(shlex.join([*without_macros(seen.options), "-w"])), text])

    def rehearse(self, seen: Seen, choice: Coarsening) -> str | None:
        """The log, if its build fails. Raises Refusal if the driver's compiler would end or stall the program."""
        line, options, text = os.fsdecode(self.source(seen, choice)).split("\n", 2)
        name, *_, uses_groups, x, y, z = line.split()
        required = (int(x), int(y), int(z)) if int(x) else ()
        sizes = Rule(name, choice, bool(int(uses_groups)), required).launch(*seen.sizes)
        task = {"device": seen.device, "source": text, "options": options, "kernel": name}
        given = json.dumps(task | {"sizes": sizes if seen.device.startswith(models.POCL) else None}).encode()
        same = (sizes[1] or sizes[0]) if sizes else ""  # a longer launch of the same groups needs no other build
        if not self._store.get(key := files.digest("rehearsed", seen.version, repr((task, same)))):
            try:
                done = processes.run([sys.executable, "-I", "-S", rehearsal.__file__], _PATIENCE, given)
            except subprocess.TimeoutExpired:
                raise Refusal("the driver's compiler takes too long over it") from None
            if done.returncode == rehearsal.NOT_BUILT:
                return os.fsdecode(done.stdout)
            if done.returncode:
                raise Refusal(f"the driver's compiler crashes on it, or needs over {rehearsal.CPU_SECONDS} s")
            self._store.put(key, b"well")
        return None


class Builds:
    """The latest programs, expanded with what failed builds have shown of their devices' macros."""

    def __init__(self, toolchain: Toolchain, store: Store) -> None:
        self._toolchain, self._store, self._known = toolchain, store, dict[str, dict[str, str]]()
        self._twins = lru_cache(16)(self._read)

    def _macros(self, seen: Seen) -> dict[str, str]:
        if seen.compiler not in self._known:
            self._known[seen.compiler] = json.loads(self._store.get(files.digest("macros", seen.compiler)) or "{}")
        return self._known[seen.compiler]

    def _read(self, seen: Seen) -> Twins:
        return Twins(self._toolchain, self._store, seen.expanded(self._toolchain, self._macros(seen)))

    def twins(self, seen: Seen) -> Twins:
        """Raises Refusal."""
        return self._twins(replace(seen, name="", numbers=""))

    def rehearse(self, seen: Seen, choice: Coarsening) -> None:
        """Raises Refusal, unless it builds."""
        for _ in range(_MOST_TRIES):
            if (log := self.twins(seen).rehearse(seen, choice)) is None:
                return
            if not self.learn(seen, log):
                break
        raise Refusal((log or "").strip()[:500] or "the driver cannot build it")

    def learn(self, seen: Seen, log: str) -> bool:
        """Whether the log of a failed build tells anything new."""
        known, found = self._macros(seen), found_in(log)
        if is_new := not found.items() <= known.items():
            known |= found
            self._store.put(files.digest("macros", seen.compiler), json.dumps(known).encode())
            self._twins.cache_clear()
        return is_new
