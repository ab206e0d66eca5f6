"""Unroll-and-jam fires on the loops that it should, and refuses or guards the rest."""

import pytest

from tests.fuzz import differential

DRIVER = """
#include <stdio.h>
void f(int, int, float *, float *, float *);
int g(int x) { return x; }
int main(void) {
    static float memory[9000];
    static const int sizes[] = {0, 1, 2, 3, 7, 8, 9, 16, 21};
    for (int n = 0; n < 9; n++) for (int m = 0; m < 9; m++) for (int shift = -2; shift < 4; shift++) {
        for (int i = 0; i < 9000; i++) memory[i] = (float)(i % 13) / 11;
        float *a = memory + 1000, *b = memory + 4000;
        f(sizes[n], sizes[m], a, b, shift == 3 ? memory + 7000 : (n % 2 ? a : b) + shift * sizes[m / 2]);
        unsigned sum = 0;
        for (int i = 0; i < 9000; i++) { union { float f; unsigned u; } x = {memory[i]}; sum = sum * 31 + x.u; }
        printf("%x\\n", sum);
    }
}
"""


def nest(project, inner, after="c[i] = s;", vector="false"):
    body = f"for (int i = 0; i < n; i++) {{ float s = 0; for (int j = 0; j < m; j++) {{ {inner} }} {after} }}"
    project.write("a.c", f"int g(int); void f(int n, int m, float *a, float *b, float *c) {{ {body} }}")
    loops = project.explain("-O2", "a.c")["f"]["loops"]
    (outer,) = {loop["inside"] for loop in loops} - {None}
    project.lock(f=f"jams = [{{ loop = {outer}, factor = 8, vector = {vector} }}]", main="")


@pytest.mark.parametrize(
    ("inner", "after", "vector"),
    [
        ("s += a[i * m + j] * b[j];", "c[i] = s;", "false"),
        ("s += a[i + j] * b[m - j];", "if (s > b[i]) c[i] = s;", "true"),
        ("s += a[n - i + j];", "c[0] = c[0] / 3 + s;", "true"),
        ("s += a[i + j < 1 ? 1 : i + j > n ? n : i + j] * b[j];", "c[i] = s;", "true"),
        ("c[j] += a[i * m + j] * b[i];", "", "false"),
        ("c[j * n + i] += a[j] * b[i];", "", "true"),
        ("c[i * m + j] = s += a[i * m + j];", "", "false"),
    ],
)
def test_results_stay_with_overlapping_buffers_and_every_remainder(each_clang, inner, after, vector):
    nest(each_clang, inner, after, vector)
    each_clang.write("main.c", DRIVER)
    each_clang.assert_same_results("a.c", "main.c", flags=["-O2"])


@pytest.mark.parametrize(
    ("inner", "options", "reason"),
    [
        ("s += ((volatile float *)a)[i + j];", {}, "a volatile access at line"),
        ("s += (float)__atomic_load_n((int *)a + i + j, 0);", {}, "an atomic access at line"),
        ("s += (float)g(i + j);", {}, "it calls g at line 1"),
        ("s += __builtin_expf(a[i + j]);", {}, "errno"),
        ("s += a[i + j]; if (s > 9) return;", {}, "left early"),
        ("s += a[i + j]; if (s > 9) break;", {}, "not known"),
        ("s += ((float **)a)[(int)b[j]][i];", {}, "plain table"),
        ("s += a[(int)b[j] + i];", {}, "range is not known"),
        ("c[j] += a[i * m + j];", {"after": "", "vector": "true"}, "another one writes"),
    ],
)
def test_refusals(each_clang, inner, options, reason):
    nest(each_clang, inner, **options)
    assert reason in each_clang.explain("-O2", "a.c")["f"]["reasons"][0]
    assert each_clang.compile("-O2", "a.c") == each_clang.plain("-O2", "a.c")


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
@pytest.mark.parametrize(("kind", "count"), [("csmith", 3), ("nests", 10), ("overlapping", 8)])
def test_a_sample_of_the_differential_run(clang, kind, count):
    outcomes, applied = differential.compare(clang, kind, count)
    assert (outcomes["same"], outcomes["different"], outcomes["fallback"]) == (count, 0, 0)
    assert applied["Hint"]
    assert kind == "csmith" or (applied["Jam"] and applied["Tiling"])


MENDED = """
struct size { int columns; };
struct table { struct size *size; float *cells; };
void f(int n, struct table *t, struct size **slots, struct size *good, float *out) {
    for (int i = 0; i < n; i++) {
        slots[i * 2] = good;
        float s = 0;
        for (int j = 0; j < t->size->columns; j++) s += t->cells[i + j];
        out[i] = s;
    }
}
"""
MENDED_DRIVER = """
#include <stdio.h>
struct size { int columns; };
struct table { struct size *size; float *cells; };
void f(int, struct table *, struct size **, struct size *, float *);
int main(void) {
    static float cells[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, out[9];
    struct table tables[9] = {{0, cells}};
    f(9, tables, &tables[0].size, &(struct size){5}, out);
    printf("%a %a\\n", out[0], out[8]);
}
"""


def test_a_pointer_is_not_followed_before_the_store_that_makes_it_valid(project):
    project.write("a.c", MENDED)
    project.write("main.c", MENDED_DRIVER)
    project.lock(f="jams = [{ loop = 0, factor = 4 }]", main="")
    project.assert_same_results("a.c", "main.c", flags=["-O2"])
