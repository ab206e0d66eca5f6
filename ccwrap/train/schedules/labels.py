"""models/labels/schedules.jsonl: a header, then one generated loop a line, with the estimate of each choice tried."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from ccwrap import installation, toolchain
from ccwrap.errors import Fallback
from ccwrap.plan import FunctionPlan
from ccwrap.predict import shapes
from ccwrap.predict.shapes import INTERVALS, SHAPES
from ccwrap.program.hexagon.estimate import Estimate
from ccwrap.program.hexagon.walk import Cost
from ccwrap.program.module import Function
from ccwrap.train import journal
from ccwrap.train.compiled import Compiled
from ccwrap.train.schedules import generator
from ccwrap.train.subject import Subject
from ccwrap.transform import trials
from ccwrap.transform.tools import Tools

VERSION = 1
PATH = Path(installation.MODELS, "labels", "schedules.jsonl")
WORK = (Path(installation.PACKAGE).parent / "build" / "schedules").resolve()
TARGET = ("--target=hexagon-unknown-linux-musl", "-fno-pic", "-G0", "-ffreestanding")
METHOD = (
    "Estimated, not timed. Each trial is a shape, an interval, the II that it asked for or got, and then packets and "
    "stalls of the emitted function under four made-up calls: three lengths, and the last with all arrays in one "
    "place. 0 packets is no estimate. Every shape is tried, and every interval on clang's own shape and the best two. "
    "A choice that was not carried out has no costs."
)
_STARTER = "python -m ccwrap.train.schedules"
_SHAPES_WITH_INTERVALS = 2


@dataclass(frozen=True)
class Label:
    family: str
    seed: int
    format: str
    hash: str
    loop: int
    trials: list[list[int]]

    def estimates(self) -> dict[tuple[int, int], Estimate]:
        """By shape and interval."""
        return {
            (shape, interval): Estimate(
                tuple(Cost(*pair) if pair[0] else None for pair in zip(*[iter(costs)] * 2, strict=True))
            )
            for shape, interval, _, *costs in self.trials
            if costs
        }


def compiled(seed: int) -> Compiled:
    """All families' functions of one seed, as one file for one clang, level and processor."""
    draw = Random(seed)
    major, level, cpu = draw.choice([19, 19, 22]), draw.choice(["-O3", "-O3", "-O2"]), draw.choice([66, 67, 67, 73])
    WORK.mkdir(parents=True, exist_ok=True)
    (source := WORK / f"{seed}.c").write_text(generator.source(seed))
    clang = toolchain.find(f"clang-{major}", False, str(WORK))
    return Compiled(Subject("", seed, "", source, (), "", "", (0, 0)), clang, [*TARGET, level, f"-mv{cpu}", "-w"], WORK)


def sweep(
    tools: Tools, loops: list[tuple[Function, int]], best: int = len(SHAPES)
) -> list[dict[tuple[int, int], trials.Outcome]]:
    """For loops of one module: every shape, and then every interval on clang's own shape and the `best`."""
    found: list[dict[tuple[int, int], trials.Outcome]] = [{} for _ in loops]

    def run(choices: list[list[tuple[int, int, int]]]) -> None:
        wanted, order = {function.name: list[FunctionPlan]() for function, _ in loops}, []
        for (function, loop), own, table in zip(loops, choices, found, strict=True):
            for choice in own:
                if (plan := shapes.plan(loop, *choice)) is not None:
                    order.append((table, choice[:2], function.name, len(wanted[function.name])))
                    wanted[function.name].append(plan)
        outcomes = trials.try_out(tools, loops[0][0].module, wanted)
        for table, key, name, number in order:
            table[key] = outcomes[name][number]

    def intervals(table: dict[tuple[int, int], trials.Outcome]) -> list[tuple[int, int, int]]:
        plain = table[0, 0]
        met = [shape for (shape, _), outcome in table.items() if shape and outcome.is_met]
        chosen = [0, *sorted(met, key=lambda shape: -table[shape, 0].estimate.gain(plain.estimate))[:best]]
        return [(s, i, table[s, 0].interval(plain)) for s in chosen for i in range(1, len(INTERVALS))]

    run([[(shape, 0, 0) for shape in shapes.offered(each, each.flow.loops[n], True)] for each, n in loops])
    run(list(map(intervals, found)))
    return found


def measure(seed: int) -> Iterator[Label]:
    """A function is left out unless inlining and unrolling left it one loop that could be planned."""
    file, generated, loops = compiled(seed), generator.generate(seed), {}
    for family in generated:
        function = file.module.functions[generator.name_of(family)]
        own = shapes.loops(function)
        if len(own) == 1 and shapes.offered(function, own[0], True):
            loops[family] = function, own[0].number
    file.tools.timeout = 300
    tables = sweep(file.tools, list(loops.values()), _SHAPES_WITH_INTERVALS)
    for (family, (function, loop)), table in zip(loops.items(), tables, strict=True):
        plain, rows = table[0, 0], []
        for (shape, interval), outcome in table.items():
            plan = shapes.plan(loop, shape, interval, own_ii := table[shape, 0].interval(plain))
            ii = plan.loops[loop].ii or 0 if plan and interval else own_ii
            costs = [number for cost in outcome.estimate.costs for number in cost or (0, 0)]
            rows.append([shape, interval, ii, *costs * outcome.is_met])
        if plain.estimate.gain(plain.estimate) > -math.inf:
            yield Label(family, seed, generated[family][0], function.hash, loop, rows)


def read(path: Path) -> list[Label]:
    """Each function once."""
    _, *rows = journal.read(path, VERSION, _STARTER)
    return list({row["hash"]: Label(**row) for row in sorted(rows, key=lambda row: -row["seed"])}.values())[::-1]


def label_more(path: Path, seeds: range) -> None:
    """Goes on where the last run stopped."""
    if not path.exists():
        journal.start(path, VERSION, {"method": METHOD, "shapes": list(map(str, SHAPES)), "intervals": INTERVALS})
    done = {row["seed"] for row in journal.read(path, VERSION, _STARTER)[1:]}
    for seed in (seed for seed in seeds if seed not in done):
        try:
            found = list(measure(seed))
        except Fallback as failure:
            print(f"seed {seed} is left out: {failure}", flush=True)
            continue
        for label in found:
            journal.append(path, asdict(label))
