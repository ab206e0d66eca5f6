"""Coarsen each kernel by every factor, and compare its output. With --time, also find each one's best choice.

Run it under `oclgrind --data-races` too, which prints any error that it sees.
"""

from __future__ import annotations

import argparse
import contextlib
import statistics
from collections.abc import Iterator
from pathlib import Path

import pyopencl as cl

from benchmarks.opencl.kernel import SOURCES, launch_of, queue
from ccwrap import toolchain
from ccwrap.opencl import coarsening
from ccwrap.opencl.coarsening import Coarsened
from ccwrap.opencl.host import Host, Launch
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import FACTORS, Coarsening, Refusal
from ccwrap.opencl.syntax import Program

_STRIDE = 8


def _variants(program: Program, name: str, launch: Launch, choices: list[Coarsening]) -> Iterator[Coarsened]:
    for choice in choices:
        with contextlib.suppress(Refusal):
            if (found := coarsening.coarsen(program, name, choice)).rule.launch(launch.whole, launch.local):
                yield found


def _speedup(host: Host, kernel: cl.Kernel, found: Coarsened | None, pairs: int) -> float:
    rule = found.rule if found else None
    return statistics.median(host.seconds(host.original) / host.seconds(kernel, rule) for _ in range(pairs))


def row(path: Path, is_timed: bool) -> tuple[int, int, float, str]:
    """The variants that ran, those that differ, the best one's speed-up, and the rest of the row."""
    tools, launch = toolchain.find("", False, ""), launch_of(path.read_text(), "large" if is_timed else "small")
    program = Program(tools, expand(tools, path.read_bytes(), "", Dialect()))
    try:
        coarsening.analysed(program, path.stem, 0)
    except Refusal as refusal:
        return 0, 0, 1, f"refused: {refusal}"
    choices = [Coarsening(factor) for factor in FACTORS]
    choices += [Coarsening(f, *rest) for f in (FACTORS if is_timed else [2]) for rest in ((0, _STRIDE), (1, 1))]
    variants = list(_variants(program, path.stem, launch, choices))
    host = Host(queue(), coarsening.source(program, variants), path.stem, launch)
    expected, kernels = (
        host.outputs(host.original),
        {each: cl.Kernel(host.program, each.rule.kernel) for each in variants},
    )
    different = sum(host.outputs(kernel, each.rule) != expected for each, kernel in kernels.items())
    if not (is_timed and variants):
        return len(variants), different, 1, ""
    best = max(variants, key=lambda each: _speedup(host, kernels[each], each, 3))
    gain, control = _speedup(host, kernels[best], best, 11), _speedup(host, host.original, None, 11)  # timed anew
    return len(variants), different, max(1, gain), f"{best.rule.coarsening} | {gain:.2f} | {control:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", action="store_true")
    is_timed, rows = parser.parse_args().time, []
    for path in SOURCES:
        rows.append(found := row(path, is_timed))
        print(f"| {path.stem} | {found[0]} | {found[1]} | {found[3]} |", flush=True)
    ran, different, gains, _ = zip(*rows, strict=True)
    print(f"\n{sum(map(bool, ran))} of {len(rows)} coarsened, {sum(ran)} variants, {sum(different)} different")
    if is_timed:
        print(f"Best choices, or the original where that wins: {statistics.geometric_mean(gains):.2f}x")
    raise SystemExit(any(different))


if __name__ == "__main__":
    main()
