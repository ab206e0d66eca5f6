"""What a plan for size may and may not change."""

import re

import pytest

from ccwrap.core import installation, steps
from ccwrap.core.plan import SizePlan
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import card
from ccwrap.size.shrinking import Smallest
from tests.fuzz import size_differential
from tests.support import cross
from tests.support.sized import LIBRARY, forced, output, recompiler_of

EVERY_STEP = " ".join(steps.STEPS)
PORTFOLIOS = card.read(installation.MODELS, card.NAME_OF_SEQUENCES).record["portfolios"]


def test_no_steps_give_clangs_code_and_a_step_reaches_one_function(each_clang):
    recompiler = recompiler_of(
        each_clang,
        LIBRARY
        + LIBRARY[LIBRARY.index("int blur") :].replace("blur", "twin").replace("scan", "a").replace("spread", "b"),
        "-ffunction-sections",
    )
    plain = each_clang.code(recompiler.plain.content)
    assert each_clang.code(forced(recompiler).content) == plain
    for recipe in "no-scheduler no-machine-licm", "schedule-by-registers", "no-indvars no-gvn":
        code = each_clang.code(recompiler.compile(SizePlan({"blur": tuple(recipe.split())})).content)
        assert {name for name in plain if code[name] != plain[name]} == {"blur"}, recipe


def test_the_shipped_portfolios_name_only_known_steps():
    for family in SIZE_FAMILIES:
        assert {name for recipe in PORTFOLIOS[family] for name in recipe.split()} <= set(steps.names(family))
        assert {name for recipe in PORTFOLIOS[f"{family} files"] for name in recipe.split()} <= set(steps.FILE_STEPS)


@pytest.mark.parametrize("machine", ["x86-64", "cortex-m4", "wasm32"])
def test_merged_functions_keep_their_own_addresses(each_clang, machine):
    body = '(int x) { for (int i = 0; i < x; i++) printf("%d", i * x / 7); return x * x; }\n'
    text = f"""int printf(const char *, ...);
    int f{body} int g{body} static int h{body} static int k{body}
    int (*volatile all[])(int) = {{f, g, h, k}};
    int main(int argc, char **argv) {{
        for (int i = 0; i < 16; i++) printf("%d %d ", all[i / 4] == all[i % 4], all[i % 4](argc + 1));
        return 0;
    }}"""
    recompiler = recompiler_of(each_clang, text, machine=machine)
    merged = forced(recompiler, file="merge")
    assert merged.size.beats(recompiler.plain.size)
    assert output(each_clang, merged.content, machine) == output(each_clang, recompiler.plain.content, machine)


def test_functions_that_store_their_own_addresses_are_not_merged(each_clang):
    body = '(void **p, int n) { printf("%d", n * 7); printf("%d", n / 3); *p = n ? (void *)NAME : 0; printf("-"); }\n'
    text = "int printf(const char *, ...);" + "".join(f"void {f}" + body.replace("NAME", f) for f in "fg")
    text += """void (*volatile all[])(void **, int) = {f, g};
    int main(int argc, char **argv) { void *p; for (int i = 0; i < 2; i++) all[i](&p, argc), printf("%d", p == all[i]); }"""
    assert output(each_clang, forced(recompiler_of(each_clang, text), file="merge").content) == b"70-170-1"


@pytest.mark.parametrize("machine", ["cortex-m4", "riscv32"])
def test_a_merged_body_keeps_no_alias_fact_of_one_function(each_clang, machine):
    body = "{ *done = 0; int n = counts[1]; note(5); note(2); note(3); note(n); return n; }\n"
    text = f"""int printf(const char *, ...);
    __attribute__((weak)) void note(int x) {{}}
    int apart(int *counts, long *done) {body} int same(int *counts, int *done) {body}
    int (*volatile chosen)(int *, int *) = same, counts[] = {{7, 9}};
    int main(int argc, char **argv) {{ printf("%d", chosen(counts, counts + 1)); return 0; }}"""
    recompiler = recompiler_of(each_clang, text, machine=machine)
    merged = forced(recompiler, file="merge")
    assert merged.size.beats(recompiler.plain.size) and output(each_clang, merged.content, machine) == b"%" + b"0" * 16


def test_exceptions_unwind_and_inline_functions_stay_defined(each_clang):
    text = """#include <cstdio>
    struct Guard { int n; ~Guard() { std::printf("undo %d\\n", n); } };
    template <class T> T step(T x) { Guard g{int(x)}; if (x > 5) throw x; return x + 2; }
    int walk(int n) { Guard g{-n}; for (int i = 0; i < n; i++) n += step(i) - step(i + 1) + 1; return n; }
    int main(int argc, char **) { try { walk(argc + 20); } catch (int x) { std::printf("caught %d\\n", x); } }"""
    recompiler = recompiler_of(each_clang, text, name="case.cpp")
    made, printed = forced(recompiler, EVERY_STEP, "inline-75 merge"), []
    assert made.content != recompiler.plain.content and made.exported >= recompiler.plain.exported
    for each in recompiler.plain, made:
        each_clang.ok(each_clang.clang, "--driver-mode=g++", each_clang.write("made.o", each.content))
        frames = each_clang.ok(f"llvm-dwarfdump-{each_clang.major}", "--eh-frame", "made.o").count(" FDE ")
        assert frames == len(each.functions)
        printed.append(each_clang.ok("./a.out"))
    assert printed[0] == printed[1] and "caught 6" in printed[0]


