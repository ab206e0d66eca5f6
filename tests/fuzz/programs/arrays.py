"""Seeded C programs over static and local arrays of arrays, reached in every way that padding has to follow."""

from __future__ import annotations

import math
import random

_ELEMENTS = ("unsigned char", "unsigned short", "unsigned", "unsigned long", "float", "double")
_PRELUDE = """#include <stdio.h>
#include <string.h>
static unsigned long sum;
static inline void mix(double x) { unsigned long bits; memcpy(&bits, &x, 8); sum = sum * 31 + bits + (bits >> 40); }
volatile int zero;
"""


class _Array:
    def __init__(self, name: str, draw: random.Random) -> None:
        self.name, self.draw = name, draw
        self.element = draw.choice(_ELEMENTS)
        self.rows, self.columns = draw.choice([3, 8, 17, 40]), draw.choice([2, 3, 5, 16, 33, 64])
        self.planes = draw.choice([0, 0, 2])
        self.shape = [*([self.planes] if self.planes else []), self.rows, self.columns]
        self.cells = math.prod(self.shape)

    def _values(self, shape: list[int]) -> str:
        if not shape:
            return str(self.draw.randint(1, 99))
        return "{" + ",".join(self._values(shape[1:]) for _ in range(shape[0])) + "}"

    def declaration(self, static: bool) -> str:
        values = self._values(self.shape) if static and self.cells < 400 and self.draw.random() < 0.5 else "{0}"
        sizes = "".join(f"[{size}]" for size in self.shape)
        return f"{'static ' * static}{self.element} {self.name}{sizes} = {values};"

    def statement(self) -> str:
        """`z` is 0, which the compiler cannot know."""
        draw, kind, rows, columns, cells = self.draw, self.element, self.rows, self.columns, self.cells
        a = f"{self.name}[{draw.choice(['0', '1', 'z', 'z + 1'])}]" if self.planes else self.name
        flat = f"(({kind} *){self.name})"
        index = draw.choice(["int", "long", "unsigned"])
        m, n = (f"({size}{draw.choice(['', ' + z'])})" for size in (rows, columns))
        each_i, each_j = f"for ({index} i = 0; i < {m}; i++)", f"for ({index} j = 0; j < {n}; j++)"
        nest = draw.choice([f"{each_i} {each_j}", f"{each_j} {each_i}"])
        k, start = draw.randrange(cells), draw.randrange(cells)
        length = f"({min(k, cells - start)} + z) * sizeof({kind})"
        return draw.choice(
            [
                f"{nest} {a}[i][j] += i * 7 + j + z;",
                f"{nest} {a}[i][j] = {a}[i][j] / 3 + {a}[{m} - 1 - i][{n} - 1 - j];",
                f"{nest} if (i && j) {a}[i][j] += {a}[i - 1][j - 1] / 2;",
                f"{nest} mix({a}[i][j]);",
                f"{nest} mix(*(sum & 4 ? &{a}[i][j] : &{a}[j % {rows}][i % {columns}]));",
                f"{each_j} {{ {kind} s = 0; {each_i} s += {a}[i][j] * {a}[i][0]; mix(s); }}",
                f"{each_i} for ({index} j = 0; j <= i && j < {n}; j++) {a}[i][j] += 3;",
                f"{each_i} if (i < {n}) {a}[i][{n} - 1 - i] += 5;",
                f"{each_i} {{ {kind} *p = {a}[i]; {each_j} *p++ += j; }}",
                f"{{ {kind} *p = {a}[0]; {each_i} {{ p[1] += i; p += {columns}; }} }}",
                f"{each_j} {a}[1][j] = 0;",
                f"for (long k = {start}; k < {cells} + z; k += {draw.choice([1, 3, columns + 1])}) {flat}[k] += k;",
                f"for (long k = {start} + z; k >= 0; k -= {draw.choice([1, 2, columns - 1])}) mix({flat}[k]);",
                f"{flat}[{k} + z] += 9; mix({flat}[{start}]);",
                f"mix(((unsigned char *){self.name})[({k} + z) * sizeof({kind})]);",
                f"memset({flat} + {start}{draw.choice(['', ' + z'])}, 0, {length});",
                f"memcpy({a}[z], {a}[2], sizeof {a}[0]);",
            ]
        )

    def checksum(self) -> str:
        loops = "".join(f"for (int i{d} = 0; i{d} < {size}; i{d}++) " for d, size in enumerate(self.shape))
        return f"{loops}mix({self.name}{''.join(f'[i{d}]' for d in range(len(self.shape)))});"


def generate(seed: int) -> str:
    draw = random.Random(seed)
    statics = [_Array(name, draw) for name in "ab"]
    lines = [_PRELUDE, *(array.declaration(static=True) for array in statics)]
    for name in "fg":
        local = _Array("t", draw)
        body = [draw.choice([*statics, local]).statement() for _ in range(5)]
        lines += [f"__attribute__((noinline)) void {name}(int z) {{", local.declaration(static=False), *body]
        lines += [local.checksum(), "}"]
    lines += ["int main(void) {", "f(zero); g(zero); f(zero);", *(array.checksum() for array in statics)]
    return "\n".join([*lines, 'printf("%lx\\n", sum);', "}", ""])
