"""Plans reach the functions that they name, and no others."""

import pytest

from tests.support.project import CCWRAP, KERNEL, PRODUCT

UPDATE = """
void NAME(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}
"""
SCALE = "void scale(int n, int *restrict a, int *restrict b) { PRAGMA for (int i = 0; i < n; i++) a[i] += b[i]; }\n"
SECTIONS = ("-O3", "-ffunction-sections")


@pytest.mark.parametrize("level", ["-O2", "-O3"])
def test_the_model_plans_a_product_and_results_stay(each_clang, level):
    each_clang.assert_same_results("kernel.c", "main.c", flags=[level])
    assert each_clang.compile(level, "kernel.c") != each_clang.plain(level, "kernel.c")


def test_the_model_abstains_on_a_serial_loop(each_clang):
    each_clang.write("a.c", "unsigned f(int n, char *s) { unsigned h = 7; while (n--) h = h * h + *s++; return h; }")
    assert each_clang.compile("-O3", "a.c") == each_clang.plain("-O3", "a.c")
    assert each_clang.stats()["abstained_functions"] == 1
    assert each_clang.explain("-O3", "a.c")["f"]["reasons"][0].startswith("the model predicts no safe gain")


def test_two_tile_sizes_in_one_file_and_a_third_function_left_alone(each_clang):
    each_clang.write("a.c", "".join(UPDATE.replace("NAME", name) for name in "fgh"))
    each_clang.lock(f="tile = 24\nstrip = 8", g="tile = 56\nstrip = 8", h="")
    ours = each_clang.code(each_clang.compile(*SECTIONS, "a.c"))
    assert each_clang.stats()["planned_functions"] == 2
    assert ours["h"] == each_clang.code(each_clang.plain(*SECTIONS, "a.c"))["h"]
    assert ours["f"] != ours["g"]
    each_clang.lock(f="tile = 56\nstrip = 8", g="tile = 56\nstrip = 8", h="")
    again = each_clang.code(each_clang.compile(*SECTIONS, "a.c"))
    assert again["g"] == ours["g"] and again["f"] != ours["f"]


@pytest.mark.parametrize("plan", ["tile = [8, 16, 4]\nstrip = 4", "tile = 32", "jams = [{ loop = 1, factor = 8 }]"])
def test_results_stay_under_a_locked_plan(each_clang, plan):
    each_clang.lock(product=plan, main="")
    each_clang.assert_same_results("kernel.c", "main.c")


@pytest.mark.parametrize(
    ("hint", "additions"),
    [
        ("width = 4, interleave = 1, unroll = 1", 1),
        ("width = 16, interleave = 1, unroll = 1", 4),
        ("width = 4, interleave = 4, unroll = 1", 4),
        ("width = 1, interleave = 1, unroll = 1", 0),
    ],
)
def test_width_and_interleave_are_carried_out(project, hint, additions):
    project.write("a.c", SCALE.replace("PRAGMA", ""))
    project.lock(scale=f"loops = [{{ loop = 0, {hint} }}]")
    assert project.code(project.compile(*SECTIONS, "a.c"))["scale"].count("paddd") == additions


def test_each_loop_gets_its_own_unroll_factor(each_clang):
    each_clang.write("a.c", "void a(), b(); void f(int n) { for (int i = 0; i < n; i++) a(); while (n--) b(); }")
    each_clang.lock(f="loops = [{ loop = 0, unroll = 8 }]")
    calls = each_clang.code(each_clang.compile(*SECTIONS, "a.c"))["f"].count("callq")
    each_clang.lock(f="loops = [{ loop = 0, unroll = 8 }, { loop = 1, unroll = 4 }]")
    assert each_clang.code(each_clang.compile(*SECTIONS, "a.c"))["f"].count("callq") > calls >= 9


@pytest.mark.parametrize(
    "source",
    [
        SCALE.replace("PRAGMA", '_Pragma("clang loop vectorize(disable)")'),
        SCALE.replace("PRAGMA", '_Pragma("nounroll")'),
        SCALE.replace("PRAGMA", '_Pragma("unroll 2")'),
        "__attribute__((optnone)) " + SCALE.replace("PRAGMA", ""),
        "__attribute__((minsize)) " + SCALE.replace("PRAGMA", ""),
    ],
)
def test_the_users_directions_win(each_clang, source):
    each_clang.write("a.c", source + KERNEL)
    each_clang.lock(scale="loops = [{ loop = 0, width = 16, unroll = 4 }]")
    ours, plain = (each_clang.code(build(*SECTIONS, "a.c")) for build in (each_clang.compile, each_clang.plain))
    assert ours["scale"] == plain["scale"]
    assert ours["product"] != plain["product"]


def test_plans_are_made_after_inlining(each_clang):
    helper = "static " + PRODUCT.replace("NAME", "inner")
    caller = "void outer(int n, float *a, float *b, float *c) { inner(n, n + 1, n + 2, a, b, c); }\n"
    each_clang.write("a.c", helper + caller)
    assert each_clang.explain("-O3", "a.c")["outer"]["plan"]


