"""Measure sampled plans on one function, and make its label.

All plans are applied to copies of the function in one module, so each tool starts once. With a clone, one
compile gives two builds to time: the dispatcher, and the copy for plain processors by itself.
"""

from __future__ import annotations

import random
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ccwrap.core import processes
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver.trials import apply
from ccwrap.measure import machine
from ccwrap.measure.symbols import Symbol, Symbols
from ccwrap.measure.timer import OutputDiffers
from ccwrap.program.module import Module, encode
from ccwrap.program.tools import Tools
from ccwrap.speed import choices, clone, legality
from ccwrap.speed.resumed import Resumed, finish
from ccwrap.train import isolation
from ccwrap.train.compiled import Compiled
from ccwrap.train.isolation import KERNEL
from ccwrap.train.loops import sampling
from ccwrap.train.loops.labels import Label, Trial
from ccwrap.train.loops.sampling import Sample
from ccwrap.train.race import BASELINES, Race
from ccwrap.train.subject import Subject

FAILURES = (Fallback, OutputDiffers, RuntimeError, subprocess.TimeoutExpired)  # which cost one function its label
COPIES = 3  # of a wide copy that is timed alone, each at another address
SMALL_SIZES = (4, 16)
ROUNDS = (5, 5, 3)
SAMPLE_SECONDS = (5e-5, 1.5e-4, 5e-4)
_BASELINES = {f"baseline.{n}": 16 * n for n in range(BASELINES)}  # each with its offset in a cache line


def _counts(race: Race, tools: Tools, module: Module, driver: bytes, size: int) -> list[int]:
    argv = [tools.toolchain.clang, "-O0", "-fPIC", "-w", "-c", "-xir", "-", "-o", "-"]
    counting = processes.check(argv, tools.timeout, encode(isolation.counted(module).text))
    return race.counts(race.link([counting, driver]), size)


def _jams(tools: Tools, module: Module) -> list[int]:
    loops = range(len(module.functions[KERNEL].flow.loops))
    why = Resumed(tools, module).survey({KERNEL: [(n, vector) for n in loops for vector in (False, True)]})[KERNEL].jams
    return [(not why[n, False]) + 2 * (not why[n, True]) for n in loops]


def _build(tools: Tools, module: Module, plans: dict[str, FunctionPlan]) -> tuple[list[bytes], dict[str, FunctionPlan]]:
    """The objects, and what was carried out. Padding would reach every copy, so it gets a module of its own."""
    together = {name: plan for name, plan in plans.items() if not plan.pad}
    copies = isolation.placed(isolation.as_copies(module, [*together, *_BASELINES]), _BASELINES)
    applied = apply(tools, copies, Plan({name: plan for name, plan in together.items() if plan}))
    objects, done = [applied.object or finish(tools, copies, Plan())], dict(applied.plan.functions)
    for name in plans.keys() - together.keys():
        applied = apply(tools, isolation.renamed(module, name), Plan({name: plans[name]}))
        objects += filter(None, [applied.object])
        done |= applied.plan.functions
    return objects, done


def _entries(name: str, sample: Sample, done: FunctionPlan) -> list[str]:
    """The symbols to time: without a clone, and with one if it was made."""
    if bool(replace(done, clone="")) != bool(sample.plan) or not done:
        return []
    return [clone.copies(name)[0], name] if done.clone else [name]


def _trials(
    samples: dict[str, Sample],
    done: dict[str, FunctionPlan],
    speedups: dict[str, Sequence[float]],
    symbols: dict[str, Symbol],
) -> Iterator[Trial]:
    for name, sample in samples.items():
        plan = done.get(name, FunctionPlan())
        timed = [[float(f"{ratio:.3g}") for ratio in speedups[entry]] for entry in _entries(name, sample, plan)]
        if timed:
            code = [symbols[copy].size for copy in (clone.copies(name) if plan.clone else [name])]
            applied = sorted(choices.chosen_in(plan))
            yield Trial(str(sample.choice), sample.loops, applied, timed[0], timed[1] if plan.clone else [], code)
        elif sample.loops:
            yield Trial(str(sample.choice), sample.loops, [], [])


def measure(
    subject: Subject, toolchain: Toolchain, flags: list[str], race: Race, work: Path, copy_alone: bool = False
) -> Label:
    """`work` keeps the subject's IR for training. Raises OutputDiffers if any plan changes the output."""
    compiled = Compiled(subject, toolchain, flags, work)
    function, tools = compiled.function, compiled.tools
    label = Label(subject.family, subject.seed, toolchain.major, flags, function.hash, [], subject.name, machine.this())
    if legality.function_refusal(function):
        return label
    draw = random.Random(f"plans {subject.family} {subject.seed} {subject.name} {flags}")
    module, driver = isolation.isolate(tools, function.module, subject.function), race.driver(subject.driver)
    function = module.functions[KERNEL]
    counts, jams = (
        ([], []) if copy_alone else (_counts(race, tools, module, driver, subject.sizes[0]), _jams(tools, module))
    )
    drawn = [Sample(FunctionPlan(), [])] * COPIES if copy_alone else sampling.samples(function, counts, jams, draw)
    samples = {f"plan.{n}": sample for n, sample in enumerate(drawn)}
    samples = dict(draw.sample(list(samples.items()), len(samples)))  # for a random layout
    cloned = legality.admitted(function, FunctionPlan(clone="avx2"))[0].clone if race.runs_clones else ""
    plans = {name: replace(sample.plan, clone=cloned) for name, sample in samples.items()}
    objects, done = _build(tools, module, plans)
    entries = [entry for name in done for entry in _entries(name, samples[name], done[name])]
    if not entries:
        return label
    library = race.link([*objects, driver])
    symbols = {symbol.name: symbol for symbol in Symbols(toolchain, library).functions}
    addresses = [symbols[entry].address for entry in (*_BASELINES, *entries)]
    timings = zip((draw.randint(*SMALL_SIZES), *subject.sizes), ROUNDS, SAMPLE_SECONDS, strict=True)
    results = [race.time(library, addresses, *timing) for timing in timings]
    speedups = dict(zip(entries, zip(*(result.speedups for result in results), strict=True), strict=True))
    return replace(
        label,
        trials=list(_trials(samples, done, dict(speedups), symbols)),
        code=symbols[min(_BASELINES)].size,
        nanoseconds=[round(result.nanoseconds) for result in results],
        counts=counts,
        jams=jams,
    )
