"""Build the DSP kernels for Hexagon with clang -O3 and with ccwrap, and run both under qemu."""

from __future__ import annotations

import argparse
import contextlib
import time

from benchmarks.dsp.kernel import FLAGS, NAME, Kernel, kernels, speedups
from ccwrap.hexagon import trials
from ccwrap.hexagon.code.estimate import Brief
from ccwrap.hexagon.code.machine import Lost
from ccwrap.size.objects import Object
from tests.support import printing
from tests.support.sandbox import CCWRAP, sandbox


def _short_ratios(kernel: Kernel, content: bytes) -> list[float]:
    unit, brief = kernel.unit, Brief()
    function = unit.module.functions[NAME]
    plain, ours = (brief(function, trials.listings(unit.tools, each)[NAME]).short for each in (unit.plain, content))
    return [a.packets / b.packets for a, b in zip(plain, ours, strict=False) if a and b]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--ast", action="store_true", help="let the model read the AST too")
    parser.add_argument("--no-times", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    printing.head("Kernel", "Packets under clang", "Fewer packets", "Fewer estimated cycles", "Walked packets", "Plan")
    short: list[float] = []
    pairs, seconds, sizes = [], [0.0, 0.0], [0, 0]
    with sandbox(options.clang) as box:
        box.env |= {"CCWRAP_AST": str(int(options.ast)), "CCWRAP_LOGFILE": str(log := box.folder / "log")}
        for kernel in kernels(options.clang, box.folder):
            log.write_text("")
            for side, compiler in enumerate((box.clang, CCWRAP)):
                start = time.monotonic()
                box.run(compiler, *FLAGS, "-c", kernel.source, "-o", built := box.folder / "built.o")
                seconds[side] += time.monotonic() - start
                sizes[side] += Object(built.read_bytes()).size.fixed
            ours, plain, walked = kernel.traced(built.read_bytes()), kernel.plain.cost, "none"
            with contextlib.suppress(Lost):  # with the real arguments, but without the real memory
                walked = f"{ours.code.cost(ours.arguments, 16, {}).packets / ours.cost.packets:.3f}"
            pairs.append((plain, ours.cost))
            short += _short_ratios(kernel, built.read_bytes())
            cycles, packets, _ = speedups(pairs[-1:])
            plan = log.read_text().partition("planned kernel: ")[2].partition("\n")[0][:60]
            printing.row(kernel.source.stem, plain.packets, f"{packets:.3f}", f"{cycles:.3f}", walked, plan)
    cycles, packets, worst = speedups(pairs)
    print(f"\nOver {options.clang} -O3: {cycles:.3f}x fewer estimated cycles, {packets:.3f}x fewer executed packets")
    print(f"The worst kernel: {worst:.3f}x")
    print(f"With 4 or 8 for every length, the worst: an estimated {min(short):.2f}x in packets")
    print(f"Bytes: {sizes[1] / sizes[0]:.2f}x")
    if not options.no_times:
        print(f"Build time: {seconds[1] / len(pairs):.1f} s a file, {seconds[1] / seconds[0]:.0f}x clang's")


if __name__ == "__main__":
    main()
