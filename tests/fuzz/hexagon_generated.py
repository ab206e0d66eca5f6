"""Run generated DSP functions under qemu: random plans against clang's results, and estimates against real packets."""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

from ccwrap.core import processes, toolchain
from ccwrap.core.plan import MAX_II, FunctionPlan, Plan
from ccwrap.driver.trials import apply
from ccwrap.driver.unit import Unit
from ccwrap.hexagon import shapes, trials
from ccwrap.hexagon.code.machine import Lost
from ccwrap.train.schedules import generator
from ccwrap.train.schedules.style import FORMATS
from tests.support import cross, printing
from tests.support.tracing import trace

FLAGS = [*cross.HEXAGON, "-w", "-fwrapv", "-fno-strict-aliasing"]
_DRIVER = """
int printf(const char *, ...);
static long long room[4][%(elements)d];
#define RUN(f, S, restricted) { void f(S *, const S *, const S *, int, int, const struct state *); \\
    static const int calls[][3] = {%(calls)s}; \\
    for (unsigned c = 0; c < sizeof calls / sizeof *calls; c++) { \\
        S *y = (S *)room[0], *x = (S *)room[1], *h = (S *)room[2]; unsigned seed = c, hash = 0; \\
        for (int a = 0; a < 4; a++) for (int i = 0; i < 3000; i++) \\
            seed = seed * 69069 + 1, ((S *)room[a])[i] = (S)0.5f ? (int)seed * 0x1p-32f : (S)((int)seed >> 9); \\
        struct state s = {calls[c][1], calls[c][1], h, room[3]}; int shift = restricted ? 99 : calls[c][2]; \\
        f(shift == 99 ? y : shift > 50 ? h + shift - 50 : x + 9 + shift, x + 9, h, calls[c][0], calls[c][1], &s); \\
        for (int a = 0; a < 4; a++) for (int i = 0; i < 3000; i++) hash = hash * 31 + ((unsigned *)room[a])[i]; \\
        printf(#f " %%x\\n", hash); } }
int main(int argc, char **argv) { %(runs)s return 0; }
"""
# n, m, and where the output lies: 99 is apart, 50 and more in h, and the rest near x.
_CALLS = [
    (0, 0, 99),
    (1, 1, 99),
    (2, 3, 0),
    (7, 2, 1),
    (17, 9, -1),
    (33, 16, 99),
    (40, 5, 3),
    (19, 7, 52),
    (35, 33, 99),
]


def _driver(folder: Path, clang: str, seed: int, calls: list[tuple[int, int, int]]) -> Path:
    runs = (
        f"RUN({generator.name_of(family)}, {FORMATS[kind][0]}, {int('restrict' in text)})"
        for family, (kind, text) in generator.generate(seed).items()
    )
    listed = ", ".join("{%d, %d, %d}" % call for call in calls)  # noqa: UP031
    text = _DRIVER % {"elements": generator.ELEMENTS, "calls": listed, "runs": " ".join(runs)}
    (source := folder / "driver.c").write_text(generator.HEAD + text)
    processes.check([clang, *FLAGS, "-O1", "-c", str(source), "-o", str(folder / "driver.o")], 120)
    return folder / "driver.o"


def random_plan(unit: Unit, draw: Random) -> Plan:
    """Each loop gets a shape, and most an II that is near the pipeliner's own."""
    plans: dict[str, FunctionPlan] = {}
    for name, function in unit.module.functions.items():
        offers = {n: shapes.offered(function, (n,)) for group in shapes.groups(function) for n in group}
        hints = {loop: shapes.SHAPES[draw.choice(own[1:] + own[7:])] for loop, own in offers.items() if own[1:]}
        plans |= {name: FunctionPlan(loops=hints)} if hints else {}
    for name, (outcome,) in trials.try_out(unit.tools, unit.module, {name: [p] for name, p in plans.items()}).items():
        ii = max((each.ii for each in outcome.schedules), default=2) + draw.choice([-1, 0, 1, 2])
        if draw.random() < 0.7:
            plans[name] = plans[name].with_hints(plans[name].loops, ii=min(ii, MAX_II))
    return Plan(plans)


def compare(clang: str, seed: int, level: str = "-O3") -> Counter[str]:
    """Counts of functions: planned, with what, with other results than clang's, and by how the estimate fared."""
    found: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        (source := (folder := Path(name)) / "kernels.c").write_text(generator.source(seed))
        unit, draw = Unit(toolchain.find(clang, False, ""), source, [*FLAGS, level]), Random(seed)
        plans = {
            name: replace(own.with_hints(own.loops, least=draw.choice([None, 8, 16])), fixed_point=draw.random() < 0.7)
            for name, own in random_plan(unit, draw).functions.items()
        }
        applied = apply(unit.tools, unit.module, Plan(plans))
        plan, content = applied.plan, applied.object

        def run(built: bytes, driver: Path) -> list[bytes]:
            (folder / "kernels.o").write_bytes(built)
            status, printed = cross.run(clang, "hexagon", folder / "kernels.o", driver, timeout=120)
            assert not status
            return printed.splitlines()

        driver = _driver(folder, clang, seed, _CALLS)
        pairs = zip(run(unit.plain, driver), run(content, driver), strict=True)
        for wrong in {theirs.split()[0] for theirs, ours in pairs if theirs != ours}:
            print(f"{clang} {level}, seed {seed}: {wrong.decode()} differs under {plan.functions.get(wrong.decode())}")
            found["different"] += 1
        n, m = draw.randint(5, 60), draw.randint(3, 20)
        run(content, _driver(folder, clang, seed, [(n, m, 99)]))
        for function, own in plan.functions.items():
            found.update(["planned", *{key for hint in own.loops.values() for key in hint.to_data()}])
            found["fixed_point"] += own.fixed_point
            traced = trace(folder / "program", function)
            state = traced.arguments[5]
            try:
                walked = traced.code.cost(traced.arguments, m, {state + 8: traced.arguments[2], state + 12: 1 << 28})
                error = abs(walked.packets / traced.cost.packets - 1)
                found["exact" if not error else "within 2%" if error < 0.02 else "further off"] += 1
            except Lost:
                found["no estimate"] += 1
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20, help="files of 14 functions, for each clang")
    seeds = range(10_000, 10_000 + parser.parse_args().count)
    for clang in "clang-19", "clang-22":
        total = sum((compare(clang, seed, f"-O{3 - seed % 3 // 2}") for seed in seeds), Counter[str]())
        print(f"{clang}: {printing.counts(total)}", flush=True)


if __name__ == "__main__":
    main()
