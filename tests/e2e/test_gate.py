"""In any floating-point mode but the default, a planned function leaves the call to clang's code."""

import re

import pytest

from tests.support.project import CCWRAP

KERNELS = """#include <math.h>
#include <stdarg.h>
#define R restrict
typedef struct { double v[9]; } Big;
void pick(float *R o, const float *f, int n) { for (int i = 0; i < n; i++) if (!isnan(f[i]) && f[i] > 2) o[i] = f[i + 999]; }
void rows(float *R o, const float *f, int n) {
    for (int i = 0; i < n; i++) {
        float s = 0;
        for (int j = 0; j < n; j++) s += isless(f[j * 5 + i], 3) ? f[j * 5 + 1] : 1;
        o[i] = s;
    }
}
void records(float *R o, const float *p, int n) {
    for (int i = 0; i < n; i += 6)
        for (int k = i; k < i + 6; k += 3)
            o[k] = p[i] + p[i + 3], o[k + 1] = p[k + 1] - p[i + 4], o[k + 2] = p[k + 2] - p[i + 5];
}
void update(float *R o, const float *f, int n) {
    for (int i = 0; i < n; i++) { float t = f[i]; for (int j = 0; j < n; j++) o[i * n + j] -= t * f[j]; }
}
void by_value(float *R o, Big a, int n, Big b) { for (int i = 0; i < n; i++) o[i] = o[i] * b.v[8] - a.v[i & 7] * .3; }
void listed(float *R o, int n, ...) {
    va_list more;
    va_start(more, n);
    float k = va_arg(more, double), *f = va_arg(more, float *);
    for (int i = 0; i < n; i++) o[i] -= k * f[i];
}
"""
MAIN = """#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdio.h>
typedef struct { double v[9]; } Big;
typedef void Kernel(float *, const float *, int);
Kernel pick, rows, records, update;
void by_value(float *, Big, int, Big), listed(float *, int, ...);
float o[4096], f[4096];
void show(void) { for (int i = 0; i < 4096; i++) if (o[i]) printf("%a ", o[i]), o[i] = 0; }
void fill(int step, float odd) { for (int i = 0; i < 4096; i++) f[i] = i % step ? 1.1f * (i % 7) : odd; }
int main(void) {
    for (int mode = 0; mode < 5; mode++) {
        fesetround((int[]){FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}[mode]);
        if (mode == 4) feenableexcept(FE_INVALID);
        fill(5, NAN), pick(o, f, 150), show(), rows(o, f, 64), show();
        fill(3, INFINITY), records(o, f, 240), show();
        fill(9, .3f), update(o, f, 37), show(), listed(o, 203, 1.7, f), show();
        for (int i = 0; i < 203; i++) o[i] = f[i];
        by_value(o, (Big){{1.1, 2.3, 3, 4, 5, 6, 7, 8.7}}, 203, (Big){{[8] = .7}}), show();
    }
}
"""


@pytest.mark.parametrize("clone", ["", 'clone = "avx2"', 'clone = "avx2-alone"'], ids=["narrow", "both", "wide"])
def test_traps_and_rounding_modes_give_clangs_results(each_clang, clone):
    each_clang.write("a.c", KERNELS)
    each_clang.write("main.c", MAIN)
    plans = dict.fromkeys(["pick", "by_value", "listed"], "loops = [{ loop = 0, unroll = 2 }]")
    plans |= {"rows": "jams = [{ loop = 0, factor = 8, vector = true }]", "update": "jams = [{ loop = 0, factor = 4 }]"}
    plans = {name: f"{plan}\n{clone}" for name, plan in plans.items()}
    each_clang.lock(main="", show="", fill="", records=clone if each_clang.major == 19 else "", **plans)
    flags = ["-O2", "-g", *["-fno-slp-vectorize"] * (each_clang.major > 19)]  # where clang's own `records` traps
    each_clang.assert_same_results("a.c", "main.c", flags=flags, planned=4 + (bool(clone) and each_clang.major == 19))
    each_clang.ok(f"llvm-dwarfdump-{each_clang.major}", "--verify", "a.c.o")
    assert ("update.plain" in each_clang.ok("nm", "a.c.o")) == ("alone" not in clone)


