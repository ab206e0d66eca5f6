"""A program that turns on floating-point traps, reads their flags or changes the rounding mode works as under clang."""

import pytest

from tests.support.planned import Source

KERNELS = """#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#define F __attribute__((noinline))
#define R restrict
F void pull(int n, const float *R x, float *R f) {
    for (int i = 0; i < n; i++) {
        float s = 0;
        for (int j = 0; j < n; j++) { float d = x[j] - x[i]; if (d != 0) s += x[j + 1] / d; }
        f[i] = s;
    }
}
F void stored(int n, const float *R x, float *R f) { for (int i = 0; i < n; i++) if (x[i] != 0) f[i] = f[i] / x[i]; }
F void scaled(int n, const float *R x, float *R f) { for (int i = 0; i < n; i++) if (x[i] < 9) f[i] *= x[i] * 3e36f; }
F void late(int n, const float *R x, float *R f) {
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
    for (int i = 0; i < n; i++) if (x[i] != 0) f[i] = f[i] / x[i];
    fedisableexcept(FE_ALL_EXCEPT);
}
float x[201], f[200];
void fill(void) { for (int i = 0; i < 200; i++) x[i] = i, f[i] = 1; feclearexcept(FE_ALL_EXCEPT); }
"""
TRAPS = """int main(int argc, char **argv) {
    void (*all[])(int, const float *, float *) = {pull, stored, scaled, late};
    for (int i = 0; i < 8; i++) {
        fill();
        if (i >= 4 && i != 7) feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
        all[i % 4](199 + argc, x, f);
        fedisableexcept(FE_ALL_EXCEPT);
        printf("%a %a\\n", f[0], f[7]);
    }
}"""
JAM = {"jams": [{"loop": 0, "factor": 8, "vector": True}]}
CLONE = {"clone": "avx2"}


def test_vector_code_runs_only_while_traps_are_off(each_clang):
    source = Source(each_clang, KERNELS + TRAPS, "-fstack-protector-strong")
    needed = source.build().inspect("nm", "-u")
    source.build_all(pull=JAM | CLONE, stored=CLONE, scaled=CLONE, late=CLONE).assert_same_output()
    assert all("vdivps" in source.code[f"{name}.avx2"] for name in ("pull", "stored", "late"))
    assert source.inspect("nm", "-u") == needed


@pytest.mark.parametrize("clone", [{}, CLONE])
def test_lanes_that_a_jam_masks_off_raise_no_flag(each_clang, clone):
    main = """int main(int argc, char **argv) {
        fill(), pull(199 + argc, x, f), scaled(199 + argc, x, f);
        printf("%d", fetestexcept(FE_DIVBYZERO | FE_INVALID));
        fill(), scaled(199 + argc, x, f);
        printf("%d", fetestexcept(FE_OVERFLOW));
    }"""
    source = Source(each_clang, KERNELS.replace("f[i] = 1", "f[i] = 1e-3f") + main)
    source.build_all(pull=JAM | clone, scaled=JAM | clone)
    assert source.output() == "00" and "divps" in source.code["pull.avx2" if clone else "pull"]


def test_results_stay_where_only_some_groups_of_lanes_want_a_division(each_clang):
    text = """__attribute__((noinline)) void f(int n, const double *restrict x, double *restrict y) {
        for (int i = 0; i < n; i++) {
            double s = 1;
            for (int j = 0; j < n; j++)
                if (x[j] < y[i]) { double q = x[j + 1] / (y[i] - x[j]); if (q > s) s = q / x[j + 2] + j; else s -= x[j + 3]; }
            y[i] = s;
        }
    }
    double x[70], y[64];
    int main(int argc, char **argv) {
        for (int i = 0; i < 64; i++) x[i] = i * 37 % 64 + 1, y[i] = i * i % 23 + i / 2;
        f(60 + argc, x, y);
        for (int i = 0; i < 64; i++) __builtin_printf("%a ", y[i]);
    }"""
    source = Source(each_clang, text).build_all(f=JAM | CLONE)
    assert len(set(source.assert_same_output().split())) > 20 and "vdivpd" in source.code["f.avx2"]


