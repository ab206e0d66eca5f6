"""Coarsen random kernels, whose branches, loops and exits may or may not differ between items. No byte may change."""

from __future__ import annotations

import argparse
from collections import Counter
from random import Random

import pyopencl as cl

from ccwrap.core import toolchain
from ccwrap.opencl import coarsening
from ccwrap.opencl.host import Host, Launch
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program
from tests.support import printing
from tests.support.opencl import queue

_HEAD = """
#define ITEM (get_global_id(0) - get_global_offset(0) + get_global_size(0) * get_global_id(1))
#define PLACE (get_local_id(0) + get_local_size(0) * get_local_id(1))
typedef struct { uint first, more[2]; } pair;
uint along(uint d);
uint bumped(uint *at, uint by) { return *at += by; }
inline uint twice(uint x) { return x ? 2 * x : 7; }
void pass_on(__local uint *shared, uint *value, uint by) {
    shared[PLACE] = *value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 2; k++) *value += shared[(PLACE + by + k) % 32];
    barrier(CLK_LOCAL_MEM_FENCE);
}
"""
_TAIL = "uint along(uint d) { return get_global_id(d & 1) + get_global_size(d & 1); }\n"
_SAME = ("n", "3u", "5u", "in[n % 7]", "(uint)get_group_id(0)", "(uint)get_global_size(0)", "(uint)get_local_size(1)")
_OWN = ("(uint)get_global_id(0)", "(uint)get_global_id(1)", "(uint)get_local_id(0)", "along(n)", "out[ITEM]")


class _Writer:
    """Variables that start with u are mostly kept the same for all items, so that there is something to share."""

    def __init__(self, draw: Random) -> None:
        self.draw, self.count, self.has_barriers = draw, 1, draw.random() < 0.3

    def value(self, names: list[str], is_same: bool, depth: int = 2) -> str:
        draw = self.draw
        if not depth or draw.random() < 0.25:
            return draw.choice([*(n for n in names * 2 if n[0] == "u" or not is_same), *_SAME, *_OWN * (not is_same)])
        a, b, c = (self.value(names, is_same or draw.random() < 0.4, depth - 1) for _ in range(3))
        forms = f"({a} {draw.choice('+-*^')} {b})", f"in[({a}) % 64]", f"twice({a})", f"(({a} & 1) ? {b} : {c})"
        return draw.choice([*forms, forms[0], f"(uint)(({a} & 2) && in[({b}) % 64] > 40)", f"min({a}, {b})"])

    def test(self, names: list[str], is_same: bool) -> str:
        return f"({self.value(names, is_same)}) % {self.draw.choice([2, 3, 29])} {self.draw.choice(['==', '!='])} 0"

    def block(self, names: list[str], depth: int, in_loop: bool) -> str:
        names = list(names)
        return "{ " + " ".join(self.statement(names, depth, in_loop) for _ in range(self.draw.randint(1, 3))) + " }"

    def statement(self, names: list[str], depth: int, in_loop: bool) -> str:
        draw, is_same = self.draw, self.draw.random() < 0.5
        self.count += 1
        new, value = f"{'u' if is_same else 'v'}{self.count}", self.value(names, is_same)
        target = draw.choice([name for name in names if name[0] != "k" and (name[0] == "u") == is_same])
        kind = draw.choice(
            ["set", "set", "new", "store", "exit", *["if", "if", "for", "for", "while", "switch"] * bool(depth)]
        )
        if kind == "new":
            names += [new, f"v{self.count}b"]
            return f"uint {new} = {value}, v{self.count}b = {new} + {self.value(names[:-2], False)};"
        if kind == "set":
            forms = f"{target} {draw.choice(['=', '+=', '^='])} {value};", f"{target}++, v0 += {value};"
            return draw.choice(
                [
                    *forms,
                    forms[0],
                    f"v0 += bumped(&v1, {target}++);",
                    f"sum = sum * 0.5f + (float)({value} & 7) * 0.3f;",
                ]
            )
        if kind == "store":
            return f"out[ITEM] = out[ITEM] * 31 + {value};"
        if kind == "exit":
            ways = ["break", "continue"] * 2 * in_loop + ["return"] * (not self.has_barriers)
            return f"if ({self.test(names, is_same)}) {draw.choice(ways)};" if ways else ";"
        if kind in ("for", "while"):
            counter = draw.choice([f"uint k{self.count}", f"k{depth}_"]) if kind == "for" else f"uint k{self.count}"
            name = counter.split()[-1]
            body, limit = self.block([*names, name], depth - 1, True), f"{name} < (({value}) & 3)"
            if kind == "while":
                return f"{{ {counter} = 0; do {body} while (++{limit}); }}"
            pragma = "\n#pragma unroll 2\n" * (draw.random() < 0.2)
            return f"{pragma}for ({counter} = 0; {limit}; {name}++{draw.choice(['', '', ', v0 += 3'])}) {body}"
        first, second = (self.block(names, depth - 1, in_loop) for _ in range(2))
        if kind == "switch":
            return f"switch (({value}) % 3) {{ case 0: {target}++; case 1: {first} break; default: {second} }}"
        return f"if ({self.test(names, is_same)}) {first}{draw.choice(['', f' else {second}'])}"

    def kernel(self) -> str:
        names = ["u0", "u1", "uvector.y", "utable[1]", "v0", "v1", "vpair.more[n & 1]", "vparameter"]
        body = []
        for _ in range(self.draw.randint(2, 5)):
            body.append(self.statement(names, 3, False))
            body += [f"pass_on(shared, &v1, {self.value(names, self.draw.random() < 0.5)});"] * self.has_barriers
        kept = " ^ ".join(self.draw.sample(names, 4))
        return (
            f"{_HEAD}__kernel void random(__global uint *out, __global const uint *in, uint n, uint vparameter) {{\n"
            f"{'__local uint shared[32];' * self.has_barriers} uint u0 = n, u1 = 1, v0 = 2, v1 = ITEM, k1_, k2_, k3_;\n"
            "uint2 uvector = (uint2)(1, n); uint utable[2] = {n, 4}; pair vpair = {1, {2, 3}}; float sum = 1;\n"
            + "\n".join(body)
            + f"\nout[ITEM] += v0 ^ as_uint(sum) ^ {kept};\n}}\n{_TAIL}"
        )


def compare(seeds: range, clang: str = "") -> Counter[str]:
    found, device, tools = Counter[str](), queue(), toolchain.find(clang, False, "")
    for seed in seeds:
        draw = Random(seed)
        text, along = _Writer(draw).kernel().encode(), draw.choice([0, 0, 1])
        asked = Coarsening(draw.choice([2, 2, 4]), along, 1 if along else draw.choice([1, 2]))
        program = Program(tools, expand(tools, text, "", Dialect()))
        try:
            coarsened = coarsening.coarsen(program, "random", asked)
        except Refusal as refusal:
            found[f"refused: {refusal}"] += 1
            continue
        launch = Launch((24, 8), (8, 4), 400, 100, {"n": draw.randrange(20), "vparameter": 9}, (draw.choice([0, 5]), 0))
        host = Host(device, coarsening.source(program, [coarsened]), "random", launch)
        is_same = host.outputs(host.original) == host.outputs(
            cl.Kernel(host.program, coarsened.rule.kernel), coarsened.rule
        )
        found["same" if is_same else "different"] += 1
        if not is_same:
            print(f"seed {seed} differs under {asked}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--clang", default="")
    options = parser.parse_args()
    print(printing.counts(found := compare(range(options.first, options.first + options.count), options.clang)))
    raise SystemExit(bool(found["different"]))


if __name__ == "__main__":
    main()
