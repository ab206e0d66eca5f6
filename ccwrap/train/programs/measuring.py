"""Label one program: build it once, find its hot functions, and race a build of each choice."""

from __future__ import annotations

import os
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ccwrap.core.config import Settings
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.measure.symbols import Symbols
from ccwrap.program.tools import Tools
from ccwrap.speed import resumed
from ccwrap.speed.orders import Costs
from ccwrap.train.programs import running
from ccwrap.train.programs.choices import COPY, REWRITES, Choices
from ccwrap.train.programs.labels import CONTROL, PLAIN, Function, Label, Trial
from ccwrap.train.programs.packages import Program
from ccwrap.train.real import debian
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Linker
from ccwrap.tune.tree import Tree

_LAYOUTS = 4
_LEAST_SHARE, _MOST_HOT = 0.012, 16


def _built(program: Program, source: Path, inputs: Path, settings: Settings, folder: Path) -> Build:
    tree = Tree((str(source),), folder / "tree")
    shutil.copytree(source, tree.root, symlinks=True, dirs_exist_ok=True)
    ours = Path(__file__).with_name("workloads")
    flags = f"-O{program.level} -w -I{ours}"
    given = os.environ | {"CFLAGS": flags, "CXXFLAGS": flags, "OURS": str(ours), "IN": str(inputs)}
    return Build(tree, program.build, folder / "records", settings, Path(sys.executable).parent, given)


def _hot(build: Build, samples: Counter[str]) -> dict[Compile, list[str]]:
    """Without the workload's own functions, and those whose name has several meanings."""
    compiles = list(dict.fromkeys(each for binary in build.binaries for each in build.linked_into(binary)))
    found = defaultdict(list)
    for name, count in samples.most_common(_MOST_HOT):
        owners = [each for each in compiles if name in each.names] if count > _LEAST_SHARE * samples.total() else []
        if len({each.module.functions[name].hash for each in owners}) == 1:
            for owner in (each for each in owners if each.source and name != "main"):
                found[owner].append(name)
    return found


def _rounded(costs: Costs | str) -> dict[str, float]:
    return {} if isinstance(costs, str) else {kind: round(cost) for kind, cost in costs.items() if round(cost)}


def _trials(
    owner: Compile, names: Collection[str], choices: Choices, settings: Settings, linker: Linker
) -> dict[str, tuple[Path, dict[str, Trial]]]:
    """By choice: the object, and each function's trial as yet without samples."""
    tools = Tools(owner.toolchain, owner.job, 300)
    workshop = resumed.Resumed(tools, owner.module)
    costs = {(name, ""): _rounded(each) for name, each in workshop.prices(names).items()}
    made: dict[str, tuple[Path, Mapping[str, FunctionPlan]]] = {str(Plan()): (owner.object, {})}
    found = {}
    for title, decisions in {PLAIN: {}, CONTROL: {}, **choices.of(owner.request(settings), workshop, names)}.items():
        if (key := str(plan := Plan({name: each.plan for name, each in decisions.items() if each.plan}))) not in made:
            applied = resumed.attempt(tools, owner.module, plan)
            made[key] = linker.stored(applied.object) if applied.object else owner.object, applied.plan.functions
        path, done = made[key]
        is_priced = title in (PLAIN, COPY, REWRITES)  # LLVM's costs cannot follow a jam's trips
        fresh = {
            name: each for name, each in done.items() if is_priced and each.clone and (name, str(each)) not in costs
        }
        attempts = workshop.attempt({name: replace(each, clone="avx2") for name, each in fresh.items()})
        costs |= {(name, str(fresh[name])): _rounded(each.wide) for name, each in attempts.items()}
        sizes = Counter[str]()
        for symbol in Symbols(owner.toolchain, path).functions:
            sizes[running.function_of(symbol.name)] += symbol.size
        words = {name: str(done[name]) if name in done else "" for name in names}
        gains = {name: each.gain for name, each in decisions.items()}
        trials = {
            n: Trial(words[n], 0, sizes[n], costs.get((n, words[n]), {}) if is_priced else {}, gains.get(n) or 1)
            for n in names
        }
        found[title] = path, trials
    return found


def measure(program: Program, inputs: Path, choices: Choices, settings: Settings, folder: Path) -> Label:
    build = _built(program, source := debian.fetch(program.name), inputs, settings, folder)
    linker = Linker(build.toolchain, folder)
    running.race({PLAIN: (first := running.Side(build, linker, {}, folder / "first"))}, program.run, inputs, 1)
    hot = _hot(build, first.samples)
    tried = {owner: _trials(owner, names, choices, settings, linker) for owner, names in hot.items()}
    if not tried:
        raise RuntimeError("none of its own functions is hot")
    sides: dict[str, tuple[running.Objects, running.Side]] = {}
    alike = {}  # for each choice, the first that has the same objects
    for number, title in enumerate(titles := next(iter(tried.values()))):
        objects = {owner.object.name: each[title][0] for owner, each in tried.items()}
        alike[title] = next((other for other, same in sides.items() if same[0] == objects and title != CONTROL), title)
        if alike[title] == title:
            sides[title] = objects, running.Side(build, linker, objects, folder / f"{number:02}")
    running.race({title: side for title, (_, side) in sides.items()}, program.run, inputs, _LAYOUTS)
    samples = {title: sides[alike[title]][1].samples for title in titles}
    functions = {
        name: Function(
            name,
            owner.source,
            max((len(loop.nest) for loop in owner.module.functions[name].flow.loops), default=0),
            {title: replace(tried[owner][title][1][name], samples=samples[title][name]) for title in titles},
        )
        for owner, names in hot.items()
        for name in names
    }
    totals = {title: each.total() for title, each in samples.items()}
    return Label(
        program.name, debian.version(source), build.toolchain.major, program.level, totals, [*functions.values()]
    )
