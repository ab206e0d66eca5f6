"""The speed of each kernel under `opencl run`, once its choices are timed, beside that of the best of all choices.

A first run launches each kernel until `--eager` has timed every choice. A second run, with the default options, is the
one that is measured. Apart from both, every choice is compared bit by bit and timed in three pairs, to find the best.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import sys
from dataclasses import astuple
from pathlib import Path
from random import Random

import pyopencl as cl

from benchmarks.opencl.kernel import SOURCES, launch_of, variants
from ccwrap.core import toolchain
from ccwrap.opencl import coarsening
from ccwrap.opencl.host import Host
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import CHOICES, Coarsening, Rule
from ccwrap.opencl.syntax import Program
from tests.support import printing
from tests.support.opencl import queue
from tests.support.sandbox import CCWRAP, sandbox

_ROOT = Path(__file__).resolve().parents[2]
_BLOCKS, _MOST_LAUNCHES = 15, 2000
_UNTOUCHED = b"\ntypedef int ccwrap_leaves_this_alone;\n"
_SIDES = "Model alone", "First round", "Warmed up", "Best", "Control"


class Subject:
    def __init__(self, path: Path, own: cl.CommandQueue) -> None:
        self.name, self.source = path.stem, path.read_bytes()
        self.host = Host(own, self.source, self.name, launch_of(path.read_text(), "large"))

    def parsed(self) -> Program:
        return Program(tools := toolchain.find("", False, ""), expand(tools, self.source, "", Dialect()))

    def twins(self, choices: list[Coarsening]) -> dict[Coarsening, tuple[cl.Kernel, Rule | None]]:
        program, found = self.parsed(), dict[Coarsening, tuple[cl.Kernel, Rule | None]]()
        for each in variants(program, self.name, self.host.launch, choices):
            text = coarsening.source(program, [each], False).decode()
            built = cl.Program(self.host.queue.context, text).build(["-w"], cache_dir=False)
            found[each.rule.coarsening] = cl.Kernel(built, each.rule.kernel), each.rule
        return found

    def best(self) -> tuple[int, ...]:
        host, twins = self.host, self.twins(list(CHOICES))
        expected = host.outputs(host.original)
        if different := [str(choice) for choice, twin in twins.items() if host.outputs(*twin) != expected]:
            raise SystemExit(f"{self.name} gives other results with {different}")
        gains = {
            c: sorted(host.seconds(host.original) / host.seconds(*t) for _ in range(3))[1] for c, t in twins.items()
        }
        return astuple(max(gains, key=lambda choice: gains[choice]))

    def warm_up(self, log: Path) -> int:
        for launches in range(1, _MOST_LAUNCHES):
            self.host.seconds(self.host.original)
            if re.search(rf" {self.name}: (left alone|.*left to time: 0)", log.read_text()):
                return launches
        raise SystemExit(f"the timing of {self.name} does not end")

    def speedups(self, choices: list[Coarsening | None]) -> list[float]:
        """Of the model's choice, the first round's, the layer as it stands, the best choice, and the original again."""
        host, twins = self.host, self.twins([each for each in dict.fromkeys(choices) if each])
        plain = cl.Program(host.queue.context, (self.source + _UNTOUCHED).decode()).build(["-w"], cache_dir=False)
        original = cl.Kernel(plain, self.name), None
        sides = [original, original, (host.original, None), *twins.values()]
        if len({tuple(host.outputs(*each)) for each in sides}) > 1:
            raise SystemExit(f"{self.name} gives other results under the layer")
        orders = (Random(block).sample(range(len(sides)), len(sides)) for block in range(_BLOCKS))
        blocks = [{side: host.seconds(*sides[side]) for side in order} for order in orders]
        _, control, ours, *rest = (statistics.median(e[0] / e[side] for e in blocks) for side in range(len(sides)))
        known: dict[Coarsening | None, float] = {None: 1, **dict(zip(twins, rest, strict=True))}
        return [known[choices[0]], known[choices[1]], ours, max(known.values()), control]


def _choices(said: str, name: str) -> list[Coarsening | None]:
    """What ran before any timing, and what each round kept."""
    lines = re.findall(
        rf" {name}: (runs coarsened|timing keeps)(?:.*factor (\d+), dimension (\d), stride (\d+))?", said
    )
    found = [(word, Coarsening(*map(int, numbers)) if numbers[0] else None) for word, *numbers in lines]
    first = found[0][1] if found and found[0][0] == "runs coarsened" else None
    return [first, *([choice for word, choice in found if word == "timing keeps"] or [None])]


def _under_the_layer(stage: str, folder: Path, paths: list[Path]) -> None:
    own, log, best = queue(), folder / "first.log", json.loads((folder / "best").read_text())
    for subject in (Subject(path, own) for path in paths):
        if stage == "first":
            print(subject.warm_up(log))
        else:
            print(*subject.speedups([*_choices(log.read_text(), subject.name)[:2], Coarsening(*best[subject.name])]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=[path.stem for path in SOURCES])
    parser.add_argument("--stage", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    paths = [path for path in SOURCES if path.stem in options.kernels]
    if options.stage:
        _under_the_layer(options.stage[0], Path(options.stage[1]), paths)
        return
    with sandbox() as box:

        def run(stage: str, *flags: str) -> list[str]:
            own = sys.executable, "-m", "benchmarks.opencl.warm_up", *options.kernels, "--stage", stage, box.folder
            logged = "sh", "-c", f'"$@" 2> {stage}.log || {{ tail {stage}.log; exit 1; }}', "-", CCWRAP, "opencl", "run"
            return box.run(*logged, "--no-steer", *flags, "--", *own, timeout=3600, PYTHONPATH=str(_ROOT)).splitlines()

        own = queue()
        (box.folder / "best").write_text(json.dumps({path.stem: Subject(path, own).best() for path in paths}))
        launches = list(map(int, run("first", "--eager")))
        rows, said = [[*map(float, line.split())] for line in run("second")], (box.folder / "first.log").read_text()
    printing.head("Kernel", "Launches of warm-up", "Choice kept", *_SIDES)
    for path, count, row in zip(paths, launches, rows, strict=True):
        printing.row(path.stem, count, _choices(said, path.stem)[-1] or "none", *(f"{each:.2f}" for each in row))
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    printing.row("Geometric mean", "", "", *(f"{each:.3f}" for each in means))
    printing.row("Share of the best gain", "", "", *(f"{(each - 1) / ((means[3] - 1) or 1):.0%}" for each in means))
    printing.row("Worst", "", "", *(f"{min(column):.2f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