def test_only_a_copy_that_could_trap_reads_the_traps(project):
    project.write("a.c", KERNELS + "int sum(int *a, int n) { int s = 0; while (n--) s += a[n]; return s; }")
    project.lock(**dict.fromkeys(["pick", "update", "sum"], 'clone = "avx2"'))
    code = project.code(project.compile("-O2", "-ffunction-sections", "a.c"))
    reads = {name: (text.count("stmxcsr"), text.count("roundps")) for name, text in code.items()}
    assert [reads[f"{name}.avx2"] for name in ("pick", "update", "sum")] == [(1, 0), (0, 1), (0, 0)]


def test_a_function_that_sets_the_mode_is_left_to_clang(project):
    loop = "for (int i = 0; i < n; i++) o[i] -= k * o[i + 99];"
    project.write("a.c", f"""#include <fenv.h>
        __attribute__((noinline)) void up(void) {{ fesetround(FE_UPWARD); }}
        void itself(float *o, float k, int n) {{ fesetround(FE_UPWARD); {loop} }}
        void by_another(float *o, float k, int n) {{ up(); {loop} }}
        void integers(int *o, int k, int n) {{ up(); {loop} }}""")  # fmt: skip
    project.lock(**dict.fromkeys(["itself", "by_another", "integers"], 'clone = "avx2"'))
    found = project.explain("-O2", "a.c")
    assert all("sets the floating-point mode" in found[name]["reasons"][0] for name in ("itself", "by_another"))
    assert found["integers"]["plan"] == {"clone": "avx2"}


def test_padding_folds_no_constant_that_clang_rounds_at_run_time(each_clang):
    each_clang.write("a.c", """#include <fenv.h>
        __attribute__((noinline)) float f(int n, float *restrict a, float *restrict c) {
            float grid[36][64];
            for (int i = 0; i < 36; i++) for (int j = 0; j < 36; j++) grid[i][j] = a[i + j];
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) c[j * 40 + i] = ((i & 1 ? .1f : .3f) * .7f + .9f) * a[j * 40 + i];
            return grid[n][n];
        }""")  # fmt: skip
    each_clang.write("main.c", """#include <fenv.h>
        float f(int, float *, float *), a[1600], c[1600];
        int main(void) {
            for (int i = 0; i < 1600; i++) a[i] = 1;
            for (int up = 0; up < 2; up++)
                fesetround(up ? FE_UPWARD : FE_DOWNWARD), f(9, a, c), __builtin_printf("%a %a ", c[0], c[1]);
        }""")  # fmt: skip
    each_clang.lock(f="pad = 8", main="")
    each_clang.assert_same_results("a.c", "main.c")


def test_an_array_is_not_padded_where_a_minus_could_move(project):
    text = "static double a[64][64]; double f(int n) { for (int i = 1; i < n; i++) a[i][n] OP a[i - 1][n] * a[i][1]; return a[n][n]; }"
    project.write("a.c", text + "void g(int i, int j) { a[i][j] = i; }")
    project.lock(f="pad = 8")
    assert project.explain("-O2", "-DOP=+=", "a.c")["f"]["plan"] == {"pad": 8}
    assert "negates a product" in project.explain("-O2", "-DOP=-=", "a.c")["f"]["reasons"][0]


@pytest.mark.parametrize("plan", ["pad = 8", "pad = 8\ntile = 128\nstrip = 32\nnests = [0]"], ids=["alone", "tiled"])
def test_a_padded_function_compares_in_scalars_while_traps_are_on(each_clang, plan):
    each_clang.write("a.c", """void f(int n, int m, float *a, float *c, float quiet) {
            float grid[36][64];
            for (int i = 0; i < 36; i++) for (int j = 0; j < 36; j++) grid[i][j] = a[i + j];
            for (int i = 0; i < n; i++)
                for (int j = 0; j < m; j++) if ((a[i + j] == 0 ? quiet : a[i + j]) > grid[j][i]) c[j * 40 + i] = 3;
            a[1] = grid[n][m];
        }""")  # fmt: skip
    each_clang.lock(f=plan)
    code = each_clang.code(each_clang.compile("-O3", "-ffunction-sections", "a.c"))
    assert "stmxcsr" in code["f"] and "ucomiss" in code["f.plain"] and not re.search(r"cmp\w+ps", code["f.plain"])


