"""Rows grow only where no program could notice."""

import pytest

from ccwrap.speed import padding
from tests.support.planned import Source, assert_debug_information_is_harmless

PLAN = {"pad": 8}
PROGRAM = """
#include <stdio.h>
#include <string.h>
#define F __attribute__((noinline))
static double a[1024][1024];
static short table[3][2][4] = {{{1, 2, 3, 4}, {5, 6, 7, 8}}, {{9, 8, 7, 6}, {5, 4, 3, 2}}, {{1, 3, 5, 7}, {2, 4, 6, 8}}};
F void fill(int seed) { for (int i = 0; i < 1024; i++) for (int j = 0; j < 1024; j++) a[i][j] = i * 3 + j + seed; }
F double columns(void) {
    double s = 0;
    for (int j = 0; j < 1024; j++) for (int i = 0; i < 1024; i++) s += a[i][j] / (j + 1);
    return s;
}
F double corner(int n) {
    double s = a[5][7];
    for (int j = 1; j < n; j++) for (int i = 1; i < n; i++) s += a[i - 1][j + 1] / (1 + a[i][j - 1]);
    return s;
}
F double flat(long k) { return ((double *)a)[k] + a[3][-k % 2000] + (k & 1 ? a[k % 9] : a[k % 5 + 20])[k % 11]; }
F void clear(int from, int count) { memset((double *)a + from, 0, count * sizeof(double)); }
F int look(int i, int j, int k) { return table[i][j][k]++; }
F float local(const float *x, int k) {
    float t[64][64] = {0}, s = 0;
    for (int i = 0; i < 63; i++) memcpy(t[i], x + i, sizeof t[i]);
    for (int j = 0; j < 64; j++) for (int i = 0; i < 64; i++) { if (i == k + j) break; s += t[i][j] / (i + 1); }
    return s;
}
int main(int argc, char **argv) {
    float x[128];
    for (int i = 0; i < 128; i++) x[i] = 1.0f / (i + argc);
    fill(argc);
    for (int i = 0; i < 9; i++) clear(1000 * i * argc, i * 300), printf("%a %a ", flat(i * 777), corner(i * 100));
    for (int i = 0; i < 48; i++) printf("%d ", look(i % 3, i / 3 % 2, i / 6 % 4));
    printf("%a %a\\n", columns(), local(x, 40 * argc));
}
"""


def _size(source, name):
    return next(
        int(line.split()[1], 16) for line in source.inspect("nm", "-S").splitlines() if line.endswith(f" {name}")
    )


@pytest.mark.parametrize("elements", [1, 8, 64])
def test_static_and_local_arrays_are_padded_in_every_function(each_clang, elements):
    source = Source(each_clang, PROGRAM).build_all(**dict.fromkeys(["columns", "look", "local"], {"pad": elements}))
    source.assert_same_output()
    assert (_size(source, "a"), _size(source, "table")) == (1024 * (1024 + elements) * 8, 6 * (4 + elements) * 2)
    code = source.code
    assert hex((64 + elements) * 4) in code["local"] and "cvtdq2pd" in code["fill"]
    assert hex((1024 + elements) * 8) in code["columns"] and not {"shrq", "sarq", "imulq"} & set(
        code["columns"].split()
    )


def test_the_larger_of_two_paddings_wins(project):
    source = Source(project, PROGRAM).build(columns=PLAN, fill={"pad": 16}, corner={"pad": 16})
    assert _size(source, "a") == 1024 * 1040 * 8
    assert set(source.done) == {"fill", "corner"} and "padded by 16" in source.reasons["columns"]


