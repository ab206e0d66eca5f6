"""Run programs under forced plans for size, whatever their size, and under the linker's. No result may differ.

A plan has the portfolio's recipes and random ones for the whole compile, or random changes inside it, or both.
"""

from __future__ import annotations

import argparse
import itertools
import random
import re
import subprocess
import sys
from collections import Counter
from functools import partial

from ccwrap.core import installation, steps
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import SizePlan
from ccwrap.core.steps import Recipe
from ccwrap.driver.unit import Unit
from ccwrap.predict import card
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler
from tests.fuzz import size_forcing
from tests.fuzz.programs import arrays, folding, overlapping, relatives
from tests.support import cross, printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox
from tests.support.sized import linked_output

_GENERATORS = {
    "folding": folding,
    "arrays": arrays,
    "overlapping": overlapping,
    "relatives": relatives,
    "lto": relatives,
}
KINDS = ("csmith", *_GENERATORS)
_CSMITH = "--max-funcs 6 --max-block-depth 3 --max-expr-complexity 5 --max-array-dim 2 --no-packed-struct --concise"
_FLOATING = re.compile(r"= (fadd|fsub|fmul|fdiv) |@llvm\.fmuladd")


def random_plan(recompiler: Recompiler, draw: random.Random, uses: Counter[str]) -> SizePlan:
    portfolios, names = (
        card.read(installation.MODELS, card.NAME_OF_SEQUENCES).record["portfolios"],
        steps.names(recompiler.family),
    )
    functions = {}
    for name in recompiler.units:
        recipes = portfolios[recompiler.family]
        number = draw.randrange(len(recipes) * 3 // 2)
        functions[name] = tuple(recipes[number].split() if number < len(recipes) else draw.sample(names, 20))
        kind = "floating point" if _FLOATING.search(recompiler.inlined.functions[name].text) else "integers"
        uses[f"{kind}, recipe {number if number < len(recipes) else 'random'}"] += bool(
            recompiler.permitted(name, functions[name])
        )
    mined = draw.choice(portfolios[f"{recompiler.family} files"]).split()
    return recompiler.admitted(SizePlan(functions, tuple(draw.choice([mined, draw.sample(list(steps.FILE_STEPS), 5)]))))


def forced(recompiler: Recompiler, draw: random.Random, uses: Counter[str], file: Recipe = ()) -> Object:
    plan, way = random_plan(recompiler, draw, uses), draw.choice(["whole", "both", "both", "inside", "inside"])
    plan = SizePlan() if way == "inside" and recompiler.level in ("s", "z") else plan
    plan = recompiler.admitted(SizePlan(plan.functions, (*plan.file, *file) if plan.file else ()))
    return recompiler.compile(
        plan, finish=None if way == "whole" else partial(size_forcing.finish, draw=draw, uses=uses)
    )


def _linked(box: Sandbox, machine: str, draw: random.Random) -> str:
    if machine == "wasm32":  # whose linker loads no plugin
        return "skipped"
    flags = [draw.choice(["-Oz", "-Oz", "-Os"]), draw.choice(["-flto", "-flto=thin"]), *draw.choice([[], ["-g"]])]
    box.env["CCWRAP_CANDIDATES"] = draw.choice("248")
    (plain, expected), (ours, printed) = (
        linked_output(box.run, cc, machine, box.folder, "case.c", *flags) for cc in (box.clang, CCWRAP)
    )
    return "skipped" if ours == plain else "same" if printed == expected else "different"


def _outcome(box: Sandbox, machine: str, kind: str, seed: int, uses: Counter[str]) -> str:
    draw, source, built, main = random.Random(seed), box.folder / "case.c", box.folder / "case.o", box.folder / "main.o"
    if kind == "csmith":
        box.run("csmith", "--seed", str(seed), *_CSMITH.split(), "-o", source)
    else:
        source.write_text(_GENERATORS[kind].generate(seed))
    if kind == "lto":
        return _linked(box, machine, draw)
    if machine == "wasm32":  # where the name of main depends on its parameters
        source.write_text(re.sub(r"main ?\((void)?\)", "main(int argc, char **argv)", source.read_text()))
    if kind == "folding" and not main.exists():
        main.with_suffix(".c").write_text(folding.MAIN)
        box.run(box.clang, *cross.FLAGS[machine], "-c", main.with_suffix(".c"), "-o", main)
    others = [main] if kind == "folding" else []
    flags = [draw.choice(["-Oz", "-Oz", "-Oz", "-Os", "-O2"]), *draw.choice([[], [], ["-g"]]), *cross.FLAGS[machine]]
    recompiler = Unit(box.toolchain, source, [*flags, "-w", "-I/usr/include/csmith"]).recompiler()
    built.write_bytes(recompiler.plain.content)
    try:
        expected = cross.run(box.clang, machine, built, *others, timeout=1)
    except (RuntimeError, subprocess.TimeoutExpired):  # it needs more of a C library, or never ends
        return "skipped"
    made = forced(recompiler, draw, uses)
    if expected[0] or not expected[1] or made.content == recompiler.plain.content or not recompiler.can_stand_in(made):
        return "skipped"
    built.write_bytes(made.content)
    try:
        return "same" if cross.run(box.clang, machine, built, *others, timeout=10) == expected else "different"
    except subprocess.TimeoutExpired:
        # C lets a compiler drop an endless loop that does nothing. So ours may hang where the program itself does.
        box.run(box.clang, *flags, "-O0", "-w", "-I/usr/include/csmith", "-c", source, "-o", built)
    try:
        cross.run(box.clang, machine, built, *others, timeout=10)
    except subprocess.TimeoutExpired:
        return "skipped"
    return "different"


def compare(clang: str, machine: str, kind: str, count: int, first: int = 0) -> tuple[Counter[str], Counter[str]]:
    """Go on until `count` programs have had a plan. Returns the outcomes, and the functions that got each recipe."""
    outcomes: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    with sandbox(clang) as box:
        for seed in range(first, first + 5 * count + 5):
            try:
                outcome = _outcome(box, machine, kind, seed, uses)
            except (Fallback, RuntimeError, subprocess.TimeoutExpired) as error:
                outcome = "fallback" if isinstance(error, Fallback) else "different"
                print(str(error)[-300:])
            outcomes[outcome] += 1
            if outcome in ("fallback", "different"):
                print(f"{clang} {machine} {kind} seed {seed}: {outcome}", flush=True)
            if outcomes["same"] + outcomes["different"] >= count:
                break
    return outcomes, uses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", nargs="+", default=["clang-19", "clang-22"])
    parser.add_argument("--machines", nargs="+", choices=cross.FLAGS, default=list(cross.FLAGS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--count", type=int, default=25, help="programs for each clang, machine and kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    total, changes = Counter[str](), Counter[str]()
    printing.head("Machine", "Compiler", "Programs", "Functions with floating point, for the rarest recipe")
    for index, (machine, clang) in enumerate(itertools.product(options.machines, options.clang)):
        first = options.first + 10 * options.count * index
        found = [compare(clang, machine, kind, options.count, first) for kind in options.kinds]
        outcomes, uses = (sum(part, Counter[str]()) for part in zip(*found, strict=True))
        rarest = min((count for name, count in uses.items() if name.startswith("floating")), default=0)
        printing.row(machine, clang, printing.counts(outcomes), rarest)
        total += outcomes
        changes.update({kind: uses[kind] for kind in size_forcing.KINDS})
    print(f"\nIn all: {printing.counts(total)}")
    print(f"Changes inside the compile: {printing.counts(changes)}")
    sys.exit(bool(total["different"] or total["fallback"]))


if __name__ == "__main__":
    main()
