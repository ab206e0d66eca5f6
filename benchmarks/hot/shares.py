"""Sample plain clang -O3's builds of the development set, and keep the hot functions' shares in shares.json."""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from benchmarks.whole import profiles
from benchmarks.whole.builds import Build
from benchmarks.whole.compilers import Column, Compilers
from benchmarks.whole.recipes import RECIPES
from ccwrap.core import files, processes
from ccwrap.train.programs import labels

Shares = dict[str, float]  # by function, the hottest first
PATH = Path(__file__).with_name("shares.json")
_CLANG = "clang-19"
_COVERED = 0.8
_SECONDS = 5
_FOREIGN = re.compile(r"(lib\w[\w+]*?|ld|python|_multiarray)(?:[-_.\d].*)?\.so.*|(python)[\d.]*")


def _shares(samples: Counter[str], total: int) -> Shares:
    """A template's instances count as one function."""
    demangler = [Compilers(_CLANG).toolchain.tool("llvm-cxxfilt"), "--no-params"]
    names = processes.check(demangler, 60, "\n".join(samples).encode()).decode().splitlines()
    merged = Counter[str]()
    for name, count in zip(names, samples.values(), strict=True):
        while (shorter := re.sub(r"<[^<>]*>|\(anonymous namespace\)::", "", name)) != name:
            name = shorter
        merged["::".join(name.split("::")[-2:])] += count
    return {name: round(count / total, 4) for name, count in merged.most_common()}


def hottest(shares: Shares) -> Shares:
    found: Shares = {}
    for name, share in shares.items():
        if sum(found.values()) < _COVERED:
            found[name] = share
    return found


def _sampled(build: Build) -> Shares:
    """A library that the build did not compile counts as one function, named in brackets."""
    build.ensure()
    samples = Counter[str]()
    for function, count in profiles.take(build, _SECONDS).samples.items():
        foreign = _FOREIGN.fullmatch(function.place)
        samples[f"[{foreign[1] or foreign[2]}]" if foreign else function.name] += count
    return hottest(_shares(samples, samples.total()))


def development() -> dict[str, Shares]:
    return dict(json.loads(PATH.read_text()))


def training(choice: str = labels.PLAIN) -> dict[str, Shares]:
    """Each labelled function's time under this choice, as a share of plain clang's whole run."""
    found = {}
    for label in sorted(labels.read(labels.PATH), key=lambda label: label.package):
        samples = Counter[str]()
        for function in label.functions:
            samples[function.name] += function.trials[choice].samples
        found[label.package] = _shares(samples, label.samples[labels.PLAIN])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=RECIPES, default=list(RECIPES), metavar="PROGRAM")
    for name in parser.parse_args().programs:
        found = development() | {name: _sampled(Build(RECIPES[name], Column.CONTROL, Compilers(_CLANG)))}
        ordered = {each: found[each] for each in RECIPES if each in found}
        files.publish(str(PATH), f"{json.dumps(ordered, indent=1)}\n".encode())


if __name__ == "__main__":
    main()
