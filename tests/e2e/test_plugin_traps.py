"""Programs on which a plausible shortcut in the plugin's analyses gives a wrong result, or takes for ever."""

import pytest

from tests.support.planned import Source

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
DISJOINT_OR = """
#include <stdio.h>
float O[256], A[256], W[256];
__attribute__((noinline)) void f(float *restrict o, const float *restrict a, const float *restrict w, int n, int m) {
    for (int i = 0; i < n; i++) {
        float t = 0;
        for (int k = 0; k < m; k++) { long j = (long)i + k; if ((j & 2) == 0) t += a[j + 2] * w[k]; }
        o[i] = t;
    }
}
int main(int c, char **v) { for (int i = 0; i < 256; i++) A[i] = i, W[i] = 1; f(O, A, W, 100 + c, 50 + c); printf("%g\\n", O[2]); }
"""
MASKED_PHI = """
#include <stdio.h>
float O[64], A[64], C[64]; int I[64], J[64];
__attribute__((noinline)) void f(float *restrict o, const float *restrict a, long x, long y, long n) {
    for (long i = 0; i < n; i++)
        if (I[i]) { long m; if (x > y) m = x, C[i] = 1; else m = y, J[i] = 2; o[i] = a[i + m]; }
}
int main(int c, char **v) { for (int i = 0; i < 64; i++) A[i] = i, I[i] = i & 1; f(O, A, c + 4, c, 31 + c); printf("%g\\n", O[1]); }
"""
SWAPPED = """
#include <stdio.h>
float A[512], B[512], C[512], D[512]; int J[512];
__attribute__((noinline)) void f(int n, int m) {
    for (int i = 0; i < n; i++) {
        float *p, *q, s = 0;
        if (i & 1) p = A, q = B, C[i] = 1; else p = B, q = A, J[i] = 2;
        for (int k = 0; k < m; k++) s += q[k] * D[k];
        p[i] = s / 64;
    }
}
int main(int c, char **v) { for (int i = 0; i < 512; i++) A[i] = B[i] = D[i] = 1; f(100 + c, 300 + c); printf("%g\\n", A[9]); }
"""
OWN_ROOT = """
int printf(const char *, ...);
float gain = 1, O[256], A[256];
__attribute__((noinline)) static float sqrtf(float x) { return x * gain; }
__attribute__((noinline)) void f(float *restrict o, const float *restrict a, int n) { for (int i = 0; i < n; i++) o[i] = sqrtf(a[i]) + 1; }
int main(int c, char **v) { for (int i = 0; i < 256; i++) A[i] = i; f(O, A, 100 + c); printf("%g\\n", O[9]); }
"""
LAST_VALUE = """
#include <stdio.h>
float O[32], X[512]; unsigned char B[32];
__attribute__((noinline)) void f(float *restrict o, const float *x, const unsigned char *b, long n, long m) {
  for (long i = 0; i < n; i++) {
    float s = 0; unsigned char t = 0;
    for (long j = 0; j <= i; j++) t = b[j], s += t;
    for (long q = 0; q < m; q++) s += x[i + t + q];
    o[i] = s;
  }
}
int main(int c, char **v) { for (int i = 0; i < 512; i++) X[i] = i, B[i % 32] = i % 32 * 7; f(O, X, B, 31 + c, 40 + c); printf("%g\\n", O[1]); }
"""
NOT_SET_YET = """
#include <stdio.h>
float O[64], X[512], *T = X; char D[64];
__attribute__((noinline)) void f(float *o, char *done, float **next, int n, int m) {
  float *p; /* set by each iteration for the next one */
  for (int i = 0; i < n; i++) {
    float s = 0;
    if (i) for (int k = 0; k < m; k++) s += p[i + k];
    o[i] = s; done[i] = 1; p = *next;
  }
}
int main(int c, char **v) { for (int i = 0; i < 512; i++) X[i] = i; f(O, D, &T, 40 + c, 20 + c); printf("%g\\n", O[1]); }
"""
END_OF_ARRAY = """
#include <stdio.h>
float A[256] = {1}, B[256] = {1}, *T = B; char D[64];
__attribute__((noinline)) void f(char *done, float **next, int n, int m) {
  float *p = A + 256; /* the end of A: never read through */
  for (int i = 0; i < n; i++) {
    float s = 1;
    if (i) for (int k = 0; k < m; k++) s += p[k];
    B[i] = s / 8; done[i] = 1; p = *next;
  }
}
int main(int c, char **v) { f(D, &T, 40 + c, 20 + c); printf("%g\\n", B[3]); }
"""
WRAPPING = """
#include <stdio.h>
struct view { char *in, *out; };
char A[999], O[999];
__attribute__((noinline)) void f(struct view *v, char *out, char *in, unsigned *position, unsigned n, unsigned k) {
  *position = 0;
  for (unsigned i = 0; i < n; i++) BODY;
}
int main(int c, char **v) { unsigned p; A[1] = 1, A[17] = 2; f(&(struct view){A, O}, O, A, &p, 600 + c, c); printf("%d\\n", O[18]); }
"""
ALIGNED_AT_TIMES = """
#include <stdio.h>
typedef struct { float x; } __attribute__((aligned(16), may_alias)) Block;
int I[128]; float O[128], X[128];
__attribute__((noinline)) void f(const float *restrict x) {
  _Alignas(16) float a[128];
  __builtin_memcpy(a, x, sizeof a);
  for (int i = 1; i < 33; i++) if (I[i]) O[i] = ((Block *)(a + i))->x + 1;
}
int main(void) { for (int i = 0; i < 128; i++) X[i] = i, I[i] = i % 4 == 0; f(X); printf("%g\\n", O[8]); }
"""
SHIFTED_OUT = """
#include <stdio.h>
static double a[64][512];
__attribute__((noinline)) double get(size_t y, long d, size_t x) { return ((double *)a)[(y + (d >> 8)) * 512 + (x & 511)]; }
int main(int c, char **v) { a[7 + c][3] = 2.5; printf("%g %g\\n", get(9 + c, -300 * c, 3), get(8 + (1ul << 56), 0, 3)); }
"""
ZEROS = """
#include <math.h>
#include <stdio.h>
#define LOOP(name, value) __attribute__((noinline)) void name(double *restrict o, const double *restrict a, int n) { \\
  for (int i = 0; i < n; i++) { value; } }
typedef float Eight __attribute__((vector_size(32)));
LOOP(single, o[i] = fmaxf(a[i], 0))
LOOP(reduced, o[i] = __builtin_reduce_max(((Eight *)a)[i]))
LOOP(wide, o[i] = fmax(a[i], 0))
LOOP(nonzero, o[i] = fminf(a[i], 6))
LOOP(summed, float s = 0; for (int k = 0; k < n; k++) s += (float)a[k] * (float)a[i]; o[i] = fmaxf(s + (float)a[i], 0))
double A[64], O[5][64];
Eight E[64];
int main(int c, char **v) {
  for (int i = 0; i < 64; i++) A[i] = -0.0, E[i][i % 8] = -0.0f, E[i][i / 8] = -0.0f;
  wide(O[0], A, 63 + c), nonzero(O[1], A, 63 + c), summed(O[2], A, 63 + c);
  single(O[3], A, 62 + c), reduced(O[4], (double *)E, 63 + c);
  for (int i = 0; i < 320; i++) printf("%a ", O[i / 64][i % 64]);
}
"""