@pytest.mark.parametrize("nest", [{"tile": 32, "strip": 4}, {"jams": [{"loop": 1, "factor": 4, "vector": True}]}])
def test_padding_goes_with_a_nests_plan_and_a_clone(each_clang, nest):
    text = """static double a[128][128], b[128][128], c[128][128];
    #define EACH(i) for (int i = 0; i < 128; i++)
    __attribute__((noinline)) void product(void) { EACH(i) EACH(j) EACH(k) c[i][j] += a[i][k] * b[k][j]; }
    int main(int argc, char **argv) {
        EACH(i) EACH(j) a[i][j] = 1.0 / (i + j + argc), b[j][i] = i * argc - j;
        product();
        EACH(i) __builtin_printf("%a\\n", c[i][i * 5 % 128]);
    }"""
    Source(each_clang, text).build_all(product=PLAN | nest | {"clone": "avx2"}).assert_same_output()


@pytest.mark.parametrize(
    ("size", "value"), [(1024, "(i + j) * 0.1 - 7.3"), (1024, "(j & 1) * 0.1 - 7.3"), (40, "j * 0.1 - 7.3")]
)
def test_a_function_that_shares_the_array_rounds_the_same(each_clang, size, value):
    text = f"""#define EACH for (int i = 0; i < {size}; i++) for (int j = 0; j < {size}; j++)
    static double a[{size}][{size}];
    __attribute__((noinline)) void fill(void) {{ EACH a[i][j] = {value}; }}
    __attribute__((noinline)) double get(int i, int j) {{ return a[i][j]; }}
    int main(void) {{ fill(); for (int i = 0; i < 1600; i++) __builtin_printf("%a ", get(i / 40, i % 40)); }}"""
    Source(each_clang, text).build_all(get=PLAN).assert_same_output()


def test_a_layout_that_could_be_seen_stays(each_clang):
    cases = {
        "passed": ("use(A[n]);", "passed to a function"),
        "stored": ("kept = A[n];", "stored or returned"),
        "compared": ("n = kept == A[n];", "compared"),
        "converted": ("n = (long)A[n];", "converted"),
        "watched": ("n = *(volatile int *)A[n];", "volatile"),
        "shared": ("n = __atomic_fetch_add(A[n], 1, 0);", "atomic"),
        "copied": ("__builtin_memcpy(kept, A, sizeof A);", "crosses a row"),
        "partly": ("__builtin_memcpy(kept, A[2], n);", "may cross a row"),
        "walked": ("for (int k = 0; k < 4096; k++) n += ((int *)A)[k] * k;", "crosses a row"),
        "straddled": ("long w; __builtin_memcpy(&w, &A[n][63], 8); n = w >> 7;", "crosses a row"),
        "either": ("n = (n ? A[n] : kept)[n];", "may point elsewhere"),
    }
    text = "void use(int *); int *kept;\n"
    for name, (body, _) in cases.items():
        text += f"int {name}(int n) {{ static int A[64][64]; A[n][1]++; {body} return n; }}\n"
    text += """int G[8][8]; int exported(int n) { return G[n][1]; }
    static int S[8][8]; int mine(int n) { return S[n][1]; } __attribute__((optnone, noinline)) void theirs(int n) { S[n][1] = n; }
    int huge(int n) { int t[9000][2]; for (int i = 0; i < 9000; i++) t[i][n & 1] = kept[i]; return t[n][1]; }
    int deep(int n, int k) { int t[8][2] = {0}; t[n & 7][k & 1] = n; return n ? deep(n - 1, k + 1) % 7 + t[k & 7][n & 1] : 0; }
    """
    source = Source(each_clang, text)
    reasons = {name: reason for name, (_, reason) in cases.items()} | {"deep": "may be recursive"}
    source.assert_refused(PLAN, reasons | {"exported": "no static", "mine": "also used by theirs", "huge": "grow"})
    assert [padding.may_apply(source.unit.module.functions[name]) for name in ("exported", "mine")] == [False, True]


def test_debug_information_has_no_location_for_a_padded_array(each_clang):
    source = assert_debug_information_is_harmless(each_clang, PROGRAM, columns=PLAN, local=PLAN)
    assert "DW_AT_location" not in source.inspect("dwarfdump", "--name=a")
    assert "DW_OP_fbreg" not in source.inspect("dwarfdump", "--name=t")
    assert "DW_AT_location" in source.inspect("dwarfdump", "--name=table")
