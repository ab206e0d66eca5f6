"""Check the rehearsal against qemu, on random loops whose carried state LLVM's pipeliner often miscompiles."""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from ccwrap.core import processes, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.hexagon.vetting import MISLINKED, vet
from ccwrap.speed.resumed import attempt
from tests.fuzz.hexagon_generated import FLAGS, random_plan
from tests.support import cross, printing

_TYPES = ("short", "int", "unsigned", "unsigned char", "long long", "float", "float")
_LOOPS = ("int i = 0; i < n; i++", "int i = 0; i < n; i++", "int i = n; i > 0; i--", "int i = 0; i < n; i += 2")
_PLACES = ("i", "i", "i", "i + 1", "i - 1", "i + 2", "i - 3", "2 * i", "2 * i + 1", "n - i", "0")
_DRIVER = """
int printf(const char *, ...);
extern long long table[];
static long long room[2][400];
#define RUN(f, S) { S f(S *, S *, int, int); unsigned hash = 0, seed = 1; S *all[] = {(S *)room[0], (S *)room[1], (S *)table}; \\
    for (int n = 0; n < 100; n += 1 + n / 24) { \\
        for (int a = 0; a < 3; a++) for (int i = 0; i < 220; i++) \\
            seed = seed * 69069 + 1, all[a][i] = (S)0.5f ? (int)seed * 0x1p-32f : (S)(seed ^ seed >> 15); \\
        all[0][0] = f(all[0] + 12, all[1] + 12, n, 3 + n %% 7); \\
        for (int a = 0; a < 3; a++) for (int i = 0; i < 220; i++) { S v = all[a][i]; unsigned long long bits = 0; \\
            if (v == v) __builtin_memcpy(&bits, &v, sizeof v); hash = (hash ^ hash >> 13) * 31 + (bits ^ bits >> 32); } } \\
    printf(#f " %%x\\n", hash); }
int main(int argc, char **argv) { %s return 0; }
"""


def _function(name: str, kind: str, draw: Random) -> str:
    def element(arrays: str = "aabo") -> str:
        return f"{draw.choice(arrays)}[{draw.choice(_PLACES)}]"

    def value(depth: int) -> str:
        if not depth:
            return draw.choice([element(), element(), *"xyzg"])
        if kind != "float" and draw.random() < 0.2:
            return f"({value(depth - 1)} >> {draw.choice('135g')})"
        return f"({value(depth - 1)} {draw.choice('+-*' + '^|' * (kind != 'float'))} {value(draw.randrange(depth))})"

    steps = [f"z = y; y = x; x = {element()};"] * 2 + [f"y = x; x = {value(1)};", f"y += {value(1)};", "z = x;"]
    body = [f"{element('oob')} {draw.choice(['=', '=', '+='])} {value(2)};" for _ in range(draw.randint(1, 2))]
    body += draw.sample(steps, draw.randint(1, 2))
    draw.shuffle(body)
    own, state = draw.choice(["", "", "restrict"]), draw.choice([kind, "float" if kind == "float" else "int"])
    return (
        f"{kind} {name}({kind} *{own} o, {kind} *{own} a, int n, int p) {{ {kind} *b = ({kind} *)table + 12;\n"
        f"    {state} x = b[-9], y = b[-10], z = b[-11], g = p{' * 0.13f' * (kind == 'float')};\n"
        f"    for ({draw.choice(_LOOPS)}) {{ {' '.join(body)} }}\n"
        f"    {draw.choice(['b[-9] = x; b[-10] = y; b[-11] = z; return 0;'] * 2 + ['return z;', 'return 0;'])} }}\n"
    )


def compare(clang: str, seed: int, count: int = 20) -> Counter[str]:
    """Counts of planned functions: by whether qemu shows them wrong, and by what the rehearsal said."""
    draw = Random(seed)
    kinds = {f"f{number}": draw.choice(_TYPES) for number in range(count)}
    with tempfile.TemporaryDirectory() as name:
        source, driver = (folder := Path(name)) / "loops.c", folder / "driver.c"
        source.write_text("long long table[400];\n" + "".join(_function(*each, draw) for each in kinds.items()))
        unit = Unit(toolchain.find(clang, False, ""), source, [*FLAGS, "-O3"], 300)
        applied = attempt(unit.tools, unit.module, random_plan(unit, draw))
        miscompiled, unrehearsed = vet(unit.tools, unit.module, applied)
        linkable = [name for name in applied.plan.functions if miscompiled.get(name) != MISLINKED]
        driver.write_text(_DRIVER % " ".join(f"RUN({name}, {kinds[name]})" for name in linkable))
        flags = [*FLAGS, "-O1", "-mllvm", "-enable-pipeliner=false", "-mllvm", "-mno-pairing", "-c"]
        for each in source, driver:
            processes.check([clang, *flags, str(each), "-o", str(each.with_suffix(".o"))], 120)
        (folder / "planned.o").write_bytes(applied.object)
        # Clang 22 miscompiles a few of these loops even at -O1, and -O0 may fuse other products.
        processes.check([clang, *FLAGS, "-O0", "-c", str(source), "-o", str(folder / "slow.o")], 120)
        runs = (
            cross.run(clang, "hexagon", folder / f"{n}.o", folder / "driver.o") for n in ("planned", "loops", "slow")
        )
        lines = zip(*(printed.decode().splitlines() for _, printed in runs), strict=True)
        wrong = {own.split()[0] for own, *right in lines if own not in right}
    found = Counter({"refused for lld's sake": len(applied.plan.functions) - len(linkable)})
    for function in linkable:
        said = "refused" if function in miscompiled else "not run" if function in unrehearsed else "passed"
        found[verdict := f"{'wrong' if function in wrong else 'right'} and {said}"] += 1
        if verdict == "wrong and passed":
            print(f"{clang}, seed {seed}: {function} is wrong under {applied.plan.functions[function]}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20, help="files of 20 functions, for each clang")
    count = parser.parse_args().count
    for clang, first in ("clang-19", 0), ("clang-22", count):
        total = sum((compare(clang, seed) for seed in range(first, first + count)), Counter[str]())
        print(f"{clang}: {printing.counts(total)}", flush=True)


if __name__ == "__main__":
    main()
