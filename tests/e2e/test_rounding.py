"""What clang folds is observed, each multiply-add's rounding is fixed, and only a loop that folds is kept."""

import re

import pytest

from tests.support.planned import Source

UNROLL = {"loops": [{"loop": 0, "unroll": 32}]}
CLONE = {"clone": "avx2"}
HAS_FMA = " fma " in open("/proc/cpuinfo").read()
TARGETS = [[], pytest.param(["-mfma"], marks=pytest.mark.skipif(not HAS_FMA, reason="it runs FMA code"))]
MAIN = """
double A[1024], C[1024];
int main(int argc, char **argv) {
    for (int i = 0; i < 1024; i++) A[i] = i % 3 ? 1.0 / (i + argc) : i;
    f(199 + argc, A, C);
    for (int i = 0; i < 1024; i++) __builtin_printf("%a\\n", C[i]);
}
"""
# Under a plan each of these could come to be folded, and under clang none is.
COULD_FOLD = [
    "for (int i = 0; i < 1000; i++) c[i] = i * 0.1 - 7.3;",
    "for (int i = 0; i < n; i++) c[i] = i * 0.1 - 7.3;",
    "double x = 0.7; for (int i = 0; i < n; i++) c[i] = x = x * 0.9 + 0.3;",
    "static const double t[] = {.1, .7, .3, .9}; for (int i = 0; i < n; i++) c[i] = t[i & 3] * .3 + .1;",
    "c[0] = 0.3; for (int i = 1; i < n; i++) c[i] = c[i / 2] * 0.7 + 0.1;",
    "for (int i = 0; i < n; i++) c[i] = i * 0.1 + a[i];",
    "for (int i = 0; i < n; i++) c[i] = __builtin_sinf(i * 0.1f);",
    "for (int i = 0; i < n; i++) c[i] = __builtin_pow(a[i], (i & 3) - 1);",
    "for (long i = 4L * n; i < 999; i++) c[i] = ((i & 3) + 5) * .37 - 1.9;",
    "for (int i = 0; i < n; i++) if (a[i] == i) c[i] = a[i] * .37 - 1.9;",
]
FOLDING = "for (int i = 0; i < 64; i++) table[i] = i * 0.1f - 7.3f;"
BOTH = f"""
float table[64];
__attribute__((noinline)) void f(int n, double *a, double *c) {{
    FIRST
    for (int j = 0; j < n; j++) {{ double s = 0; for (int k = 0; k < n; k++) s += a[j + k] * table[k & 63]; c[j] = s; }}
    for (int i = 0; i < n; i++) c[300 + i] = table[i & 63];
}}
{MAIN}"""


def _program(body):
    return f"__attribute__((noinline)) void f(int n, double *a, double *c) {{ {body} }}{MAIN}"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("errno", ["-fmath-errno", "-fno-math-errno"])
def test_a_loop_that_clang_does_not_fold_is_planned_and_keeps_its_rounding(each_clang, target, errno):
    names = [f"f{number}" for number in range(len(COULD_FOLD))]
    functions = (
        f"__attribute__((noinline)) void {n}(int n, double *a, double *c) {{ {b} }}"
        for n, b in zip(names, COULD_FOLD, strict=True)
    )
    calls = "".join(f'{name}(n, a, c); for (int i = 0; i < 1024; i++) __builtin_printf("%a ", c[i]);' for name in names)
    source = Source(each_clang, "".join(functions) + _program(calls), errno, *target)
    source.build(**dict.fromkeys(names, UNROLL | CLONE))
    unrolled = [name for name in names if "loops" in source.done[name]]
    assert all(re.search("folding|clang rounds", source.reasons[name]) for name in names if name not in unrolled)
    assert len(unrolled) >= len(names) - 3 and all(source.done[name]["clone"] for name in names)
    source.assert_same_output()


@pytest.mark.parametrize("target", TARGETS)
def test_unrolling_a_loop_away_folds_as_the_processor_rounds(each_clang, target):
    source = Source(
        each_clang,
        _program(
            "for (int i = 0; i < 32; i++) c[i] = (i + 1) * 0.1 - a[0] / (a[0] + 7) * 0 + 1 / (i * 0.37 - 7.3) / (i + 2) / (i + 3) / a[1];"
        ),
        *target,
    )
    source.build(f=UNROLL | CLONE).assert_same_output()
    assert source.done["f"]["clone"]


