"""What a program may owe to clang's own object, and still gets from a smaller one."""

import pytest

from ccwrap.core.plan import SizePlan
from tests.support.sized import forced, output, recompiler_of

WORK = "for (int i = 0; i < n; i++) seen[i & 7] += seen[i & 3] * 31 / 7;"
TWINS = "volatile int seen[8], n = 3;" + "".join(f"int {name}(void) {{ {WORK} return n; }}" for name in "fgh")
APART = [
    ("x86-64", '__attribute__((interrupt, target("general-regs-only"))) void NAME(void *frame) { WORK }'),
    ("cortex-m4", "__attribute__((interrupt)) void NAME(void) { WORK }"),
    ("riscv32", "__attribute__((interrupt, used)) void NAME(void) { WORK }"),
    ("x86-64", '__attribute__((naked)) int NAME(int x) { __asm__(".rept 40\\nnop\\n.endr\\nret"); }'),
    ("x86-64", "__attribute__((hot)) void NAME(void) { WORK }"),
    ("x86-64", "void *NAME(void) { WORK return __builtin_return_address(0); }"),
    ("x86-64", "int NAME(int x) { WORK __attribute__((musttail)) return next(x); }"),
]


@pytest.mark.parametrize(("machine", "function"), APART)
def test_a_function_that_a_stub_would_break_is_not_merged(each_clang, machine, function):
    text = TWINS + "int (*next)(int);" + "".join(function.replace("NAME", name) for name in ("one", "two"))
    recompiler = recompiler_of(each_clang, text.replace("WORK", WORK), machine=machine)
    merged, plain = forced(recompiler, file="merge"), recompiler.plain.functions
    assert merged.size.beats(recompiler.plain.size)
    assert [merged.functions[name] for name in ("one", "two")] == [plain["one"], plain["two"]]


def test_replacing_one_merged_function_of_a_shared_library_leaves_the_others(each_clang):
    project, recompiler = each_clang, recompiler_of(each_clang, TWINS, "-fPIC")
    merged = forced(recompiler, file="merge")
    assert merged.size.beats(recompiler.plain.size)
    assert project.ok("nm", project.write("twins.o", merged.content)).count(" T ") == 3
    project.ok(project.clang, "-shared", "twins.o", "-o", "libtwins.so")
    for mine, expected in ("f", "9 3 3"), ("g", "3 9 3"), ("h", "3 3 9"):
        main = f"""#include <stdio.h>
        int f(void), g(void), h(void); int {mine}(void) {{ return 9; }}
        int main(void) {{ printf("%d %d %d", f(), g(), h()); }}"""
        project.ok(project.clang, project.write("main.c", main), "./libtwins.so")
        assert project.ok("./a.out") == expected


BORROWS = """int printf(const char *, ...);
void *volatile kept;
__attribute__((noinline)) void keep(long *p) { kept = p; }
long borrow(long x) { long own = x; keep(&own); keep(&own + 1); keep(&own); return own * 3 % 11; }
"""
CHAINS = {
    "a loop": "long go(long n, long s) { return n ? go(n - 1, s + borrow(n)) : s; }",
    "a pointer": """long go(long, long); long (*volatile next)(long, long) = go;
        long go(long n, long s) { return n ? next(n - 1, s + borrow(n)) : s; }""",
    "one of two": """long go(long n, long s) {
        if (n == 7) s += go(3, s) / 2; return n ? go(n - 1, s + borrow(n)) : s; }""",
    "a cycle": """long go(long, long);
        __attribute__((noinline)) long back(long n, long s) { return go(n - 1, s); }
        long go(long n, long s) { return n ? back(n, s + borrow(n)) : s; }""",
}


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_inlining_that_costs_a_tail_call_is_not_kept(each_clang, chain):
    main = 'int main(int argc, char **argv) { printf("%ld", go(10000000L * argc, 0)); }'
    recompiler = recompiler_of(each_clang, BORROWS + chain + main, "-Os")
    assert output(each_clang, recompiler.plain.content)
    deep = recompiler.compile(SizePlan(), ["-mllvm", "-inline-threshold=500"])
    each_clang.ok(each_clang.clang, each_clang.write("deep.o", deep.content))
    assert each_clang.run("./a.out").returncode and not recompiler.can_stand_in(deep)
    assert recompiler.can_stand_in(forced(recompiler, "no-scheduler after-sink", "merge"))


def test_a_reference_that_clang_folds_away_stays_dead(each_clang):
    text = """void missing(int); volatile int seen;
    int report(int loud) { if (loud) missing(1); seen = 1; seen = 2; seen = 3; return seen; }
    int main(void) { return report(0) - 3; }"""
    recompiler = recompiler_of(each_clang, text, "-Os", "-ffunction-sections")
    less = recompiler.compile(SizePlan(), ["-mllvm", "-inline-threshold=-100"])
    links = [
        each_clang.run(each_clang.clang, "-Wl,--gc-sections", each_clang.write("made.o", each.content)).returncode
        for each in (recompiler.plain, less)
    ]
    assert links == [0, 1] and less.needed == recompiler.plain.needed and not recompiler.can_stand_in(less)


def test_a_frame_over_the_users_limit_is_not_kept(each_clang):
    text = """void fill(char *);
    int leaf(void) { char room[200]; fill(room); fill(room + 1); fill(room + 2); fill(room + 3); return room[5]; }
    int outer(void) { char room[200]; fill(room); return leaf() + room[1]; }"""
    for limit, is_kept in (300, False), (3000, True):
        recompiler = recompiler_of(each_clang, text, f"-Wframe-larger-than={limit}")
        made = recompiler.compile(SizePlan(), ["-mllvm", "-inline-threshold=500"])
        assert (made.content != recompiler.plain.content) == is_kept