@pytest.mark.parametrize(
    "plan",
    [
        "jams = [{ loop = 0, factor = 4 }]",
        "jams = [{ loop = 0, factor = 8, vector = true }]",
        "tile = 16",
        'clone = "avx2"',
    ],
)
def test_another_files_function_may_set_the_mode_midway(each_clang, plan):
    each_clang.write("a.c", """void enter(void);
        void update(float *restrict o, const float *restrict f, long n) {
            enter();
            for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) o[j * 64 + i] = o[j * 64 + i] - f[i] * f[j] - .3f * f[j * 64 + i];
        }
        void pick(float *restrict o, const float *restrict f, long n) {
            enter();
            for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) if (__builtin_isless(f[j * 64 + i], 3)) o[j * 64 + i] = f[j];
        }""")  # fmt: skip
    each_clang.write("main.c", """#define _GNU_SOURCE
        #include <fenv.h>
        void update(float *, const float *, long), pick(float *, const float *, long);
        float o[4096], f[4096];
        void enter(void) { fesetround(FE_UPWARD), feenableexcept(FE_INVALID); }
        int main(void) {
            for (int i = 0; i < 4096; i++) f[i] = 1.1f * (i % 7);
            update(o, f, 60), fesetenv(FE_DFL_ENV);
            for (int i = 0; i < 4096; i += 5) f[i] = __builtin_nanf("");
            pick(o, f, 60);
            for (int i = 0; i < 4096; i++) __builtin_printf("%a ", o[i]);
        }""")  # fmt: skip
    each_clang.lock(update=plan, pick=plan.replace("tile = 16", 'clone = "avx2"'), main="")
    each_clang.assert_same_results("a.c", "main.c", flags=("-O2",), planned=2)


def test_a_file_that_reads_the_exception_flags_keeps_clangs_floating_point(project):
    project.write("a.c", "#include <fenv.h>\nint raised(void) { return fetestexcept(FE_INVALID); }\n" + KERNELS)
    project.lock(pick='clone = "avx2"')
    assert "reads the floating-point exception flags" in project.explain("-O2", "a.c")["pick"]["reasons"][0]


def test_no_lane_passes_through_an_addition_of_zero(each_clang):
    sums = "".join(f"c[{n}] += c[4 * i + {n}] * k;" for n in range(4))
    each_clang.write(
        "a.c", f"void down(void); void f(double *c, double *b, long i) {{ down(); double k = *b; {sums} c[-1] = k; }}"
    )
    each_clang.write("main.c", """#include <fenv.h>
        void f(double *, double *, long);
        void down(void) { fesetround(FE_DOWNWARD); }
        double c[20], zero;
        int main(void) { f(c + 1, &zero, 2), __builtin_printf("%a", c[0]); }""")  # fmt: skip
    each_clang.lock(f='clone = "avx2"', main="")
    each_clang.assert_same_results("a.c", "main.c", flags=("-O2",))


def test_a_minus_stays_in_the_vectors_that_clang_makes_before_a_full_lto_link(project):
    project.write("a.c", """void enter(void);
        __attribute__((noinline)) void f(float *o, const float *a, int n) {
            enter();
            for (int i = 0; i < n; i++) o[i] = a[i] - .3f * o[i];
        }""")  # fmt: skip
    project.write("main.c", """#include <fenv.h>
        void f(float *, const float *, int);
        float o[999], a[999];
        void enter(void) { fesetround(FE_DOWNWARD); }
        int main(void) {
            for (int i = 0; i < 999; i++) o[i] = 1.1f * i, a[i] = i;
            f(o, a, 999);
            for (int i = 0; i < 999; i++) __builtin_printf("%a ", o[i]);
        }""")  # fmt: skip
    project.lock(f='clone = "avx2"\njams = [{ loop = 1, factor = 2 }]')
    project.ok(project.clang, "-O2", "-c", "main.c")
    for compiler, program in (project.clang, "plain"), (CCWRAP, "ours"):
        project.ok(compiler, "-O2", "-flto", "-fuse-ld=lld", "a.c", "main.o", "-lm", "-o", program)
    assert b"f.avx2" in project.read("ours") and project.ok("./ours") == project.ok("./plain")