@pytest.mark.parametrize(
    "first", [FOLDING, FOLDING.replace("i * 0.1f - 7.3f", "__builtin_sinf(i * 0.37f)")], ids=["multiply-add", "sine"]
)
def test_only_the_loop_that_folds_is_refused(each_clang, first):
    source = Source(each_clang, BOTH.replace("FIRST", first), "-O3", "-fno-math-errno")
    flow = source.unit.module.functions["f"].flow
    (nest,) = (loop.number for loop in flow.loops if loop.children)
    (filling,) = (loop.number for loop in flow.loops if "store float" in flow.blocks[loop.header])
    jams = [{"loop": nest, "factor": 8, "vector": True}]
    source.build(f={"loops": [{"loop": filling, "unroll": 2}], "jams": jams, "clone": "avx2-alone"})
    assert source.done["f"] == {"jams": jams, "clone": "avx2-alone"}
    assert source.reasons["f"].startswith(f"loop {filling}: unroll 2: clang's own result for it comes from folding")
    assert "ymm" in source.code["f.avx2"]
    source.assert_same_output()


def test_folding_really_changes_those_results(each_clang):
    """Or the test above would prove nothing."""
    folded = Source(each_clang, BOTH.replace("FIRST", FOLDING), "-O3").output(plain=True)
    assert folded != Source(each_clang, BOTH.replace("FIRST", FOLDING), "-O3", "-ffp-contract=off").output(plain=True)


def test_a_function_that_builds_its_inputs_and_multiplies_them_is_jammed(each_clang):
    text = """#include <stdio.h>
    #include <stdlib.h>
    int main(void) {
        float (*a)[200] = malloc(200 * sizeof *a), (*b)[200] = malloc(200 * sizeof *b), (*c)[200] = malloc(200 * sizeof *c);
        for (int i = 0; i < 200; i++) for (int j = 0; j < 200; j++) a[i][j] = (i + j) % 7 / 3.f, b[i][j] = (i - j) % 5 / 9.f;
        for (int i = 0; i < 200; i++) for (int j = 0; j < 200; j++) {
            float sum = 0;
            for (int k = 0; k < 200; k++) sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
        fwrite(c, sizeof *c, 200, stdout);
    }"""
    each_clang.write("a.c", text)
    assert "jams" in each_clang.explain("-O3", "a.c")["main"]["plan"]
    each_clang.assert_same_results("a.c")


@pytest.mark.skipif(not HAS_FMA, reason="it runs FMA code")
def test_a_jam_keeps_products_fused_on_a_target_that_fuses(each_clang):
    source = Source(
        each_clang, BOTH.replace("FIRST", "for (int i = 0; i < n / 2; i++) table[i] = a[i];"), "-march=x86-64-v3"
    )
    (nest,) = (loop.number for loop in source.unit.module.functions["f"].flow.loops if loop.children)
    source.build_all(f={"jams": [{"loop": nest, "factor": 8, "vector": True}]}).assert_same_output()
    assert "vfmadd231pd" in source.code["f"]


def test_a_dot_product_that_aarch64_vectorises_unfused_is_kept(each_clang):
    text = """float f(int n, float *a, float *restrict c) { float s = 0;
        for (int i = 0; i < n; i++) s += a[i] * a[i];
        for (int i = 0; i < n; i++) c[i] = a[i] * s + 1;
        return s; }"""
    source = Source(each_clang, text, "--target=aarch64-linux-gnu")
    source.build(f={"loops": [{"loop": 0, "unroll": 2}, {"loop": 1, "unroll": 2}]})
    is_split = "fadd" in each_clang.code(source.plain)["f"]
    assert [hint["loop"] for hint in source.done["f"]["loops"]] == [0, 1][is_split:]
    assert ("fadd" in source.code["f"]) == is_split and "fmla" in source.code["f"]


def test_a_target_whose_fusing_is_not_known_keeps_that_loop_alone(project):
    text = """void f(int n, double *a, double *restrict c) {
        for (int i = 0; i < n; i++) c[i] = a[i] * a[i] + 1;
        for (int i = 0; i < n; i++) c[i] /= a[i]; }"""
    source = Source(project, text, "--target=powerpc64le-linux-gnu")
    source.build(f={"loops": [{"loop": 0, "unroll": 2}, {"loop": 1, "unroll": 2}]})
    assert source.done["f"] == {"loops": [{"loop": 1, "unroll": 2}]} and "fused or not" in source.reasons["f"]


