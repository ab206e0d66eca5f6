"""Take a profile: make the recorded build again with counters, run the workload once, and read them."""

from __future__ import annotations

import itertools
import json
import os
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ccwrap.core import installation, processes
from ccwrap.core.profile import Counted, Profile
from ccwrap.program.tools import Tools
from ccwrap.tune import guidance
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Linker
from ccwrap.tune.runs import Runner

_PATIENCE = 10  # since counting slows a run, and one with threads most of all


class _Tally:
    """One function's counts, from every module that has a copy of it."""

    def __init__(self, name: str) -> None:
        self.name, self.entries = name, 0
        self.sites: dict[int, Counter[int | str]] = {}  # by way, or by callee, where "" is any in another module

    def add(self, sites: list[int | list[str]], counters: Iterator[int]) -> None:
        self.entries += next(counters)
        for place, site in enumerate(sites):
            own = self.sites.setdefault(place, Counter())
            for way in range(site) if isinstance(site, int) else (*site, ""):
                own[way] += next(counters)

    def counted(self) -> Counted:
        def listed(site: Counter[int | str]) -> list[Any]:
            if "" not in site:
                return list(site.values())
            callee = max(site, key=lambda name: (site[name] * bool(name), not name))
            return [callee, site[callee] * bool(callee), site.total() - site[callee] * bool(callee)]

        return Counted(self.name, [self.entries, *map(listed, self.sites.values())])


def _runtime(build: Build, mark: Path) -> Path:
    """An object with which a binary makes this file when it is loaded."""
    source, path = os.path.join(installation.TOOLCHAIN, "profile.c"), "".join(f"\\{n:03o}" for n in os.fsencode(mark))
    argv = [build.toolchain.clang, "-O2", "-fPIC", f'-DMARK="{path}"', "-c", "-xc", source, "-o", f"{mark}.o"]
    processes.check(argv, 120)
    return Path(f"{mark}.o")


def collect(build: Build, runner: Runner, linker: Linker, workload: str) -> tuple[Profile, list[str]]:
    """And the binaries that ran, which are left with counters in the tree. Raises RuntimeError or Fallback."""
    (folder := linker.folder / "counters").mkdir()
    holders = {name: owners for name in build.binaries if (owners := [c for c in build.linked_into(name) if c.keys])}

    def order(owner: Compile) -> bytes:
        return json.dumps({"order": "count", "file": str(folder / owner.object.name)}).encode()

    def instrument(owner: Compile, tools: Tools) -> tuple[list[Any], Path]:
        bitcode = owner.bitcode.read_bytes()
        (answer,), content = tools.compile(bitcode, [order(owner)], resumes=True, makes_code=not owner.is_linked)
        (folder / owner.object.name).write_bytes(bytes((described := json.loads(answer))["bytes"]))
        (path := folder / f"{owner.object.name}.o").write_bytes(content)
        return described["functions"], path

    made = guidance.for_each(dict.fromkeys(itertools.chain(*holders.values())), instrument)
    objects = {owner.object.name: path for owner, (_, path) in made.items()}
    in_links = {owner.keys: order(owner) for owner in made if owner.is_linked}
    marks = {name: folder / f"ran-{number}" for number, name in enumerate(holders)}
    for name, mark in marks.items():
        link = linker.rebased(build.binaries[name], objects, in_links)
        linker.link(link, {}, None, counting := mark.with_suffix(".binary"), _runtime(build, mark))
        runner.install({name: counting})
    if (done := runner.run(patience=_PATIENCE).execution).status != 0:
        raise RuntimeError(f"with counters, `{runner.command}` {done.ending}")
    ran, tallies = [name for name, mark in marks.items() if mark.exists()], dict[str, _Tally]()
    for owner in dict.fromkeys(owner for name in ran for owner in holders[name]):
        counters = iter(array("Q", (folder / owner.object.name).read_bytes()))
        for function in made[owner][0]:
            tallies.setdefault(function["key"], _Tally(function["name"])).add(function["sites"], counters)
    return Profile.of(build.toolchain.version, workload, {key: each.counted() for key, each in tallies.items()}), ran
