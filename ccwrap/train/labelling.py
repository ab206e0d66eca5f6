"""Measure sampled plans on generated programs: python -m ccwrap.train.labelling --help."""

from __future__ import annotations

import argparse
import functools
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from ccwrap import cluster, processes, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.errors import Fallback, UserError
from ccwrap.measure.paired import INCLUDE, OutputDiffers, Timer
from ccwrap.plan import Hint, Plan
from ccwrap.predict import choices
from ccwrap.predict.choices import Choice
from ccwrap.program import reader
from ccwrap.program.module import Function
from ccwrap.train import labels
from ccwrap.train.generator import FAMILIES, Program, generate
from ccwrap.transform import legality, rounding
from ccwrap.transform.apply import apply

PAIRS = 5
SAMPLE_SECONDS = (2e-4, 4e-4, 1e-3)
APPLY_TIMEOUT = 10


def _samples(function: Function, draw: random.Random) -> Iterator[tuple[list[int], list[Choice]]]:
    """Sets of loops, each with the choices to try on all of them until one is declined."""
    loops = function.flow.loops
    yield [loop.number for loop in loops if not loop.children], list(draw.sample(choices.HINTS, 4))
    tallest = min(max(loop.height for loop in loops), legality.MAX_NEST_HEIGHT)
    for height in range(2, tallest + 1):
        jams = sorted(draw.sample(choices.JAMS, 5 if height == 2 else 2), key=choices.JAMS.index)
        yield [loop.number for loop in loops if loop.height == height], list(jams)
    if tallest > 1:
        limit = tallest if draw.random() < 0.7 else draw.randint(2, tallest)
        fitting = [loop for loop in loops if 1 < loop.height <= limit]
        yield (
            [loop.number for loop in fitting if loop.parent not in fitting],
            list(draw.sample(choices.TILINGS, 2)),
        )


def _trials(program: Program, unit: Unit, folder: Path, timer: Timer, draw: random.Random) -> Iterator[labels.Trial]:
    function = unit.module.functions["kernel"]
    driver, kernel = folder / "driver.o", folder / "kernel.o"
    compile_driver = [timer.clang, "-O1", "-fPIC", INCLUDE, "-c", "-xc", "-", "-o", str(driver)]
    processes.check(compile_driver, 60, program.driver.encode())
    kernel.write_bytes(unit.plain)
    baselines = [timer.link([kernel, driver], layout) for layout in draw.sample(range(8), 3)]
    sizes = (draw.randint(6, 20), *program.sizes)
    for loops, tried in _samples(function, draw):
        for choice in tried:
            asked = [n for n in loops if choices.offered(function, function.flow.loops[n], choice)]
            if not asked:
                continue
            done = apply(unit.tools, unit.module, Plan({"kernel": choices.plan_of(dict.fromkeys(asked, choice))}))
            if not done.object:
                yield labels.Trial(str(choice), asked, [], [])
                break
            speedups = [1.0] * len(sizes)
            if done.object != unit.plain or not isinstance(choice, Hint):
                kernel.write_bytes(done.object)
                pair = draw.choice(baselines), timer.link([kernel, driver], draw.randrange(8))
                timings = zip(sizes, SAMPLE_SECONDS, strict=True)
                speedups = [round(timer.time(*pair, size, PAIRS, sample).speedup, 3) for size, sample in timings]
            yield labels.Trial(str(choice), asked, sorted(choices.chosen_in(done.plan.functions["kernel"])), speedups)


def measure(program: Program, folder: Path, timer: Timer) -> labels.Label:
    """A fifth of the programs get each of clang 22, -O2 and AVX2."""
    draw = random.Random(f"labels {program.family} {program.seed}")
    major = 22 if draw.random() < 0.2 else 19
    flags = ["-O2" if draw.random() < 0.2 else "-O3", "-fPIC", *["-march=x86-64-v3"] * (draw.random() < 0.2)]
    source = folder / "kernel.c"
    source.write_text(program.kernel)
    unit = Unit(toolchain.find(f"clang-{major}", False, str(folder)), source, flags, APPLY_TIMEOUT)
    function = unit.module.functions["kernel"]
    trials: list[labels.Trial] = []
    if not (legality.function_refusal(function) or rounding.refusal(function, reader.read(function))):
        try:
            trials.extend(_trials(program, unit, folder, timer, draw))
        except (Fallback, OutputDiffers, RuntimeError) as error:
            print(f"{program.family} {program.seed} after {len(trials)} trials: {error!r}", flush=True)
    for library in folder.glob("*.so"):
        library.unlink()
    return labels.Label(program.family, program.seed, major, flags, function.hash, trials)


@functools.cache
def _bench() -> tuple[tempfile.TemporaryDirectory[str], Timer]:
    """This process's own, which may be a worker's on another machine."""
    folder = tempfile.TemporaryDirectory(prefix="ccwrap-labels-")
    return folder, Timer(toolchain.find("", False, folder.name).clang, Path(folder.name))


def _label(family: str, seed: int) -> labels.Label:
    timer = _bench()[1]
    return measure(generate(family, seed), timer.folder, timer)


def _unlabelled(path: Path, seeds: Iterator[int]) -> Iterator[tuple[str, int]]:
    seen = {generate(label.family, label.seed).kernel for label in labels.read(path)}
    for seed in seeds:
        for family in FAMILIES:
            if (kernel := generate(family, seed).kernel) not in seen:
                seen.add(kernel)
                yield family, seed


def label_on(pool: cluster.Pool, path: Path, programs: Iterator[tuple[str, int]], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        while pool.has_room and time.monotonic() < deadline and (program := next(programs, None)):
            pool.submit(None, _label, *program)
        if not pool.busy:
            return
        labels.append(path, pool.finished()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description="Append labels. A rerun goes on where the last one stopped.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--programs", type=int, help="stop after this many")
    parser.add_argument("--workers", type=int, default=1, help="how many processes share the seeds")
    parser.add_argument("--worker", type=int, default=0, help="which of them this is, from 0")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="measure on this Dask cluster's workers")
    options = parser.parse_args()
    programs = _unlabelled(options.file, itertools.count(options.worker, options.workers))
    try:
        with cluster.connect(options.scheduler) if options.scheduler else nullcontext(cluster.Here()) as pool:
            label_on(pool, options.file, itertools.islice(programs, options.programs), 60 * options.minutes)
    except UserError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    from ccwrap.train import labelling  # under its own name, by which a worker finds its functions

    labelling.main()
