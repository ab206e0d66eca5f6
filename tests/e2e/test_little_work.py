"""Where a plan cannot pay, clang's own loops run."""

import pytest

LIBRARY = """
typedef struct { long low, high, count; } Totals;
Totals totals(const short *x, int a, int b, int c, int d, int e, signed char late, double scale, int n) {
    Totals t = {a + b + c, d + e + late, n};
    for (int i = 0; i < n; i++) t.low += x[i], t.high += x[i] * x[i];
    t.count += scale;
    return t;
}
int with_a_frame(const int *first, const int *last) {
    int seen[64] = {0};
    for (const int *at = first; at != last; at++) seen[*at & 63] += 3;
    return seen[*first & 63];
}
void triangle(float *y, const float *x, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) y[j] += x[i + j];
}
"""
MAIN = """
#include <stdio.h>
typedef struct { long low, high, count; } Totals;
Totals totals(const short *, int, int, int, int, int, signed char, double, int);
int with_a_frame(const int *, const int *);
void triangle(float *, const float *, int);
static short s[99]; static int v[99]; static float x[199], y[99];
int main(void) {
    for (int i = 0; i < 99; i++) s[i] = i * 37 - 999, v[i] = i * i, x[i] = 1.f / (i + 1);
    for (int n = -1; n < 70; n++) {
        Totals t = totals(s, 1, 2, 3, 4, 5, -6, 7.5, n);
        triangle(y, x, n);
        printf("%ld %ld %ld %d %a\\n", t.low, t.high, t.count, with_a_frame(v, v + n + 1), y[n / 2]);
    }
}
"""
ROWS = """
void rows(float (*level)[256], float (*restrict inflow)[256], int width) {
    for (int y = 1; y < 256; y++)
        for (int x = 1; x < width; x++) level[y][x] = level[y - 1][x] + inflow[y][x] LEFT;
}
"""
PATHS = """
void paths(int *d, int n) {
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (d[i * n + k] + d[k * n + j] < d[i * n + j]) d[i * n + j] = d[i * n + k] + d[k * n + j];
}
"""


@pytest.mark.parametrize("flags", [["-O2"], ["-O3", "-g", "-fPIC", "-fstack-protector-all", "-fno-omit-frame-pointer"]])
def test_a_wide_copy_hands_a_short_call_to_the_base_copy(each_clang, flags):
    each_clang.write("a.c", LIBRARY)
    each_clang.write("main.c", MAIN)
    each_clang.lock(main="", **dict.fromkeys(["totals", "with_a_frame", "triangle"], 'clone = "avx2"'))
    each_clang.assert_same_results("a.c", "main.c", flags=flags, planned=3)
    for name in "totals", "triangle":
        code = each_clang.ok("objdump", "-d", f"--disassemble={name}.avx2", "program").splitlines()
        assert any("\tj" in line and line.endswith(f"<{name}.base>") for line in code)


def test_scalar_code_never_replaces_a_loop_that_llvm_vectorises(each_clang):
    each_clang.write("a.c", ROWS + PATHS)
    each_clang.lock(rows="jams = [{ loop = 0, factor = 8 }]", paths='tile = 32\nstrip = 16\nclone = "avx2-alone"')
    found = each_clang.explain("-O2", "-DLEFT=", "a.c")
    assert (found["rows"]["plan"], found["paths"]["plan"]) == ({}, {"clone": "avx2-alone"})
    assert "scalar code of a loop that LLVM vectorises" in found["rows"]["reasons"][0]
    assert each_clang.explain("-O2", "-DLEFT=+level[y][x-1]", "a.c")["rows"]["plan"]["jams"]
