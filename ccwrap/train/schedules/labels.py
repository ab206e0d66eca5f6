"""models/labels/schedules.jsonl: a header, then one generated loop a line, with the estimate of each choice tried."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from random import Random

from ccwrap.core import installation
from ccwrap.core.errors import Fallback
from ccwrap.hexagon import scheduling, shapes, trials
from ccwrap.hexagon.code.estimate import Estimate
from ccwrap.hexagon.code.walk import Cost
from ccwrap.hexagon.shapes import INTERVALS, SHAPES
from ccwrap.train import journal
from ccwrap.train.compiled import Compiled, clang_of
from ccwrap.train.schedules import generator
from ccwrap.train.subject import Subject

VERSION = 1
PATH = Path(installation.LABELS, "schedules.jsonl")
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
    clang = clang_of(major, WORK)
    (source := WORK / f"{seed}.c").write_text(generator.source(seed))
    return Compiled(Subject("", seed, "", source, (), "", "", (0, 0)), clang, [*TARGET, level, f"-mv{cpu}", "-w"], WORK)


def measure(seed: int) -> Iterator[Label]:
    """A function is left out unless inlining and unrolling left it one loop that could be planned."""
    file, generated, sites = compiled(seed), generator.generate(seed), {}
    for family in generated:
        function = file.module.functions[generator.name_of(family)]
        groups = shapes.groups(function)
        if list(map(len, groups)) == [1] and (offered := shapes.offered(function, groups[0])):
            sites[family] = (function.name, groups[0]), offered
    file.tools.timeout = 300
    try_out = partial(trials.try_out, file.tools, file.module)
    tables = scheduling.sweep(try_out, dict(sites.values()), _SHAPES_WITH_INTERVALS)
    for family, ((name, (loop,)), _) in sites.items():
        table, rows = tables[name, (loop,)], []
        for choice, outcome in table.items():
            plan = scheduling.plan_of((loop,), table, choice)
            ii = plan.loops[loop].ii or 0 if plan and choice[1] else outcome.interval(table[0, 0])
            costs = [number for cost in outcome.estimate.costs for number in cost or (0, 0)]
            rows.append([*choice, ii, *costs * outcome.is_met])
        if any(table[0, 0].estimate.costs[:-1]):
            yield Label(family, seed, generated[family][0], file.module.functions[name].hash, loop, rows)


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
