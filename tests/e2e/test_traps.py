"""Ways in which a legal-looking plan changes a result or a diagnostic."""

import pytest

from tests.support.project import CCWRAP, KERNEL

SUM = """__attribute__((noinline)) float NAME(int n, const float *a) {
    float s = 0; PRAGMA for (int i = 0; i < n; i++) s += a[i]; return s;
}
"""
PRINT_SUMS = """
#include <stdio.h>
float ours(int, const float *), theirs(int, const float *);
int main(void) {
    static float a[9999];
    for (int i = 0; i < 9999; i++) a[i] = 1.0f / (float)(i % 97 + 1);
    printf("%a %a\\n", ours(9999, a), theirs(9999, a));
}
"""
UNROLL = "loops = [{ loop = 0, unroll = 32 }]"


@pytest.mark.parametrize("lto", [[], ["-flto"], ["-flto=thin"]])
@pytest.mark.parametrize(
    "pragma", ["", '_Pragma("clang loop vectorize_width(8)")', '_Pragma("omp simd reduction(+:s)")']
)
def test_our_width_keeps_a_sums_order_while_the_users_pragma_still_reorders(each_clang, pragma, lto):
    ours = SUM.replace("NAME", "ours").replace("PRAGMA", "")
    each_clang.write("a.c", ours + SUM.replace("NAME", "theirs").replace("PRAGMA", pragma))
    each_clang.write("main.c", PRINT_SUMS)
    each_clang.lock(ours="loops = [{ loop = 0, width = 8, interleave = 4 }]", theirs="", main="")
    each_clang.assert_same_results("a.c", "main.c", flags=["-O3", "-fopenmp-simd", *lto])
    first, second = each_clang.ok("./program").split()
    assert (first != second) == bool(pragma)


@pytest.mark.parametrize(
    ("flags", "reason"), [(["-frounding-math"], "strictfp"), (["-m32", "-march=i686"], "x87"), (["-mno-sse2"], "x87")]
)
def test_a_function_whose_arithmetic_no_plan_could_keep_is_refused(each_clang, flags, reason):
    each_clang.write("a.c", "void f(int n, double *a, double *c) { for (int i = 0; i < n; i++) c[i] += a[i]; }")
    each_clang.lock(f=UNROLL)
    assert reason in each_clang.explain("-O2", *flags, "a.c")["f"]["reasons"][0]
    assert each_clang.compile("-O2", *flags, "a.c") == each_clang.plain("-O2", *flags, "a.c")


def test_the_model_makes_no_plan_for_a_target_without_labels(project):
    (reason,) = project.explain("-O3", "--target=riscv64-linux-gnu", "kernel.c")["product"]["reasons"]
    assert "no measurements for riscv64" in reason and "ccwrap calibrate" in reason


def test_no_plan_adds_instructions_that_the_target_lacks(each_clang):
    each_clang.lock(product="jams = [{ loop = 1, factor = 32, vector = true }]")
    code = each_clang.code(each_clang.compile("-O3", "-ffunction-sections", "kernel.c"))["product"]
    assert "mulps" in code and "ymm" not in code and "fmadd" not in code


def test_a_hint_that_llvm_cannot_honour_is_silent_under_werror(each_clang):
    each_clang.write("a.c", "int g(int) __attribute__((noduplicate)); void f(int n) { while (g(n)) n++; }")
    each_clang.lock(f="loops = [{ loop = 0, unroll = 4, width = 8, interleave = 2 }]")
    each_clang.compile("-O3", "-Wall", "-Werror", "a.c")
    assert each_clang.stats()["planned_functions"] == 1


@pytest.mark.parametrize("plan", ["tile = [4, 4]\nstrip = 4", "jams = [{ loop = 0, factor = 4 }]"])
def test_a_dependence_that_forbids_plain_tiling_is_respected(each_clang, plan):
    nest = "for (long i = 1; i < n; i++) for (long j = 0; j < n - 1; j++) a[i][j] = a[i - 1][j + 1] * 3 + a[i][j];"
    each_clang.write("kernel.c", f"void f(long n, unsigned a[][40]) {{ {nest} }}\n" + KERNEL)
    each_clang.write(
        "main.c",
        """#include <stdio.h>
        void f(long, unsigned[][40]);
        int main(void) {
            static unsigned a[40][40];
            for (int i = 0; i < 1600; i++) a[i / 40][i % 40] = i * 7u;
            f(40, a);
            for (int i = 0; i < 40; i++) printf("%u\\n", a[39][i]);
        }""",
    )
    each_clang.lock(f=plan, main="")
    assert each_clang.output_of(CCWRAP, "kernel.c", "main.c") == each_clang.output_of(
        each_clang.clang, "kernel.c", "main.c"
    )
    assert each_clang.stats()["planned_functions"] >= 1


@pytest.mark.parametrize(
    ("subscript", "refused"), [("i & 3", True), ("(i + 1) % 4", True), ("(unsigned char)i", True), ("i", False)]
)
def test_a_wrapping_subscript_is_not_forced_into_vectors(each_clang, subscript, refused):
    loop = f"for (unsigned i = 0; i < n; i++) c[2 * i] = a[{subscript}];"
    each_clang.write("a.c", f"void f(unsigned n, float *a, float *c) {{ {loop} }}")
    each_clang.lock(f="loops = [{ loop = 0, width = 2, interleave = 4 }]")
    report = each_clang.explain("-O3", "a.c")["f"]
    assert (not report["plan"], "wraps around" in str(report["reasons"])) == (refused, refused)
