"""Check `fixed_point` under qemu, on the ways in which codecs spell saturation, and on near misses of those."""

from __future__ import annotations

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from random import Random

from ccwrap.core import processes, toolchain
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver.unit import Unit
from ccwrap.hexagon import fixed_point
from ccwrap.speed.resumed import attempt
from tests.support import cross, printing

FLAGS = ["-O2", *cross.HEXAGON, "-w", "-fwrapv"]
# Of the words a and b, and the halves x and y.
SPELLINGS = (
    "int s = a + b; if (((a ^ b) & MIN) == 0 && ((s ^ a) & MIN)) s = a < 0 ? MIN : MAX; return s;",
    "int s = a - b; if ((a ^ b) >> 31 && (s ^ a) >> 31) s = (a >> 31) ^ MAX; return s;",
    "long long s = (long long)a + b; return s > MAX ? MAX : s < MIN ? MIN : s;",
    "long long s = (long long)a * b >> 20; return s > MAX ? MAX : s < MIN ? MIN : s;",
    "int s = a + 32768; if (a >= 0 && s < 0) s = MAX; return (short)(s >> 16);",
    "a = x << 16; int s = a - b; if ((a ^ b) < 0 && (s ^ a) < 0) s = a < 0 ? MIN : MAX; return s;",
    "int s = x + y; return (unsigned)(s + 32768) > 65535 ? (s > 0 ? 32767 : -32768) : s;",
    "int s = x - y; return s >= 32767 ? 32767 : s <= -32768 ? -32768 : s;",
    "int s = x - y; if (s >> 15 != s >> 31) s = (s >> 31) ^ 32767; return (short)s;",
    "int s = a >> 3; return s > 32767 ? 32767 : s < -32768 ? -32768 : s;",
    "return a > 127 ? 127 : a < -128 ? -128 : a;",
    "return a > 255 ? 255 : a < 0 ? 0 : a;",
    "return a > 65535 ? 65535 : a < 0 ? 0 : a;",
    "int p = x * y; return p != 1073741824 ? p << 1 : MAX;",
    "int s = a << 3; return s >> 3 != a ? (a >> 31) ^ MAX : s;",
    "int n = b & 31, s = a << n; return s >> n != a ? (a >> 31) ^ MAX : s;",
    "return x == -32768 && y == -32768 ? 32767 : (short)((x * y + 16384) >> 15);",
    "return (x * y * 2 + 32768) >> 16;",
    "return (a * 2 + 32768) >> 16;",
    "return (unsigned)(a * 2 + 32768) >> 16;",
)
HALVES = ("", "x = a >> 16;", "y = b >> 16;", "x = a >> 16, y = b >> 16;")  # an instruction can read either
_HEAD = "#define MAX 2147483647\n#define MIN (-MAX - 1)\n"
_DRIVER = """
int printf(const char *, ...);
static int edges[193];
static void run(int f(int, int, short, short)) {
    unsigned hash = 0;
    for (int i = 0; i < 193; i++) for (int j = 0; j < 193; j++)
        hash = (hash ^ hash >> 13) * 31 + f(edges[i], edges[j], edges[i], edges[j]);
    printf("%%x\\n", hash);
}
#define RUN(f) { int f(int, int, short, short); run(f); }
int main(int argc, char **argv) {
    for (int i = 0; i < 192; i++) edges[i] = (i & 32 ? -1 : 1) * (1 << (i & 31)) + i / 64 - 1;
    edges[192] = 0x7fff8000;
    %s return 0;
}
"""
_TOKEN = re.compile(r"(?<![<>])[<>]=?(?![<>])|[!=]=|&&| [-+] |\b(?:MAX|MIN|[abxy]|\d{3,}|3|15|16)\b(?! =[^=])")
_SWAPS = ("< <= > >=", "== !=", "&& ||", "+ -", "MAX MIN (MAX-1) (MIN+1)", "a b", "x y a")


def near_miss(body: str, draw: Random) -> str:
    """With one token changed, which may or may not change what it computes."""
    token = draw.choice(list(_TOKEN.finditer(body)))
    word = token[0].strip()
    others = next((each.split() for each in _SWAPS if word in each.split()), None)
    other = draw.choice([each for each in others if each != word]) if others else int(word) + draw.choice([-1, 1])
    return f"{body[: token.start()]} {other} {body[token.end() :]}"


def function(name: str, body: str, halves: str = "") -> str:
    return f"int {name}(int a, int b, short x, short y) {{ {halves} {body} }}\n"


def compare(clang: str, functions: Mapping[str, str]) -> tuple[set[str], set[str], set[str]]:
    """Those that the glance picks, that are rewritten, and that then differ from clang's."""
    with tempfile.TemporaryDirectory() as name:
        source, driver = (folder := Path(name)) / "fixed.c", folder / "driver.c"
        source.write_text(_HEAD + "".join(functions.values()))
        driver.write_text(_DRIVER % " ".join(f"RUN({each})" for each in functions))
        processes.check([clang, *FLAGS, "-O1", "-c", str(driver), "-o", str(folder / "driver.o")], 120)
        unit = Unit(toolchain.find(clang, False, ""), source, FLAGS, 300)
        applied = attempt(unit.tools, unit.module, Plan(dict.fromkeys(functions, FunctionPlan(fixed_point=True))))

        def run(content: bytes) -> list[bytes]:
            (folder / "fixed.o").write_bytes(content)
            return cross.run(clang, "hexagon", folder / "fixed.o", folder / "driver.o", timeout=300)[1].splitlines()

        rows = zip(functions, run(unit.plain), run(applied.object), strict=True)
        different = {each for each, theirs, ours in rows if theirs != ours}
    picked = {each for each in functions if fixed_point.fitting(unit.module.functions[each])}
    return picked, set(applied.plan.functions), different


def near_misses(clang: str, seed: int, count: int) -> Counter[str]:
    draw = Random(seed)
    bodies = {f"f{number}": near_miss(draw.choice(SPELLINGS), draw) for number in range(count)}
    functions = {name: function(name, body, draw.choice(HALVES)) for name, body in bodies.items()}
    _, rewritten, different = compare(clang, functions)
    for name in different:
        print(f"{clang}, seed {seed}: this differs: {functions[name]}")
    return Counter({"near misses": count, "rewritten": len(rewritten), "different": len(different)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10, help="files of 100 functions, for each clang")
    count = parser.parse_args().count
    for clang, first in ("clang-19", 0), ("clang-22", count):
        total = sum((near_misses(clang, seed, 100) for seed in range(first, first + count)), Counter[str]())
        print(f"{clang}: {printing.counts(total)}", flush=True)


if __name__ == "__main__":
    main()
