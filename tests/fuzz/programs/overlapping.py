"""Random nests whose arrays overlap in random ways, to test the run-time checks of jamming and tiling."""

from __future__ import annotations

import random

from tests.fuzz.programs import self_modifying, shapes

_MAIN = (
    """
#include <stdio.h>
#include <string.h>
static T memory[1 << 15];
static unsigned long long state = SEED;
static int draw(int below) { return (int)((state = state * 6364136223846793005u + 1) >> 33) % below; }
int main(void) {
    static const int extents[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33};
    void (*volatile run)(I, I, I, long, long, T *, T *, T *) = kernel;
    for (int i = 0; i < 1 << 15; i++) memory[i] = (T)draw(100) / 3;
    for (int round = 0; round < 400; round++) {
        int n = extents[draw(15)], m = extents[draw(15)], p = draw(5), start[3];
        int strides[] = {m, n, m + 1, n + 1, m - 1, n - 1, 0, 1, 2, 3, 4, 8, 16, 40, -1, -m, -n};
        int s = strides[draw(17)], t = strides[draw(17)], spread = draw(4);
        if ((I)-1 > 0) s = s < 0 ? -s : s, t = t < 0 ? -t : t; /* or else a subscript would wrap */
        int near[] = {0, 1, -1, n, m, n - 1, m - 1, n * s, m * t, n * s - 1, (n - 1) * s + m - 1, draw(2600) - 1300};
        for (int k = 0; k < 3; k++) start[k] = 8000 + (spread >= 2 || spread == k ? 8000 * k : near[draw(12)]);
        run((I)n, (I)m, (I)p, s, t, memory + start[0], memory + start[1], memory + start[2]);
"""
    + shapes.checksum(3000)
    + """        printf("%llx\\n", sum);
    }
}
"""
)


def generate(seed: int) -> str:
    """A whole program that prints a checksum per call. Its nest is in `kernel`."""
    return (_plain, shapes.generate, shapes.generate, self_modifying.generate)[seed % 4](seed)


def _plain(seed: int) -> str:
    draw = random.Random(f"overlapping {seed}")
    element = draw.choice(["float", "double", "unsigned", "unsigned char", "unsigned long"])
    deep = draw.random() < 0.3

    def subscript(inner: bool) -> str:
        forms = ["i", "i * s", "n - i", "2 * i", "i + 1", "0", "(i & 3)"]
        if inner:
            forms = [
                "j",
                "i * s + j",
                "j * t + i",
                "i * s + j * t",
                "i + j",
                "j * t + n - i",
                "i * m + j",
                "j * n + i",
            ]
            forms += [
                "i * j",
                "(i + j < 2 ? 2 : i + j > m ? m : i + j)",
                "(unsigned char)(i * 9 + j)",
                "j + 1",
            ]
            forms += ["i * s + k", "k * t + j", "i + j + k"] * 2 * deep
        return draw.choice(forms)

    def load(inner: bool) -> str:
        return f"{draw.choice('aabbc')}[{subscript(inner)}]"

    target = f"c[{subscript(True)}]"
    body = draw.choice([
        f"sum += {load(True)} * {load(True)};",
        f"sum = sum / 2 + {load(True)};",
        f"{target} += {load(True)} * first;",
        f"sum += {load(True)}; {target} = sum;",
        f"{target} = {load(True)} - {load(True)};",
        f"T v = {load(True)}; sum = v > sum ? v : sum; if (p > 1) {target} = v;",
    ])  # fmt: skip
    head = draw.choice(["", "", "", f"c[{subscript(False)}] = first;"])
    tail = draw.choice([
        f"c[{subscript(False)}] = sum;",
        f"c[{subscript(False)}] += sum;",
        f"if (sum > {load(False)}) c[{subscript(False)}] = sum; else total += sum;",
        "total = total / 3 + sum;",
        "total = sum;",
    ])  # fmt: skip
    outer = draw.choice(["I i = 0; i < n; i++"] * 3 + ["I i = n; i > 0; i--", "I i = 1; i < n; i += 2"])
    inner = draw.choice(["I j = 0; j < m; j++"] * 4 + ["I j = m; j > 0; j--", "I j = 0; j < i; j++"])
    return f"""typedef {element} T;
typedef {draw.choice(["int", "int", "long", "unsigned", "unsigned long"])} I;
#define SEED {seed}u
void kernel(I n, I m, I p, long s, long t, T *a, T *b, T *c) {{
    T total = 0;
    for ({outer}) {{
        T first = {load(False)}, sum = {draw.choice(["0", "first"])};
        {head}
        for ({inner}) {"for (I k = 0; k < p; k++) " * deep}{{ {body} }}
        {tail}
    }}
    a[0] = total;
}}
{_MAIN}"""
