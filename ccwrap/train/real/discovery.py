"""Go through a package's files, and keep a varied choice of the functions for which a recipe is found."""

from __future__ import annotations

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ccwrap.core import files, processes
from ccwrap.core.errors import Fallback
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver.unit import Unit
from ccwrap.program.module import Function
from ccwrap.speed import legality, screen
from ccwrap.train.real import probing, searching, sizing, tracing, wrappers
from ccwrap.train.real.catalogue import Entry
from ccwrap.train.real.packages import Package
from ccwrap.train.real.signatures import Definition, Source, Unsupported

MAX_FUNCTIONS = 70
_MAX_FLAT = 36  # functions without a nest
_MAX_NAMESAKES = 2  # whose names differ only in their numbers
_OPCODE = re.compile(r"^  (?:%\S+ = )?(?:tail )?(\w+)", re.M)
_CASTS = {"sext", "zext", "trunc", "fpext", "fptrunc", "freeze", "getelementptr"}
_TOOL_FAILURES = (RuntimeError, Fallback, subprocess.TimeoutExpired)


@dataclass(frozen=True)
class _Candidate:
    file: str
    definition: Definition
    source: Source
    function: Function
    prober: probing.Prober

    @property
    def has_nest(self) -> bool:
        return any(loop.children for loop in self.function.flow.loops)


def _is_eligible(function: Function) -> bool:
    if function.size > screen.MAX_FUNCTION_SIZE or legality.function_refusal(function):
        return False
    return any(screen.is_computation(function, loop) for loop in function.flow.loops)


def _outline(function: Function) -> str:
    """The same for functions whose loops differ only in their types and constants."""
    flow = function.flow
    words = (word for block in sorted(flow.loop_of) for word in _OPCODE.findall(flow.blocks[block]))
    is_real = any(" = f" in flow.blocks[block] for block in flow.loop_of)
    return files.digest(str(is_real), *(word for word in words if word not in _CASTS))


class Discovery:
    """Of one package. `losses` counts why functions were left out, and `failures` tells of whole files."""

    def __init__(self, toolchain: Toolchain, package: Package, tree: Path, version: str, work: Path) -> None:
        self._toolchain, self._package, self._tree, self._version, self._work = toolchain, package, tree, version, work
        self._flags = wrappers.flags(package, tree, work)
        self._program = probing.build_probe(toolchain.clang, work)
        self._outlines: set[str] = set()
        self.losses: Counter[str] = Counter()
        self.failures: list[str] = []

    def entries(self) -> list[Entry]:
        by_file = []
        for file in self._package.files(self._tree):
            try:
                by_file.append(list(self._candidates(file)))
            except _TOOL_FAILURES as error:
                lines = str(error).splitlines()
                self.failures.append(f"{file}: {next((line for line in lines if 'error' in line), lines[-1])}")
        # Files take turns, so that no long one fills the quota.
        candidates = [candidate for turn in zip_longest(*by_file) for candidate in turn if candidate]
        entries: list[Entry] = []
        stems: Counter[str] = Counter()
        flat = 0
        for candidate in sorted(candidates, key=lambda candidate: not candidate.has_nest):
            stem = re.sub(r"\d+", "", f"{candidate.file}:{candidate.definition.name}")
            is_full = stems.total() >= MAX_FUNCTIONS or (flat >= _MAX_FLAT and not candidate.has_nest)
            if is_full or stems[stem] >= _MAX_NAMESAKES:
                self.losses["there are enough like it"] += 1
            elif found := self._entries(candidate):
                entries += found
                stems[stem] += 1
                flat += not candidate.has_nest
        return sorted(entries, key=lambda entry: entry.name)

    def _candidates(self, file: str) -> Iterator[_Candidate]:
        clang, package = self._toolchain.clang, self._package
        plain = wrappers.wrapper(package, self._tree, file, self._work)
        text = processes.check([clang, "-O2", *self._flags, "-E", str(plain)], probing.TIMEOUT)
        source = Source(text, wrappers.is_cxx(file), package)
        if not source.looping:
            return
        kept = [definition.name for definition in source.looping if definition.is_static]
        wrapper = wrappers.wrapper(package, self._tree, file, self._work, kept)
        unit = Unit(self._toolchain, wrapper, ["-O2", "-fPIC", *self._flags])
        libraries = None
        for definition in source.looping:
            function = unit.module.functions.get(definition.symbol)
            if not function or not _is_eligible(function) or (outline := _outline(function)) in self._outlines:
                continue
            self._outlines.add(outline)
            if not libraries:
                folder = wrapper.with_suffix("")
                folder.mkdir(exist_ok=True)
                libraries = probing.Libraries(clang, unit, folder)
            place = (wrappers.KEPT, kept.index(definition.name)) if definition.is_static else (function.name, -1)
            loops = libraries.first_loops[function.name], len(function.flow.loops)
            yield _Candidate(
                file, definition, source, function, probing.Prober(self._program, libraries, *place, *loops)
            )

    def _entries(self, candidate: _Candidate) -> list[Entry]:
        function, definition = candidate.function, candidate.definition
        entries: list[Entry] = []
        reason = "no arguments that were tried make it work"
        try:
            template = candidate.source.template(definition)
            for draft in searching.Search(function, template, candidate.prober).recipes():
                recipe, outcome = sizing.sized(candidate.prober, draft)
                entries.append(
                    Entry(
                        self._package.name,
                        self._version,
                        candidate.file,
                        function.name,
                        len(entries) + 1,
                        function.hash,
                        searching.in_nests(function, outcome),
                        recipe,
                        kept=(definition.name,) if definition.is_static else (),
                        absent=tuple(tracing.absent(function.module, function.name)),
                    )
                )
        except Unsupported:
            reason = "its signature is not supported"
        except sizing.Unfit as error:
            reason = str(error)
        except _TOOL_FAILURES:
            reason = "the probe failed"
        if not entries:
            self.losses[reason] += 1
        return entries
