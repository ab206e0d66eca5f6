"""Time the loop programs under ccwrap and its peers, against clang -O3, and print a Markdown table."""

from __future__ import annotations

import argparse
import statistics
import subprocess
from pathlib import Path

from benchmarks.digests import product_digest
from ccwrap.core.plan import Hint, Jam, Plan
from ccwrap.driver.trials import apply
from ccwrap.driver.unit import Unit
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.timer import INCLUDE, OutputDiffers, Timer
from ccwrap.speed import choices, legality
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox

PROGRAMS = sorted((Path(__file__).parent / "loops").glob("*/*.c"))
FLAGS = ["-O3", "-fPIC", INCLUDE]
TILED = "-polly -polly-vectorizer=stripmine -polly-prevect-width=16 -polly-pattern-matching-based-opts=false"
PEER_TIMEOUT = 30
PAIRS = 5
# A folder per program, with its lock file.
TUNED = Path(__file__).resolve().parent.parent / "build" / f"loops-tuned-{product_digest('tuning')[:12]}"
COLUMNS = ("ccwrap", "tuned", "polly", "tiled", "gcc", "control")


def _compile(box: Sandbox, column: str, source: Path, flags: list[str]) -> Path:
    compiler = {
        "ccwrap": [CCWRAP],
        "tuned": [CCWRAP],
        "polly": [box.clang, "-mllvm", "-polly"],
        "tiled": [box.clang, *(word for option in TILED.split() for word in ("-mllvm", option))],
        "gcc": ["gcc"],
        "control": [box.clang],
    }[column]
    output = box.folder / f"{source.stem}-{column}.o"
    if output.exists():
        return output
    if column == "tuned":
        source = TUNED / source.stem / source.name
    box.run(*compiler, *flags, "-c", source, "-o", output, timeout=300 if CCWRAP in compiler else PEER_TIMEOUT)
    return output


def _everywhere(unit: Unit, choice: choices.Choice) -> Plan:
    """One choice for every loop that can take it: innermost loops, their parents, or whole nests."""
    plans = {}
    for name, function in unit.module.functions.items():
        if not legality.function_refusal(function):
            height = 1 if isinstance(choice, Hint) else 2
            loops = [loop for loop in function.flow.loops if loop.height == height]
            loops = loops if isinstance(choice, Hint | Jam) else function.flow.nests()
            plans[name] = choices.plan_of({n.number: choice for n in loops if choices.offered(function, n, choice)})
    return Plan({name: plan for name, plan in plans.items() if plan})


def _fixed_plans(box: Sandbox, timer: Timer, source: Path, baseline: Path, flags: list[str]) -> dict[str, float]:
    unit, output = Unit(box.toolchain, source, flags), box.folder / "fixed.o"
    speedups = dict.fromkeys(map(str, choices.CHOICES), 1.0)
    for choice in choices.CHOICES:
        if content := apply(unit.tools, unit.module, _everywhere(unit, choice)).object:
            output.write_bytes(content)
            timings = timer.over_layouts([baseline], [output], layouts=2, pairs=3)
            speedups[str(choice)] = statistics.geometric_mean(timing.speedup for timing in timings)
    return speedups


def _cell(timer: Timer, baseline: Path, built: Path, layouts: int, size: int) -> tuple[list[float], str]:
    """The ratio in each layout, and in words."""
    ratios = [timing.speedup for timing in timer.over_layouts([baseline], [built], layouts, size, PAIRS)]
    estimate, same = Estimate.of(ratios), built.read_bytes() == baseline.read_bytes()
    return ratios, f"{estimate.speedup:.2f} " + (
        "(no plan)" if same else f"({estimate.low:.2f} to {estimate.high:.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", default="")
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=[c for c in COLUMNS if c != "tuned"])
    parser.add_argument("--layouts", type=int, default=8)
    parser.add_argument("--size", type=int, nargs="+", default=[0], help="the problems' extents; 0 is each one's usual")
    parser.add_argument("--native", action="store_true", help="give both sides -march=native")
    parser.add_argument("--fixed", action="store_true", help="also try each of the model's choices everywhere")
    options = parser.parse_args()
    flags = [*FLAGS, *["-march=native"] * options.native]
    titles = {(c, size): f"{c} at size {size}" if size else c for c in options.columns for size in options.size}
    results: dict[str, list[list[float]]] = {title: [] for title in titles.values()}  # program, layout
    fixed = []
    printing.head("Program", *results)
    with sandbox(options.clang) as box:
        timer = Timer(box.clang, box.folder)
        for source in PROGRAMS:
            baseline, cells = _compile(box, "control", source, flags), []
            for (column, size), title in titles.items():
                try:
                    ratios, text = _cell(timer, baseline, _compile(box, column, source, flags), options.layouts, size)
                except (subprocess.TimeoutExpired, OutputDiffers) as error:
                    if column in COLUMNS[:2]:
                        raise
                    ratios, text = (
                        [1.0] * options.layouts,
                        "differs" if isinstance(error, OutputDiffers) else "timed out",
                    )
                results[title].append(ratios)
                cells.append(text if column in COLUMNS[:2] else text.partition(" (")[0])
            printing.row(f"{source.parent.name}/{source.stem}", *cells)
            if options.fixed:
                fixed.append(_fixed_plans(box, timer, source, baseline, flags))
    printing.head("Over clang -O3", "Geometric mean", "Worst program")
    for title, each in results.items():
        by_layout = [statistics.geometric_mean(layout) for layout in zip(*each, strict=True)]
        worst, source = min(zip(map(statistics.geometric_mean, each), PROGRAMS, strict=True))
        printing.row(title, Estimate.of(by_layout), f"{worst:.2f}, {source.stem}")
    for choice in fixed[0] if fixed else ():
        speedups = [program[choice] for program in fixed]
        print(f"| fixed plan: {choice} | {statistics.geometric_mean(speedups):.2f}x | {min(speedups):.2f} |")


if __name__ == "__main__":
    main()
