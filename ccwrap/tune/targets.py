"""Choose the functions that the budget is spent on: the hottest, or for size the largest."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ccwrap.errors import UserError
from ccwrap.measure.sampling import Sampler
from ccwrap.measure.symbols import Symbol, Symbols
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Linker
from ccwrap.tune.runs import Runner

_WANTED_SAMPLES = 1200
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
    loops: list[float] = field(
        default_factory=list
    )  # each loop's share of the function's work, without its inner loops

    def __str__(self) -> str:
        return f"{self.name} ({self.source})" if self.source else self.name

    def compile_in(self, build: Build) -> Compile:
        for each in build.linked_into(self.binaries[0]) if self.binaries[0] in build.binaries else ():
            if each.source == self.source and self.name in each.names:
                if each.module.functions[self.name].hash == self.hash:
                    return each
        raise UserError(f"this machine's build has no {self} like the one being tuned; is its clang the same?")


class _Tally:
    """Leads from a symbol of a binary back to the compile that defined it."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.toolchain = next(iter(build.compiles.values())).toolchain
        self._symbols: dict[str, Symbols] = {}
        self._owners: dict[str, dict[str, list[Compile]]] = {}
        self.found: dict[tuple[Compile, str], Target] = {}

    def symbols(self, binary: str) -> Symbols:
        if binary not in self._symbols:
            self._symbols[binary] = Symbols(self.toolchain, self.build.binaries[binary].product)
        return self._symbols[binary]

    def read_instead(self, binary: str, path: Path) -> None:
        self._symbols[binary] = Symbols(self.toolchain, path)

    def add(self, binary: str, symbol: Symbol, amount: float) -> Target | None:
        if binary not in self._owners:
            self._owners[binary] = defaultdict(list)
            for each in self.build.linked_into(binary):
                for name in each.names:
                    self._owners[binary][name].append(each)
        name = _LINKER_SUFFIX.sub("", symbol.name)
        owners = self._owners[binary].get(name, [])

        def rank(each: Compile) -> tuple[bool, bool, bool]:
            """The linker takes a strong definition over a weak one, and otherwise the first."""
            linkage = each.module.functions[name].header.split()[1]
            local = linkage in ("internal", "private")
            return not (local and each.file_name == symbol.file), local, linkage.startswith(("weak", "linkonce", "av"))

        if not owners:
            return None
        owner = min(owners, key=rank) if len(owners) > 1 else owners[0]
        target = self.found.setdefault((owner, name), Target(owner.source, name, "", False, []))
        target.share += amount
        if binary not in target.binaries:
            target.binaries.append(binary)
        return target

    def largest(self, total: float, count: int, least: float) -> list[Target]:
        ranked = sorted(self.found.items(), key=lambda item: (-item[1].share, item[1].source, item[1].name))
        chosen = []
        for (owner, name), target in ranked[:count]:
            function = owner.module.functions[name]
            target.share /= total
            target.hash, target.shared = function.hash, bool(_SHARED.match(function.header))
            chosen += [target] if target.share >= least else []
        return chosen


def largest(build: Build) -> list[Target]:
    tally, total = _Tally(build), 0
    for binary in sorted(build.binaries):
        for symbol in tally.symbols(binary).functions:
            tally.add(binary, symbol, symbol.size)
            total += symbol.size
    return tally.largest(total or 1, _MOST_LARGE, 0)


def hottest(build: Build, runner: Runner, linker: Linker, seconds: float) -> list[Target]:
    tally = _Tally(build)
    sampler = Sampler(tally.toolchain.clang, linker.folder)
    for index, (binary, link) in enumerate(build.binaries.items()):
        if "-static" in link.argv and any(word.endswith("crt1.o") for word in link.argv):  # it ignores LD_PRELOAD
            linker.link(link, {}, None, sampled := linker.folder / f"sampled-{index}", sampler.object)
            runner.install({binary: sampled})
            tally.read_instead(binary, sampled)
    deadline = time.monotonic() + seconds
    while True:
        runner.run(sampler.environment, patience=3)
        places = [(sample.binary, sample.offset >> 10) for sample in sampler.samples()]
        # The more kilobytes of code are in use, the more samples it takes to rank them.
        is_enough = len(places) >= min(_WANTED_SAMPLES, 30 * max(1, sum(n > 2 for n in Counter(places).values())) ** 2)
        if is_enough or time.monotonic() > deadline + 5 * (len(places) < 30):
            break
    total = 0
    elsewhere: dict[str, int] = defaultdict(int)
    for sample in sampler.samples():
        total += 1
        binary = build.relative(Path(sample.binary))
        symbols = tally.symbols(binary).at(sample.offset) if binary in build.binaries else []
        if target := next(filter(None, (tally.add(binary, symbol, 1) for symbol in symbols)), None):
            target.counters = [sum(pair) for pair in zip(target.counters, sample.counters, strict=True)]
        else:
            elsewhere[symbols[0].name if symbols else binary or sample.binary or "generated code"] += 1
    if not total:
        raise UserError(f"`{runner.command}` gave no samples; it must run here, and compute for at least 10 ms")
    if targets := tally.largest(total, _MOST_HOT, _MIN_SHARE):
        return targets
    most = max(elsewhere, key=elsewhere.__getitem__, default="very many functions")
    raise UserError(
        f"`{runner.command}` spends its time in {most}, and next to none in a function that this build "
        "compiled with -O2 or -O3 and linked through ccwrap"
    )