def test_a_declined_plan_leaves_clangs_object(each_clang):
    each_clang.write(
        "a.c", "void g(int); void f(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) g(j); }"
    )
    each_clang.lock(f="tile = 32")
    assert each_clang.compile("-O3", "a.c") == each_clang.plain("-O3", "a.c")
    assert "Polly cannot" in each_clang.explain("-O3", "a.c")["f"]["reasons"][0]


def test_a_plain_triple_loop_is_tiled_within_the_time_limit(each_clang):
    each_clang.write("a.c", UPDATE.replace("NAME", "f"))
    each_clang.lock(f="tile = 32\nstrip = 16")
    each_clang.compile("-O3", "a.c")
    assert each_clang.stats()["planned_functions"] == 1


def test_oversized_plans_are_refused_by_counting(project):
    body = "".join(f"a[i * n + j + {k}] = b[j * n + i + {k}] * {k + 2}.5f;" for k in range(120))
    project.write(
        "a.c",
        f"void f(int n, float *a, float *b) {{ for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{ {body} }} }}",
    )
    for plan, reason in (
        ("tile = 32", "too large to tile"),
        ("loops = [{ loop = 1, unroll = 32 }]", "would grow past"),
    ):
        project.lock(f=plan)
        assert reason in project.explain("-O3", "a.c")["f"]["reasons"][0]


@pytest.mark.parametrize("plan", [None, "tile = 32\nstrip = 8", "loops = [{ loop = 2, unroll = 8 }]"])
def test_debug_information_does_not_change_the_code_and_stays_valid(each_clang, plan):
    if plan:
        each_clang.lock(product=plan)
    with_debug = each_clang.compile(*SECTIONS, "-g", "kernel.c")
    each_clang.ok(f"llvm-dwarfdump-{each_clang.major}", "--verify", each_clang.root / "object.o")
    assert each_clang.code(with_debug) == each_clang.code(each_clang.compile(*SECTIONS, "kernel.c"))
    assert each_clang.stats()["planned_functions"] == 2


def test_the_users_own_pipeline_flags_hold_in_a_planned_file(each_clang):
    each_clang.write("a.c", SCALE.replace("PRAGMA", "") + KERNEL)
    each_clang.lock(scale="")
    flags = (*SECTIONS, "-fno-vectorize", "-fno-slp-vectorize", "-fno-pic", "a.c")
    assert each_clang.code(each_clang.compile(*flags))["scale"] == each_clang.code(each_clang.plain(*flags))["scale"]
    assert each_clang.stats()["planned_functions"] >= 1


def test_cxx_with_exceptions_and_templates(each_clang):
    each_clang.write(
        "a.cpp",
        """#include <cstdio>
        #include <stdexcept>
        #include <vector>
        template <class T> __attribute__((noinline)) std::vector<T> product(const T *a, const T *b, int n) {
            if (n < 0) throw std::runtime_error("negative");
            std::vector<T> c(n * n);
            for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
                T sum = 0;
                for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
                c[i * n + j] = sum;
            }
            return c;
        }
        int main(int argc, char **) {
            std::vector<float> a(2000, 0.1f * argc);
            std::printf("%a\\n", product(a.data(), a.data() + 1, 36 + argc)[99]);
            try { product(a.data(), a.data(), -argc); } catch (std::exception &e) { std::puts(e.what()); }
        }""",
    )
    each_clang.lock(main="")
    each_clang.assert_same_results("a.cpp")
    each_clang.ok(CCWRAP + "++", "-O2", "a.cpp", "-o", "linked")
    assert each_clang.ok("./linked") == each_clang.ok("./program")


@pytest.mark.parametrize("standard", ["-std=c99", "-std=gnu11"])
def test_the_model_plans_every_dialect_of_c(project, standard):
    project.assert_same_results("kernel.c", "main.c", flags=["-O3", standard])


def test_the_settings_turn_clones_off_and_reassociation_on_or_off(project):
    project.write(
        "sum.c", "float sum(int n, float *x) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }"
    )
    arguments = "-O2", "-std=c99", "sum.c"
    plain = project.plain(*arguments)
    assert project.compile(*arguments) == plain != project.compile(*arguments, CCWRAP_REASSOCIATE="1")
    assert project.explain(*arguments, CCWRAP_REASSOCIATE="1")["sum"]["plan"] == {"reassociate": True}
    project.lock(sum='clone = "avx2"\nreassociate = true')
    assert (
        project.compile(*arguments) != plain == project.compile(*arguments, CCWRAP_REASSOCIATE="0", CCWRAP_CLONES="0")
    )
    assert project.explain(*arguments, CCWRAP_CLONES="0")["sum"]["reasons"] == ["clones are turned off"]