def _in_vectors(loop):
    return {"jams": [{"loop": loop, "factor": 4, "vector": True}]}


def test_a_condition_inside_a_loop_that_never_ends(each_clang):
    Source(each_clang, ENDLESS, "-DBODY=if (a[i] > 0) o[i] = a[i]").build_all(f=_in_vectors(1)).assert_same_output()
    never_read = Source(each_clang, ENDLESS, "-DBODY=if (a[i] > 99) o[i] = v->data[i]")
    never_read.assert_refused(_in_vectors(1), {"f": "in every iteration"})


@pytest.mark.parametrize("text", [DISJOINT_OR, MASKED_PHI], ids=["or", "phi"])
def test_an_address_that_is_right_only_in_the_lanes_that_use_it(each_clang, text):
    source = Source(each_clang, text)
    outermost = [loop for loop in source.unit.module.functions["f"].flow.loops if not loop.parent]
    source.build_all(f=_in_vectors(max(outermost, key=lambda loop: loop.height).number)).assert_same_output()


def test_pointers_that_swap_between_iterations_may_alias(each_clang):
    source = Source(each_clang, SWAPPED)
    (outer,) = source.unit.module.functions["f"].flow.nests()
    source.assert_refused(_in_vectors(outer.number), {"f": "range is not known"})


