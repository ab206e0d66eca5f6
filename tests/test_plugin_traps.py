"""Programs on which a plausible shortcut in the plugin's analyses gives a wrong result, or takes for ever."""

import pytest
from planned import Source

ENDLESS = """
#include <stdio.h>
#include <stdlib.h>
struct view { int *data; };
int a[1000], o[1000];
__attribute__((noinline)) void next(void) { int s = 1; for (int i = 0; i < 1000; i++) s += o[i]; printf("%d\\n", s); if (s) exit(0); }
__attribute__((noinline)) void f(struct view *v) { for (;;) { for (int i = 0; i < 1000; i++) BODY; next(); } }
int main(void) { for (int i = 0; i < 1000; i++) a[i] = i * 7 % 11 - 4; f(NULL); }
"""
REMAINDERS = """
#include <stdio.h>
static int sketch[4][1000];
__attribute__((noinline)) int add(int row, unsigned long hash) { return ++sketch[row][hash % 1000]; }
__attribute__((noinline)) void walk(int row, unsigned long n) { for (unsigned long i = 0; i < n; i++) sketch[row][i * 0x9E3779B97F4A7C15u % 1000]++; }
int main(int argc, char **argv) {
    long s = 0;
    walk(argc, 3000);
    for (unsigned long i = 0; i < 5000; i++) s += add(i & 3, (i + argc) * 0x9E3779B97F4A7C15u);
    printf("%ld\\n", s);
}
"""
RAGGED = """
#include <stdio.h>
__attribute__((noinline)) void f(float *restrict out, const float *restrict x, float *restrict tmp, long n) {
    for (long i = 0; i < n; i++) {
        long j = 0, k;
        do { k = 0; do { tmp[i * 256 + k] += 1; k += 3; } while (k <= j); j++; } while (j <= i);
        float s = 0;
        for (long q = 0; q < 100; q++) s += x[i + k + q];
        out[i] = s;
    }
}
float o[32], x[400], t[32 * 256];
int main(int argc, char **argv) { for (int i = 0; i < 400; i++) x[i] = i; f(o, x, t, 31 + argc); for (int i = 0; i < 32; i++) printf("%g\\n", o[i]); }
"""


def _in_vectors(loop):
    return {"jams": [{"loop": loop, "factor": 4, "vector": True}]}


def test_a_condition_inside_a_loop_that_never_ends(each_clang):
    Source(each_clang, ENDLESS, "-DBODY=if (a[i] > 0) o[i] = a[i]").build_all(f=_in_vectors(1)).assert_same_output()
    never_read = Source(each_clang, ENDLESS, "-DBODY=if (a[i] > 99) o[i] = v->data[i]")
    never_read.build(f=_in_vectors(1)).assert_same_output()


def test_padding_under_a_remainder_of_64_bits(each_clang):
    Source(each_clang, REMAINDERS).build_all(add={"pad": 8}).assert_same_output()


def test_a_counter_that_lanes_leave_apart_because_its_parent_is_ragged(each_clang):
    Source(each_clang, RAGGED).build_all(f=_in_vectors(0)).assert_same_output()


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < n; i++) { long k = 0; int v = a[i];"
        + "".join(f"if (t[k + {1 << bit}] <= v) k += {1 << bit};" for bit in range(24, -1, -1))
        + "o[i] = k; }",
        "h ^= h << 13; h ^= h >> 17; h ^= h << 5;" * 12
        + "o += h & 1023; for (int i = 0; i < n; i++) if (a[i] > 0) o[i] = a[i];",
    ],
    ids=["binary search", "hash"],
)
def test_shared_subexpressions_are_visited_once(project, body):
    source = Source(project, f"void f(int *o, const int *t, const int *a, unsigned h, int n) {{ {body} }}")
    assert source.build(f=_in_vectors(0)).done or source.reasons["f"]  # and not a time-out


def test_a_nest_of_many_loops(project):
    inner = "".join(f"for (int j = 0; j < v->n; j++) *o++ = v->data[j] * {k};" for k in range(2, 9))
    main = 'int main(void) { static int d[9] = {1, 2, 3}, o[999]; f(&(struct view){9, d}, o, 5); __builtin_printf("%d", o[65]); }'
    text = f"struct view {{ int n, *data; }}; __attribute__((noinline)) void f(struct view *v, int *o, int m) {{ while (m-- > 0) {{ {inner} }} }}"
    source = Source(project, text + main)
    (outer,) = source.unit.module.functions["f"].flow.nests()
    source.build_all(f={"jams": [{"loop": outer.number, "factor": 2}]}).assert_same_output()
