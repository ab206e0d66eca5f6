"""Choose the functions that the budget is spent on: the hottest, or for size the largest."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ccwrap.core.errors import UserError
from ccwrap.hexagon import shapes
from ccwrap.measure.sampling import Sample, Sampler
from ccwrap.measure.symbols import Symbol, Symbols
from ccwrap.speed import legality
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Linker
from ccwrap.tune.runs import Runner

_FEWEST_SAMPLES, _WANTED_SAMPLES = 30, 1200
_MIN_SHARE, _MOST_HOT, _MOST_LARGE = 0.01, 16, 64
_LINKER_SUFFIX = re.compile(r"(\.llvm\.\d+|\.cold(\.\d+)?)$")
_SHARED = re.compile(r"define (?:linkonce|weak)_odr ")


@dataclass
class Target:
    source: str
    name: str
    hash: str
    shared: bool  # an inline function or template, which any source may hold the chosen copy of
    binaries: list[str]
    share: float = 0  # of the time, or of the code
    counters: list[int] = field(default_factory=lambda: [0, 0, 0])  # instructions, cache misses, branch misses
    loops: list[float] = field(default_factory=list)  # each one's share of the work, without its inner loops

    def __str__(self) -> str:
        return f"{self.name} ({self.source})" if self.source else self.name

    def homes(self, build: Build) -> list[tuple[str, Compile]]:
        """Each binary and compile that holds it. One source may be compiled twice, and one entry serves both."""
        found = []
        for binary in self.binaries:
            owners = [
                each
                for each in (build.linked_into(binary) if binary in build.binaries else ())
                if (self.shared or each.source == self.source) and self.name in each.names
                if each.module.functions[self.name].hash == self.hash
            ]
            if not owners:
                raise UserError(f"this machine's build has no {self} like the one being tuned; is its clang the same?")
            found += [(binary, owner) for owner in (owners[:1] if self.shared else owners)]
        return found

    def compile_in(self, build: Build) -> Compile:
        return self.homes(build)[0][1]


def _merge(target: Target, share: float, counters: Sequence[int], binaries: Sequence[str]) -> None:
    target.share += share
    target.counters = [sum(pair) for pair in zip(target.counters, counters, strict=True)]
    target.binaries = list(dict.fromkeys([*target.binaries, *binaries]))


class _Tally:
    """Leads from a symbol of a binary back to the compile that defined it."""

    def __init__(self, build: Build, linked: Mapping[str, Path] | None = None) -> None:
        self.build = build
        self._linked = linked or {binary: link.product for binary, link in build.binaries.items()}
        self.toolchain = build.toolchain
        self._symbols: dict[str, Symbols] = {}
        self._owners: dict[str, dict[str, list[Compile]]] = {}
        self._resolved: dict[tuple[str, Symbol], list[Compile]] = {}
        self.found: dict[tuple[Compile, str], Target] = {}

    def symbols(self, binary: str) -> Symbols:
        if binary not in self._symbols:
            self._symbols[binary] = Symbols(self.toolchain, self._linked[binary])
        return self._symbols[binary]

    def _defining(self, binary: str, symbol: Symbol, name: str) -> list[Compile]:
        """Several, where static functions have one name, one size and sources of one name."""
        if binary not in self._owners:
            self._owners[binary] = defaultdict(list)
            for each in self.build.linked_into(binary):
                for defined in each.names:
                    self._owners[binary][defined].append(each)
        owners = self._owners[binary].get(name, [])
        if len(owners) < 2:
            return owners
        linkage = {each: each.module.functions[name].header.split()[1] for each in owners}
        local = [each for each in owners if linkage[each] in ("internal", "private")]
        if named := [each for each in local if each.file_name == symbol.file]:
            return [each for each in named if len(named) > 1 and (name, symbol.size) in self._sizes(each)] or named
        # The linker takes a strong definition over a weak one, and otherwise the first.
        rest = [each for each in owners if each not in local]
        return [min(rest, key=lambda each: linkage[each].startswith(("weak", "linkonce", "avail")))] if rest else local

    def _sizes(self, owner: Compile) -> set[tuple[str, int]]:
        return set() if owner.is_linked else {(s.name, s.size) for s in Symbols(self.toolchain, owner.object).functions}

    def add(self, binary: str, symbol: Symbol, amount: float, counters: Sequence[int] = (0, 0, 0)) -> bool:
        """Whether it is a function of the build's."""
        name = _LINKER_SUFFIX.sub("", symbol.name)
        if (binary, symbol) not in self._resolved:
            self._resolved[binary, symbol] = self._defining(binary, symbol, name)
        for owner in (owners := self._resolved[binary, symbol]):
            target = self.found.setdefault((owner, name), Target(owner.source, name, "", False, []))
            _merge(target, amount / len(owners), counters, [binary])
        return bool(owners)

    def largest(self, total: float, count: int, least: float) -> list[Target]:
        """Functions that one entry of the lock file would govern together are one target."""
        ranked = sorted(self.found.items(), key=lambda item: (-item[1].share, item[1].source, item[1].name))
        chosen: dict[tuple[str, str, str], Target] = {}
        for (owner, name), found in ranked[: 4 * count]:
            function = owner.module.functions[name]
            shared = bool(_SHARED.match(function.header))
            key = "" if shared else found.source, name, function.hash
            if key in chosen or (len(chosen) < count and found.share / total >= least):
                target = chosen.setdefault(key, Target(found.source, name, function.hash, shared, []))
                _merge(target, found.share / total, found.counters, found.binaries)
        return sorted(chosen.values(), key=lambda target: -target.share)