def test_the_programs_own_function_is_not_taken_for_the_c_librarys(each_clang):
    Source(each_clang, OWN_ROOT).assert_refused(_in_vectors(0), {"f": "calls a function"})


@pytest.mark.parametrize("text", [LAST_VALUE, NOT_SET_YET, END_OF_ARRAY], ids=["ragged", "unset", "end"])
def test_values_that_only_look_the_same_in_every_iteration(each_clang, text):
    source = Source(each_clang, text)
    if text is END_OF_ARRAY or (text is NOT_SET_YET and each_clang.major == 22):
        source.assert_refused(_in_vectors(0), {"f": "the previous iteration's result"})
    else:
        source.build_all(f=_in_vectors(0)).assert_same_output()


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
    assert source.build(f=_in_vectors(0)).done == {"f": _in_vectors(0)}  # and not a time-out


def test_a_nest_of_many_loops(project):
    inner = "".join(f"for (int j = 0; j < v->n; j++) *o++ = v->data[j] * {k};" for k in range(2, 9))
    main = 'int main(void) { static int d[9] = {1, 2, 3}, o[999]; f(&(struct view){9, d}, o, 5); __builtin_printf("%d", o[65]); }'
    text = f"struct view {{ int n, *data; }}; __attribute__((noinline)) void f(struct view *v, int *o, int m) {{ while (m-- > 0) {{ {inner} }} }}"
    source = Source(project, text + main)
    (outer,) = source.unit.module.functions["f"].flow.nests()
    source.build_all(f={"jams": [{"loop": outer.number, "factor": 2}]}).assert_same_output()


@pytest.mark.parametrize(
    "body",
    ["v->out[i + k] = v->in[i & 15]", "out[i + k] = in[(*position)++ & 15]"],
    ids=["behind fields", "counter in memory"],
)
def test_a_subscript_that_wraps_in_a_loop_that_the_checks_let_llvm_vectorise(each_clang, body):
    source = Source(each_clang, WRAPPING, "-O3", f"-DBODY={body}")
    source.build_all(f={"jams": [{"loop": 0, "factor": 2}]}).assert_same_output()


def test_an_alignment_that_holds_only_in_the_lanes_that_use_it(each_clang):
    plan = {"jams": [{"loop": 0, "factor": 32, "vector": True}]}
    Source(each_clang, ALIGNED_AT_TIMES).build_all(f=plan).assert_same_output()


def test_padding_under_a_row_number_whose_high_bits_are_shifted_out(each_clang):
    Source(each_clang, SHIFTED_OUT).build_all(get={"pad": 8}).assert_same_output()


def test_a_maximum_with_zero_keeps_its_sign(each_clang):
    names = ["single", "reduced", "wide", "nonzero", "summed"]
    Source(each_clang, ZEROS).build_all(**dict.fromkeys(names, {"clone": "avx2"})).assert_same_output()