def test_a_guard_is_not_made_into_a_select(project):
    """Clang 22 makes one of this by itself."""
    text = """#define _GNU_SOURCE
    #include <fenv.h>
    __attribute__((noinline)) void f(int n, float *a, float *b) {
        for (int i = 0; i < n; i++) { float s = 0; if (b[i] != 0) s += b[i] / b[i]; a[i + 1] = s + a[i] * b[i]; }
    }
    float a[9], b[9] = {1};
    int main(int argc, char **argv) { feenableexcept(FE_INVALID); f(7 + argc, a, b); __builtin_printf("%a", a[1]); }"""
    Source(project, text).build_all(f=CLONE | {"conditions": "select"}).assert_same_output()


def test_a_loop_that_stays_scalar_or_has_no_condition_does_not_read_the_mode(each_clang):
    text = """void always(int n, const float *restrict x, float *f) { for (int i = 0; i < n; i++) f[i] /= x[i]; }
    void carried(int n, float *x) { for (int i = 1; i < n; i++) if (x[i] != 0) x[i] = x[i - 1] / x[i]; }"""
    code = Source(each_clang, text).build_all(always=CLONE, carried=CLONE).code
    assert "mxcsr" not in code["always.avx2"] + code["carried.avx2"]


def test_lanes_past_the_end_of_a_short_loop_do_not_trap(each_clang):
    text = """#define _GNU_SOURCE
    #include <fenv.h>
    __attribute__((noinline)) void f(int n, double k, double *restrict x, double *restrict y) {
        for (long i = 0; i < (n & 15); i++) y[i] = (y[i] + k * x[i]) * x[i];
    }
    double x[16] = {1, 2, 3, 4, 5}, y[16];
    int main(int argc, char **argv) {
        feenableexcept(FE_INVALID);
        f(4 + argc, __builtin_inf(), x, y);
        __builtin_printf("%a", y[4]);
    }"""
    source = Source(each_clang, text).build_all(f=CLONE | {"loops": [{"loop": 0, "width": 4}]})
    assert source.assert_same_output() == "inf"


@pytest.mark.parametrize("work", ["__builtin_sqrtf(x)", "9 / (x + 1)"])
def test_guarded_work_that_unrolling_makes_invariant_stays_behind_its_guard(each_clang, work):
    text = """#define _GNU_SOURCE
    #include <fenv.h>
    int seen[99];
    __attribute__((noinline)) float f(int n, const float *a) {
        float sum = 0;
        for (int j = 0; j < n; j++) { float x = a[(j + n) & 7]; if (x >= 0) sum += WORK, seen[j] = j; sum += j * a[8 + j]; }
        return sum;
    }
    float a[99] = {1, -1, 4, -1, 9, -1, 16, -1};
    int main(int argc, char **argv) { feenableexcept(FE_INVALID | FE_DIVBYZERO); __builtin_printf("%a", f(70 + argc, a)); }"""
    Source(each_clang, text.replace("WORK", work), "-O3").build_all(
        f=CLONE | {"loops": [{"loop": 0, "unroll": 8}]}
    ).assert_same_output()


def test_work_that_only_the_code_generator_puts_behind_its_guard_is_guarded(project):
    """Clang 19 moves the division out of the innermost loop and its condition, and at the very end back again."""
    text = """#define _GNU_SOURCE
    #include <fenv.h>
    __attribute__((noinline)) void f(int n, const float *restrict a, float (*restrict c)[40]) {
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) if (a[j] != 0) c[k][j] = a[j] / a[j];
    }
    float a[40] = {1, 0, 2}, c[40][40];
    int main(int argc, char **argv) { feenableexcept(FE_INVALID); f(35 + argc, a, c); __builtin_printf("%a", c[2][2]); }"""
    assert Source(project, text, "-O3").build_all(f=JAM | CLONE).assert_same_output() == "0x1p+0"


def test_a_guard_stays_in_the_loop_that_a_jam_falls_back_on(each_clang):
    text = """#define _GNU_SOURCE
    #include <fenv.h>
    __attribute__((noinline)) void f(int n, float *a, float *c) {
        for (int i = 0; i < n; i++) {
            float sum = 0;
            if ((long)i + 2 < n) c[i + 1] = a[i];
            if (a[i] != 0) sum += c[i + 1] / a[i];
            c[i] = sum;
        }
    }
    float a[99] = {1, 0, 2}, c[99];
    int main(int argc, char **argv) { feenableexcept(FE_INVALID); f(30 + argc, a, c); __builtin_printf("%a", c[2]); }"""
    Source(each_clang, text, "-O3").build_all(f=CLONE | {"jams": [{"loop": 0, "factor": 2}]}).assert_same_output()