def largest(build: Build) -> list[Target]:
    tally, total = _Tally(build), 0
    for binary in sorted(build.binaries):
        for symbol in tally.symbols(binary).functions:
            tally.add(binary, symbol, symbol.size)
            total += symbol.size
    return tally.largest(total or 1, _MOST_LARGE, 0)


def with_loops(build: Build) -> list[Target]:
    """For a program that runs elsewhere, and cannot be sampled. Shares are guessed from loops' sizes and depths."""
    tally = _Tally(build)
    for binary in sorted(build.binaries):
        for symbol in tally.symbols(binary).functions:
            tally.add(binary, symbol, 1)
    for (owner, name), target in tally.found.items():
        function = owner.module.functions[name]
        inner = [function.flow.loops[number] for group in shapes.groups(function) for number in group]
        target.share = sum(legality.loop_size(function, loop.number) * 4 ** len(loop.nest) for loop in inner)
    return tally.largest(sum(each.share for each in tally.found.values()) or 1, _MOST_HOT, 1e-9)


def _are_enough(samples: Sequence[Sample], binaries: Collection[str]) -> bool:
    """The more kilobytes of these binaries are in use, the more samples it takes to rank them. Others need no rank."""
    places = Counter((sample.binary, sample.offset >> 10) for sample in samples if sample.binary in binaries)
    in_use = max(1, sum(count > 2 for count in places.values()))
    return len(samples) >= _WANTED_SAMPLES or places.total() >= _FEWEST_SAMPLES * in_use**2


def sample(
    build: Build, runner: Runner, linker: Linker, seconds: float, are_enough: Callable[[list[Sample]], bool]
) -> tuple[list[Sample], dict[str, Path]]:
    """And for each binary, the file that has the symbols of the one that ran."""
    sampler = Sampler(linker.toolchain.clang, linker.folder)
    sampled = {binary: link.product for binary, link in build.binaries.items()}
    for index, (binary, link) in enumerate(build.binaries.items()):
        if "-static" in link.argv and any(word.endswith("crt1.o") for word in link.argv):  # it ignores LD_PRELOAD
            sampled[binary] = linker.folder / f"sampled-{index}"
            linker.link(link, {}, None, sampled[binary], sampler.object)
            runner.install({binary: sampled[binary]})
    deadline = time.monotonic() + seconds
    while True:
        runner.run(sampler.environment, patience=3)
        samples = list(sampler.samples())
        if are_enough(samples) or time.monotonic() > deadline + 5 * (len(samples) < _FEWEST_SAMPLES):
            return samples, sampled


def hottest(build: Build, runner: Runner, linker: Linker, seconds: float) -> list[Target]:
    ours = {str(build.tree.root / binary) for binary in build.binaries}
    samples, sampled = sample(build, runner, linker, seconds, lambda taken: _are_enough(taken, ours))
    tally = _Tally(build, sampled)
    elsewhere: dict[str, int] = defaultdict(int)
    for each in samples:
        binary = build.relative(Path(each.binary))
        symbols = tally.symbols(binary).at(each.offset) if binary in build.binaries else []
        if not any(tally.add(binary, symbol, 1, each.counters) for symbol in symbols):
            elsewhere[symbols[0].name if symbols else binary or each.binary or "generated code"] += 1
    if not samples:
        raise UserError(f"`{runner.command}` gave no samples; it must run here, and compute for at least 10 ms")
    if targets := tally.largest(len(samples), _MOST_HOT, _MIN_SHARE):
        return targets
    most = max(elsewhere, key=elsewhere.__getitem__, default="very many functions")
    raise UserError(
        f"`{runner.command}` spends its time in {most}, and next to none in a function that this build "
        "compiled with -O2 or -O3 and linked through ccwrap"
    )