def test_a_sine_and_cosine_that_may_be_folded_together(each_clang):
    text = """void sincosf(float, float *, float *); float S[128], C[128];
    __attribute__((noinline)) void f(void) {
        for (int i = 0; i < 128; i++) { float s, c; sincosf(i * 0.37f, &s, &c); S[i] = s, C[i] = c; }
    }
    int main(void) { f(); for (int i = 0; i < 128; i++) __builtin_printf("%a %a ", S[i], C[i]); }"""
    source = Source(each_clang, text, "-fno-math-errno")
    source.build_all(f={"loops": [{"loop": 0, "width": 8, "unroll": 16}]}).assert_same_output()


def test_a_quotient_in_the_recurrence_of_a_loop_around_the_nest(each_clang):
    text = """float A[4000], O[4000];
    __attribute__((noinline)) void f(float *o, const float *a, int n, unsigned c, unsigned d) {
        for (unsigned k = 0; k < c; k++)
            for (int j = 0; j < n; j++)
                for (int i = 0; i < n; i++) o[(k * n + j) * n + i] = a[(int)((k % d) * n + j) * n + i + (int)(k / d)];
    }
    int main(int c, char **v) { for (int i = 0; i < 4000; i++) A[i] = i; f(O, A, 10 + c, 6 + c, 2 + c);
        for (int i = 0; i < 900; i += 7) __builtin_printf("%g ", O[i]); }"""
    Source(each_clang, text).build_all(f=_in_vectors(2)).assert_same_output()


def test_the_rows_of_a_tall_matrix_are_not_all_compared_with_each_other(project):
    text = """enum { ROWS = 2000000 }; float data[2 * ROWS], *rows[ROWS];
    __attribute__((noinline)) void f(float **a, int n, int m) {
        for (int j = 0; j < m; j++) for (int i = 1; i < n; i++) a[i][j] += a[i - 1][j] + 1;
    }
    int main(int c, char **v) { for (int i = 0; i < ROWS; i++) rows[i] = data + 2 * i; f(rows, ROWS - c, 1 + c); __builtin_printf("%g", data[999]); }"""
    Source(project, text).build_all(f={"jams": [{"loop": 0, "factor": 2}]}).assert_same_output()  # and no time-out


def test_a_tiling_keeps_the_order_of_stores_between_the_uses_of_a_carried_value(each_clang):
    text = """float a[40][40], c[40][40];
        __attribute__((noinline)) void f(float *c, float (*a)[40], long n, long m) {
            for (long i = 0; i < n; i++)
                for (long j = 0; j < m; j++)
                    for (int k = 0; k < 7; k++) c[i] = a[j][j] - ((float (*)[40])c)[k][i];
        }
        int main(int n, char **v) {
            for (int i = 0; i < 1600; i++) a[i / 40][i % 40] = i % 17, c[i / 40][i % 40] = i % 13;
            f(*c, a, 32 + n, 8 + n);
            for (int i = 0; i < 40; i++) __builtin_printf("%g ", c[0][i]);
        }"""
    Source(each_clang, text, "-O3").build_all(f={"tile": [64], "strip": 8}).assert_same_output()


def test_a_counter_that_each_branch_advances_for_itself(each_clang):
    text = """float a[40][40], b[40][40], c[40];
        __attribute__((noinline)) void f(unsigned n, unsigned m, float *restrict c) {
            for (unsigned i = 0; i < n; i++) for (unsigned j = i; j < m; j++) c[i] = a[i][i] - b[i][i + 1];
        }
        int main(int n, char **v) {
            for (int i = 0; i < 1600; i++) a[i / 40][i % 40] = i % 17, b[i / 40][i % 40] = i % 13;
            f(32 + n, 20 + n, c);
            for (int i = 0; i < 40; i++) __builtin_printf("%g ", c[i]);
        }"""
    source = Source(each_clang, text, "-O3").build(f={"jams": [{"loop": 0, "factor": 8, "vector": True}], "align": 64})
    source.assert_same_output()
    assert source.done == {"f": {"align": 64}} and source.reasons["f"].startswith("loop 0: jam 8 in vectors: ")