def test_zero_keeps_its_sign_when_rounding_down(each_clang):
    text = """#include <fenv.h>
    __attribute__((noinline)) void sums(int n, const unsigned *restrict u, double *restrict d) {
        for (int i = 0; i < n; i++) { unsigned s = 0; for (int j = 0; j < n; j++) s = s * 3 + u[i + j]; d[i] = s; }
    }
    unsigned u[128]; double d[64];
    int main(int argc, char **argv) { fesetround(FE_DOWNWARD); sums(63 + argc, u, d); __builtin_printf("%a", d[1]); }"""
    assert Source(each_clang, text).build_all(sums=JAM | CLONE).assert_same_output() == "0x0p+0"


def test_a_conversion_that_clang_vectorises_gives_its_values_in_any_rounding_mode(each_clang):
    text = """#include <fenv.h>
    __attribute__((noinline)) void each(int n, const unsigned *u, double *d) { for (int i = 0; i < n; i++) d[i] = u[i]; }
    unsigned u[64]; double d[64];
    int main(int argc, char **argv) { fesetround(FE_DOWNWARD); each(63 + argc, u, d); __builtin_printf("%a", d[1]); }"""
    Source(each_clang, text).build_all(each=CLONE).assert_same_output()


ON_CONSTANTS = """#include <fenv.h>
#define F __attribute__((noinline))
F void chosen(int n, float *x, float *y) {
    for (int i = 0; i < n; i++) x[i] = ((i & 1 ? .1f : .3f) * .7f + .9f) * y[i];
    for (int i = 0; i < n; i++) y[i] += x[i];
}
F void ramp(int n, float *restrict x, float *restrict y) {
    for (int i = 0; i < 40; i++) x[i] += i * .1f;
    for (int i = 0; i < n; i++) y[i] *= x[i];
}
F void longer(int n, float *restrict x, float *restrict y) { for (int i = 0; i < 120; i++) x[i] += (i + 1) / 7.f; }
float x[200], y[200];
int main(int argc, char **argv) {
    for (int mode = 0; mode < 3; mode++) {
        for (int i = 0; i < 200; i++) x[i] = 0, y[i] = 1;
        fesetround(mode ? FE_UPWARD : FE_DOWNWARD);
        (mode == 2 ? chosen : mode ? ramp : longer)(196 + argc, x, y);
        fesetround(FE_TONEAREST);
        for (int i = 0; i < 200; i++) __builtin_printf("%a %a\\n", x[i], y[i]);
    }
}"""


@pytest.mark.parametrize("plan", [CLONE, JAM | CLONE, {"loops": [{"loop": 0, "unroll": 8, "width": 16}]}])
def test_arithmetic_on_constants_is_rounded_as_in_clangs_code(each_clang, plan):
    source = Source(each_clang, ON_CONSTANTS)
    source.build(**dict.fromkeys(["chosen", "ramp", "longer"], plan | {"align": 64})).assert_same_output()
    assert any(done.keys() == {*plan, "align"} for done in source.done.values())


def test_lanes_of_a_division_that_hold_nothing_do_not_trap(each_clang):
    text = """#define _GNU_SOURCE
    #include <fenv.h>
    __attribute__((noinline)) void f(int n, const float *restrict x, float *restrict y) {
        for (int i = 0; i < n; i++) { float s = 1; for (int j = 0; j < n; j++) s = s / x[i + j] + 1; y[i] = s; }
    }
    float x[40], y[20];
    int main(int argc, char **argv) {
        for (int i = 0; i < 40; i++) x[i] = i + 1;
        feenableexcept(FE_INVALID | FE_DIVBYZERO), f(10 + argc, x, y), __builtin_printf("%a", y[9]);
    }"""
    source = Source(each_clang, text).build_all(f=JAM)
    assert source.assert_same_output() and "divps" in source.code["f"]
