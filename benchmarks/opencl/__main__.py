"""Coarsen each kernel by every factor, and compare its output. With --time, time the model's choice and the best.

Run it under `oclgrind --data-races` too, which prints any error that it sees.
"""

from __future__ import annotations

import argparse
import contextlib
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyopencl as cl

from benchmarks.opencl.kernel import SOURCES, launch_of
from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.core.store import Store
from ccwrap.opencl import coarsening, devices, models
from ccwrap.opencl.coarsening import Coarsened
from ccwrap.opencl.features import Counts
from ccwrap.opencl.host import Host, Launch
from ccwrap.opencl.kernel import read
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import CHOICES, FACTORS, Coarsening, Refusal
from ccwrap.opencl.syntax import Program
from tests.support import printing
from tests.support.opencl import queue


def _variants(program: Program, name: str, launch: Launch, choices: Sequence[Coarsening]) -> Iterator[Coarsened]:
    for choice in choices:
        with contextlib.suppress(Refusal):
            if (found := coarsening.coarsen(program, name, choice)).rule.launch(launch.whole, launch.local):
                yield found


def _speedup(host: Host, kernel: cl.Kernel, found: Coarsened | None, pairs: int) -> float:
    rule = found.rule if found else None
    return statistics.median(host.seconds(host.original) / host.seconds(kernel, rule) for _ in range(pairs))


def _predicted(tools: toolchain.Toolchain, program: Program, name: str, host: Host) -> Coarsened | None:
    settings, work = Settings(), host.launch.work
    counts = Counts(read(tools, Store(settings.dir, settings.maxsize), program.expanded, name, program), work)
    try:
        gains = models.gains(models.Model(models.COARSENING), counts, work, devices.measured(host.queue.device))
        return models.first_possible(program, name, work, gains)
    except Refusal:
        return None


class Row(NamedTuple):
    ran: int  # variants
    different: int
    best: float = 1  # speed-ups
    predicted: float = 1
    cells: str = ""


def row(path: Path, is_timed: bool) -> Row:
    tools, launch = toolchain.find("", False, ""), launch_of(path.read_text(), "large" if is_timed else "small")
    program = Program(tools, expand(tools, path.read_bytes(), "", Dialect()))
    try:
        coarsening.analysed(program, path.stem, 0)
    except Refusal as refusal:
        return Row(0, 0, cells=f"refused: {refusal}")
    choices = CHOICES if is_timed else [*map(Coarsening, FACTORS), Coarsening(2, 0, 8), Coarsening(2, 1)]
    variants = list(_variants(program, path.stem, launch, choices))
    host = Host(queue(), coarsening.source(program, variants), path.stem, launch)
    expected, kernels = (
        host.outputs(host.original),
        {each: cl.Kernel(host.program, each.rule.kernel) for each in variants},
    )
    different = sum(host.outputs(kernel, each.rule) != expected for each, kernel in kernels.items())
    if not (is_timed and variants):
        return Row(len(variants), different)
    best = max(variants, key=lambda each: _speedup(host, kernels[each], each, 3))
    chosen = _predicted(tools, program, path.stem, host)
    anew = {each: _speedup(host, kernels[each], each, 15) for each in {best, chosen} if each} | {None: 1}
    best_cells, own_cells = (f"{e.rule.coarsening if e else 'none'} | {anew[e]:.2f}" for e in (best, chosen))
    cells = f"{best_cells} | {own_cells} | {_speedup(host, host.original, None, 15):.2f}"
    return Row(len(variants), different, max(anew.values()), anew[chosen], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", action="store_true")
    is_timed, rows = parser.parse_args().time, []
    timed = ("Best choice", "Its speed-up", "Predicted choice", "Its speed-up", "Control")
    printing.head("Kernel", "Variants", "Different", *(timed if is_timed else ["Refusal"]))
    for path in SOURCES:
        rows.append(found := row(path, is_timed))
        printing.row(path.stem, found.ran, found.different, found.cells)
    ran, different, best, predicted, _ = zip(*rows, strict=True)
    print(f"\n{sum(map(bool, ran))} of {len(rows)} coarsened, {sum(ran)} variants, {sum(different)} different")
    if is_timed:
        most, own = statistics.geometric_mean(best), statistics.geometric_mean(predicted)
        print(f"Best choices, or the original where that wins: {most:.2f}x")
        print(f"Predicted: {own:.2f}x, which is {(own - 1) / (most - 1):.0%} of that gain; worst {min(predicted):.2f}x")
    raise SystemExit(any(different))


if __name__ == "__main__":
    main()