@pytest.mark.parametrize(
    "other",
    [
        '_Pragma("clang loop vectorize(enable)") for (int i = 0; i < n; i++) t += a[i];',
        '_Pragma("omp simd reduction(+:t)") for (int i = 0; i < n; i++) t += a[i];',
        '_Pragma("nounroll") for (int i = 0; i < n; i++) t += a[i];',
        "for (int i = 0; i < n; i++) t = __builtin_fmax(a[i] - 0.5, -t);",
        'for (int i = 0; i < n; i++) if (__builtin_printf("%d", i) > 2) break;',
        "for (int i = 0; i < n; i += 2) t += _mm_cvtsd_f64(_mm_max_pd(_mm_loadu_pd(a + i), _mm_set1_pd(t)));",
        "long double l = 0; for (int i = 0; i < n; i++) l += a[i]; t = l;",
    ],
    ids=["pragma", "omp simd", "nounroll", "fmax", "call", "intrinsic", "long double"],
)
def test_another_loops_obstacle_costs_the_nest_nothing(each_clang, other):
    nest = "for (int j = 0; j < n; j++) { double s = 0; for (int k = 0; k < n; k++) s += a[j + k] * a[k]; c[j] = s; }"
    each_clang.write("a.c", "#include <emmintrin.h>\n" + _program(f"double t = 0; {other} c[999] = t; {nest}"))
    flags = ["-O3", "-fopenmp-simd"]
    assert "jams" in each_clang.explain(*flags, "a.c")["f"]["plan"]
    each_clang.lock(main="")
    each_clang.assert_same_results("a.c", flags=flags)


def test_a_part_that_does_not_fit_costs_the_other_loops_nothing(project):
    source = Source(project, BOTH.replace("FIRST", ""))
    source.build(
        f={
            "jams": [{"loop": 0, "factor": 4}],
            "loops": [{"loop": 0, "unroll": 2}, {"loop": 2, "unroll": 2}, {"loop": 9, "unroll": 2}],
        }
    )
    assert source.done["f"] == {
        "jams": [{"loop": 0, "factor": 4, "vector": False}],
        "loops": [{"loop": 2, "unroll": 2}],
    }
    assert "no loop 9" in source.reasons["f"] and "loop 0 is not an innermost" in source.reasons["f"]
    source.assert_same_output()


def test_rounding_to_whole_numbers_does_not_follow_the_rounding_mode(each_clang):
    text = """#include <fenv.h>
    #include <math.h>
    __attribute__((noinline)) void f(float *o, const float *x, int n) { for (int i = 0; i < n; i++) o[i] = roundf(x[i]); }
    float x[80] = {0.49999997f, -0.49999997f, -0.0f, -0.2f, 8388607.5f, 8388609, INFINITY, -INFINITY, 1e30f}, o[80];
    int main(int argc, char **argv) {
        for (int i = 9; i < 80; i++) x[i] = (i - 40) * 0.5f;
        for (int mode = 0; mode < 4; mode++) {
            fesetround((int[]){FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}[mode]);
            f(o, x, 78 + argc);
            for (int i = 0; i < 80; i++) __builtin_printf("%a ", o[i]);
        }
    }"""
    source = Source(each_clang, text).build_all(f=CLONE)
    source.assert_same_output()
    assert "vroundps" in source.code["f.avx2"]


@pytest.mark.parametrize("flags", [["-ffast-math"], ["-ffinite-math-only", "-fno-signed-zeros"]])
def test_under_fast_math_one_binary_gives_one_result_on_every_processor(each_clang, flags):
    body = """float s = 0, m = 0; float *x = (float *)c + 1024;
        for (int i = 0; i < n; i++) x[i] = a[i] / 3 + 1 / __builtin_sqrtf(a[i] + 1);
        for (int i = 0; i < n; i++) s += x[i] * x[i], m = __builtin_fmaxf(m, x[i]);
        c[0] = s, c[1] = m;"""
    source = Source(each_clang, _program(body), *flags).build_all(f=CLONE)
    assert "ymm" in source.code["f.avx2"] and "ymm" not in source.code["f.base"]
    outputs = {
        source.output(),
        *(each_clang.ok("qemu-x86_64", "-cpu", cpu, "./program") for cpu in ("Nehalem", "Haswell")),
    }
    assert len(outputs) == 1


def test_under_fast_math_a_plan_adds_no_estimate_that_depends_on_the_processor(each_clang):
    text = """void f(int n, float *restrict o, const float *a) {
        for (int i = 0; i < n; i++) { float s = 1; for (int j = 0; j < n; j++) s = a[j] / (s + a[i]); o[i] = s; }
    }"""
    code = (
        Source(each_clang, text, "-ffast-math").build_all(f={"jams": [{"loop": 0, "factor": 8, "vector": True}]}).code
    )
    assert "divps" in code["f"] and "rcp" not in code["f"]
