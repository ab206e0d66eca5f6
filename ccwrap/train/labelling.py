"""Measure sampled plans on generated and real functions: python -m ccwrap.train.labelling --help."""

from __future__ import annotations

import argparse
import functools
import itertools
import random
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from ccwrap.core import toolchain
from ccwrap.core.toolchain import Toolchain
from ccwrap.measure import cluster, machine
from ccwrap.train import as_program, corpus
from ccwrap.train.generator import FAMILIES, generate
from ccwrap.train.loops import labels, measuring
from ccwrap.train.race import Race
from ccwrap.train.subject import Subject


def _build_of(family: str, seed: int, name: str, work: Path) -> tuple[Toolchain, list[str]]:
    """A fifth of the functions get each of clang 22, -O2 and the wider instruction sets."""
    draw = random.Random(f"labels {family} {seed} {name}")
    found = toolchain.find("clang-22" if draw.random() < 0.2 else "clang-19", False, str(work))
    flags = ["-O2" if draw.random() < 0.2 else "-O3", "-fPIC"]
    return found, flags + [draw.choice(["-march=x86-64-v3", "-march=znver3"])] * (draw.random() < 0.2)


def measure_subject(subject: Subject, found: Toolchain, flags: list[str], race: Race, work: Path) -> labels.Label:
    """A subject that fails gets a label without a hash or trials, and a line on standard error."""
    try:
        return measuring.measure(subject, found, flags, race, work)
    except measuring.FAILURES as error:
        print(f"{subject.family} {subject.name or subject.seed}: {error!r:.600}", file=sys.stderr, flush=True)
        return labels.Label(subject.family, subject.seed, found.major, flags, "", [], subject.name, machine.this())


@functools.cache
def _bench() -> tuple[tempfile.TemporaryDirectory[str], Race]:
    """This process's own, which may be a worker's on another machine."""
    folder = tempfile.TemporaryDirectory(prefix="ccwrap-labels-")
    return folder, Race(toolchain.find("", False, folder.name).clang, Path(folder.name))


def _label(family: str, seed: int, name: str = "", work: Path | None = None) -> labels.Label:
    race = _bench()[1]
    work = work or race.folder
    work.mkdir(parents=True, exist_ok=True)
    return measure_subject(corpus.subject(family, seed, name, work), *_build_of(family, seed, name, work), race, work)


def _generated(path: Path, seeds: Iterator[int], families: Sequence[str]) -> Iterator[tuple[str, int, str]]:
    done = {(label.family, label.seed) for label in labels.read(path) if not label.name}
    seen = {generate(*pair).kernel for pair in done}
    for seed in seeds:
        for family in families:
            if (family, seed) not in done and (kernel := generate(family, seed).kernel) not in seen:
                seen.add(kernel)
                yield family, seed, ""


def _real(path: Path, worker: int, workers: int, seed: int) -> Iterator[tuple[str, int, str]]:
    done = {(label.family, label.seed, label.name) for label in labels.read(path)}
    entries = [(family, seed, name) for family, name in corpus.real_functions()]
    return (entry for entry in entries[worker::workers] if entry not in done)


def label_on(
    pool: cluster.Pool, path: Path, programs: Iterator[tuple[object, ...]], seconds: float, work: Path | None = None
) -> None:
    """`programs` gives a family and a seed, and for a real function its name."""
    deadline = time.monotonic() + seconds
    while True:
        while pool.has_room and time.monotonic() < deadline and (program := next(programs, None)):
            pool.submit(None, functools.partial(_label, work=work), *program)
        if not pool.busy:
            return
        labels.append(path, pool.finished()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description="Append labels. A rerun goes on where the last one stopped.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--programs", type=int, help="stop after this many")
    parser.add_argument("--real", action="store_true", help="measure the catalogue's Debian functions")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES, metavar="FAMILY")
    parser.add_argument("--first", type=int, default=0, help="the first seed; for --real, which draw of flags")
    parser.add_argument("--workers", type=int, default=1, help="how many processes share the seeds")
    parser.add_argument("--worker", type=int, default=0, help="which of them this is, from 0")
    parser.add_argument("--work", type=Path, help="keep the IR here, for training to use")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="measure on this Dask cluster's workers")
    options = parser.parse_args()
    with as_program():
        if options.real:
            programs = _real(options.file, options.worker, options.workers, options.first)
        else:
            seeds = itertools.count(options.first + options.worker, options.workers)
            programs = _generated(options.file, seeds, options.families)
        with cluster.connect(options.scheduler) if options.scheduler else nullcontext(cluster.Here()) as pool:
            work = options.work and options.work.resolve()
            label_on(pool, options.file, itertools.islice(programs, options.programs), 60 * options.minutes, work)


if __name__ == "__main__":
    from ccwrap.train import labelling  # under its own name, by which a worker finds its functions

    labelling.main()