def test_arm_keeps_its_frame_chain_and_outlines_only_what_never_unwinds(project):
    calls = "".join(
        f"int f{n}(int *p) {{ return g(p[1] ^ p[7], p[2] * p[9], p[3] - p[5], p[4] | p[6]) + {n}; }}" for n in range(9)
    )
    for flags, outlines in ([], True), (["-funwind-tables"], False):
        recompiler = recompiler_of(project, "int g(int, int, int, int);" + calls, *flags, machine="cortex-a7")
        assert any("OUTLINED" in name for name in forced(recompiler, file="outline-5").functions) == outlines
    recompiler = recompiler_of(project, LIBRARY, "-fno-omit-frame-pointer", "-ffunction-sections", machine="cortex-m4")
    code = project.code(forced(recompiler, EVERY_STEP).content)
    assert all(re.search(r"(add|mov)\s+r7, sp", code[name]) for name in ("blur", "scan", "spread"))


def test_a_deep_chain_of_tail_calls_stays_flat(each_clang):
    text = """int printf(const char *, ...);
    long odd(long, long);
    __attribute__((noinline)) long even(long n, long s) { if (n == 0) return s; return odd(n - 1, s + n); }
    __attribute__((noinline)) long odd(long n, long s) { return n & 64 ? even(n - 1, s * 3 % 1001) : even(n - 1, s); }
    int main(int argc, char **argv) { printf("%ld", even(10000000L * argc, 0)); }"""
    recompiler = recompiler_of(each_clang, text)
    assert output(each_clang, forced(recompiler, EVERY_STEP).content) == output(each_clang, recompiler.plain.content)


def test_an_object_that_needs_another_symbol_is_not_kept(project):
    text = """int sink(int);
    inline int helper(int x) { return x * 3 + 1; }
    int f(int x) { return sink(helper(x)); }"""
    smallest = Smallest(recompiler := recompiler_of(project, text, "-Os"))
    other = recompiler_of(
        project,
        text.replace("inline int helper(int x) { return x * 3 + 1; }", "int helper(int);").replace(
            "sink(helper(x))", "helper(x)"
        ),
    )
    assert other.plain.size.beats(recompiler.plain.size)
    smallest.offer(SizePlan(), other.plain)
    assert smallest.object is recompiler.plain


def test_what_is_pinned(project):
    text = """double sin(double); int table[4];
    static double scale(double x) { return x + 1; }
    static double wave(double x) { return sin(x); }
    double uses_wave(double x) { return wave(scale(x)); }
    double shares_scale(double x) { return scale(x); }
    float fused(float a, float b) { return a * b + 1; }
    int known(int x) { return __builtin_constant_p(x); }
    __attribute__((section(".ram"))) int placed(int x) { return x; }
    int assembled(int x) { __asm__("" : "+r"(x)); return x; }
    double exact(double x) { return __builtin_fabs(x) / table[1]; }"""
    recompiler = recompiler_of(project, text)
    assert recompiler.front.functions.keys() - recompiler.pins.pinned.keys() == {"exact"}
    assert recompiler.pins.pinned["assembled"] == "assembled holds assembly"
    assert recompiler.permitted("fused", ("no-gvn", "no-scheduler")) == ("no-scheduler",)
    assert recompiler.permitted("assembled", ("frame-pointer",)) == ()
    assert recompiler.permitted_for_file(("inline-75", "merge")) == ("merge",)
    assert recompiler_of(project, LIBRARY, "-ffp-contract=fast").pins.frozen.keys() == {"spread"}


def test_os_takes_no_work_into_a_loop(project):
    recompiler, recipe = recompiler_of(project, LIBRARY, "-Os"), ("no-licm", "after-sink", "frame-pointer")
    assert recompiler.permitted("blur", recipe) == ("after-sink",) and recompiler.permitted("note", recipe) == recipe


@pytest.mark.parametrize("machine", cross.FLAGS)
def test_a_sample_of_the_differential_run(machine):
    for clang, kind, count in (
        ("clang-19", "folding", 2),
        ("clang-22", "folding", 1),
        ("clang-22", "csmith", 1),
        ("clang-22", "relatives", 1),
    ):
        outcomes, uses = size_differential.compare(clang, machine, kind, count)
        assert outcomes["same"] == count and not outcomes["different"] + outcomes["fallback"] and uses.total()
