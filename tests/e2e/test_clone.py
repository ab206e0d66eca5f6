"""An AVX2 clone runs where it can, the original elsewhere, and nothing outside can tell."""

import shutil

import pytest

from ccwrap.core import toolchain
from ccwrap.core.plan import FunctionPlan
from ccwrap.driver.unit import Unit
from ccwrap.speed.resumed import Resumed
from tests.support.planned import Source, assert_debug_information_is_harmless
from tests.support.project import CCWRAP

CLONE = {"clone": "avx2"}
PROGRAM = """
#include <stdio.h>
#define F __attribute__((noinline))
typedef struct { double v[5]; } Big;
typedef float Four __attribute__((vector_size(16)));
F void axpy(int n, float a, const float *x, float *y) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }
static F void twice(int n, const float *x, float *y) { axpy(n, x[1], x, y); axpy(n, x[2], y, y + 1); }
F Big by_value(Big a, int k, Big b) { for (int i = 0; i < 5; i++) a.v[i] += b.v[i] * k; return a; }
F long double many(char a, short b, int c, long d, int e, int f, int g, signed char h, double x, Four v, long double y) {
    return a + b * 2 + c * 3 + d * 4 + e * 5 + f * 6 + g * 7 + h * 8 + x + v[3] + y;
}
F unsigned recursive(unsigned n) { return n < 2 ? n : recursive(n - 1) * 3 ^ recursive(n - 2) << (n & 7); }
F int jumps(const unsigned char *p, unsigned s) {
    static void *const table[] = {&&add, &&shift, &&end};
    goto *table[*p++];
    add: s += __builtin_popcount(s); goto *table[*p++];
    shift: s <<= *p; goto *table[*p++];
    end: return s;
}
F int guarded(volatile int *v, _Atomic int *a, int n) {
    for (int i = 0; i < n; i++) { if (++*v > 9) break; *a += *v; }
    return *a;
}
static float x[99], y[99];
int main(int argc, char **argv) {
    static int v; static _Atomic int a;
    printf("%La\\n", many(argc, 2, 3, 4, 5, 6, 7, -8, 0.1, (Four){1, 2, 3, 4}, 0.3L));
    for (int i = 0; i < 99; i++) x[i] = 1.0f / (i + argc);
    for (int n = 0; n < 70; n++) twice(n * argc, x, y);
    Big b = {{1, 2, 3, 4, argc}}, c = by_value(b, 3, by_value(b, argc, b));
    printf("%a %a %a %a %u ", y[3], y[60], b.v[4], c.v[4], recursive(12));
    printf("%d %d\\n", jumps((const unsigned char *)"\\0\\1\\1\\0\\2", 77), guarded(&v, &a, 20));
}
"""
ALL = dict.fromkeys(["axpy", "twice", "by_value", "many", "recursive", "jumps", "guarded"], CLONE)


def _emulated(project, cpu):
    """What ./program prints on that processor, and the functions that ran."""
    assert shutil.which("qemu-x86_64"), "qemu-user is missing; `make test` installs it"
    printed = project.ok("qemu-x86_64", "-cpu", cpu, "-d", "in_asm", "-D", "trace", "./program")
    return printed, {line[4:] for line in project.read("trace").decode().splitlines() if line.startswith("IN: ")}


def test_each_processor_runs_its_own_copy_with_the_same_results(each_clang):
    source = Source(each_clang, PROGRAM).build_all(**ALL)
    expected = source.assert_same_output("-static")
    code = source.code
    assert "ymm" in code["axpy.avx2"] and "fmadd" not in code["axpy.avx2"]
    assert code["axpy.base"].count("mulps") == each_clang.code(source.plain)["axpy"].count("mulps")
    for cpu in "Haswell", "Nehalem", "SandyBridge", "Haswell,-xsave", "Haswell,-bmi2", "qemu64":
        printed, ran = _emulated(each_clang, cpu)
        copies = {name for name in ran if name.endswith((".avx2", ".base"))}
        assert (printed, copies) == (expected, {name + (".avx2" if cpu == "Haswell" else ".base") for name in ALL})
        assert "axpy" not in ran  # its only caller is cloned too


def test_the_dispatcher_only_compares_and_jumps(each_clang):
    code = Source(each_clang, PROGRAM).build_all(axpy=CLONE).code["axpy"]
    before_jump = code.partition("\tjmp")[0].partition("\tje")[0]
    assert before_jump.count("\n") <= 3 and "rsp" not in before_jump and "push" not in before_jump


def test_the_copies_lie_apart(project):
    listed = Source(project, PROGRAM).build_all(axpy=CLONE).inspect("objdump", "-t").splitlines()
    sections = {words[-1]: words[-3] for words in map(str.split, listed) if "F" in words}
    assert (sections["axpy.avx2"], sections["axpy.base"]) == (".text.axpy.avx2", ".text.unlikely.axpy.base")


def test_the_model_copies_a_large_branchy_function_and_the_helper_that_it_calls(each_clang):
    text = """void report(int); int more(void);
    static __attribute__((noinline)) void mix(float *restrict o, const float *a) { for (int i = 0; i < 64; i++) o[i] += a[i] * o[i]; }
    int frame(int n, int *restrict o, const int *a, float *f) {
        while (more()) {
            switch (*a & 3) { case 0: report(n); break; case 1: return -1; case 2: mix(f, f + 64); }
            for (int i = 0; i < n; i++) o[i] = o[i] * a[i] >> (a[i] & 7);
        }
        return 0;
    }"""
    each_clang.write("a.c", text)
    assert "mix.avx2" in each_clang.ok(
        f"llvm-objdump-{each_clang.major}", "-dr", "--disassemble-symbols=frame.avx2",
        each_clang.write("a.o", each_clang.compile("-O2", "a.c")),
    )  # fmt: skip


def test_a_planned_object_needs_no_symbol_that_clangs_does_not(each_clang):
    text = """void f(int n, int m, float *restrict o, float *restrict z, const float *a) {
        for (int i = 0; i < n; i++) { float s = 0; z[i] = 0; for (int j = 0; j < m; j++) s += a[j * n + i]; o[i] = s; }
    }"""
    source = Source(each_clang, text)
    needed = source.build().inspect("nm", "-u")
    for plan in {"tile": [32]}, {"jams": [{"loop": 0, "factor": 8, "vector": True}]}:
        assert set(source.build_all(f=CLONE | plan).inspect("nm", "-u").split()) <= set(needed.split())


@pytest.mark.parametrize(
    ("body", "flags", "plan"),
    [
        (
            "if (a[j * n + i] >= 0) s += __builtin_sqrt(a[j * n + i]);",
            [],
            {"jams": [{"loop": 0, "factor": 8, "vector": True}]},
        ),
        ("s += __builtin_round(a[j * n + i]);", ["-ffast-math"], {}),
        ("o[n + i] = 0;", [], {"passes": ["loop-deletion", "licm", "loop-distribute", "loop-idiom"]}),
    ],
)
def test_nor_a_maths_function_or_one_that_a_pass_calls(project, body, flags, plan):
    text = f"""void f(int n, double *restrict o, const double *a) {{
        for (int i = 0; i < n; i++) {{ double s = 0; for (int j = 0; j < n; j++) {body} o[i] = s; }}
    }}"""
    source = Source(project, text, *flags)
    needed = source.build().inspect("nm", "-u")
    assert set(source.build_all(f=CLONE | plan).inspect("nm", "-u").split()) <= set(needed.split())


def test_symbols_stay_and_a_shared_librarys_functions_can_still_be_replaced(each_clang):
    source = Source(each_clang, PROGRAM, "-fPIC")
    symbols = source.build().inspect("nm", "--extern-only", "-j")
    assert source.build_all(**ALL).inspect("nm", "--extern-only", "-j") == symbols
    each_clang.write("own.c", "void axpy(int n, float a, const float *x, float *y) { y[3] += n; }")
    outputs = set()
    for content in source.plain, source.object:
        each_clang.ok(each_clang.clang, "-shared", each_clang.write("a.o", content), "-o", "a.so")
        each_clang.ok(each_clang.clang, "own.c", "./a.so", "-o", "program")
        outputs.add(each_clang.ok("./program"))
    assert len(outputs) == 1


def test_it_needs_no_library_and_no_start_up_code(project):
    text = """__attribute__((noinline)) int bits(unsigned x) { return __builtin_popcount(x); }
    volatile unsigned seven = 7;
    void _start(void) { __asm__ volatile("syscall" : : "a"(60), "D"(bits(seven))); }"""
    built = project.write("a.o", Source(project, text).build_all(bits=CLONE).object)
    project.ok(project.clang, "-nostdlib", "-static-pie", built, "-o", "program")
    assert project.run("./program").returncode == 3


INLINE = """
#include <stdio.h>
extern "C" __attribute__((noinline)) inline int total(const int *a, int n) {
    struct Noisy { ~Noisy() { puts("left"); } } noisy;
    static int calls;
    if (n < 0) throw ++calls;
    int s = 0;
    for (int i = 0; i < n; i++) s += a[i];
    return s;
}
"""
THREADS = """
#include <pthread.h>
void *other(void *);
int data[64] = {1, 2, 3};
int main(int argc, char **) {
    pthread_t threads[4];
    for (auto &t : threads) pthread_create(&t, 0, other, data);
    for (auto &t : threads) { void *address; pthread_join(t, &address); if (address != (void *)total) return 1; }
    try { total(data, -argc); } catch (int calls) { __builtin_printf("%d %d\\n", calls, total(data, 63 + argc)); }
}
"""


@pytest.mark.parametrize("flags", [["-g"], ["-flto", "-g"], ["-flto=thin"]])
def test_inline_functions_exceptions_and_threads_through_a_lock_file(project, flags):
    text = INLINE.replace("return s;", 'printf("%d", s); return s;')
    project.write("a.cpp", text + THREADS)
    project.write("b.cpp", text + "void *other(void *a) { total((int *)a, 0); return (void *)total; }")
    project.lock(total='clone = "avx2"', main="")
    expected = project.output_of(project.clang, "a.cpp", "b.cpp", flags=["-O2", *flags])
    assert sorted(project.output_of(CCWRAP, "a.cpp", "b.cpp", flags=["-O2", *flags])) == sorted(expected)
    assert project.stats()["planned_functions"] == (2 if flags == ["-g"] else 1)  # a link keeps one
    assert "total.avx2" in project.ok("llvm-nm-19", "program")


def test_other_keys_reach_the_clone(each_clang):
    plan = CLONE | {"loops": [{"loop": 0, "width": 8, "interleave": 2, "unroll": 1}], "align": 64}
    source = Source(each_clang, PROGRAM).build_all(axpy=plan)
    assert source.code["axpy.avx2"].count("vmulps") == 2
    source.assert_same_output()


def test_debug_information(each_clang):
    assert_debug_information_is_harmless(each_clang, PROGRAM, **ALL).assert_same_output()


def test_a_library_function_of_the_programs_own_does_not_come_to_call_itself(each_clang):
    text = "double sqrt(double); float sqrtf(float x) { return sqrt(x); }"
    Source(each_clang, text).assert_refused(CLONE, {"sqrtf": "library function"})
    Source(each_clang, text, "-fno-builtin").build_all(sqrtf=CLONE)


def test_a_function_that_may_be_called_only_through_a_pointer(each_clang):
    text = """__attribute__((error("not directly"))) int f(int x) { return x * 3; }
    int main(int argc, char **argv) { int (*volatile p)(int) = f; __builtin_printf("%d", p(argc)); }"""
    Source(each_clang, text, "-flto").build_all(f=CLONE).assert_same_output()


def test_functions_of_any_shape_are_cloned(each_clang):
    text = """#include <setjmp.h>
    #include <stdarg.h>
    #define F __attribute__((noinline))
    jmp_buf place; double c[99];
    F double variadic(int n, ...) { va_list v; va_start(v, n); double s = 0; while (n--) s += va_arg(v, double); return s; }
    F int next(int x) { if (x > 5) longjmp(place, x); return x + 1; }
    F int twice(int x) { int found = setjmp(place); return found ? found : next(x); }
    F char *caller(void) { return __builtin_return_address(0); }
    F int tail(int x) { __attribute__((musttail)) return next(x); }
    F __attribute__((target("sse4.2"))) int chosen(int x) { return x + 1; }
    F void folded(int n) { for (int i = 0; i < n; i++) c[i] = i * 0.1 - 7.3; }
    int main(int argc, char **argv) {
        folded(98 + argc);
        long distance = caller() - (char *)main;
        __builtin_printf("%a %d %d %d ", variadic(2, 0.1, 0.3), twice(argc + 8), tail(argc), chosen(argc));
        __builtin_printf("%d %a %a", distance > 0 && distance < 500, c[3], c[97]);
    }"""
    names = "variadic twice caller tail chosen folded".split()
    Source(each_clang, text).build_all(**dict.fromkeys(names, CLONE)).assert_same_output()


def test_functions_that_cannot_be_cloned(each_clang):
    text = """typedef float Eight __attribute__((vector_size(32)));
    Eight make(void);
    Eight returns(Eight *p) { return *p + *p; }
    float receives(void) { return make()[5]; }
    void assembly(void) { __asm__ volatile("once: nop"); }
    __attribute__((preserve_most)) void convention(int *p) { ++*p; }
    __attribute__((interrupt)) void handler(void *frame) {}
    __attribute__((target("no-avx2"))) int forbidden(int x) { return x + 2; }
    __attribute__((section("boot"))) int placed(int x) { return x + 3; }
    double strict(double x) { _Pragma("STDC FENV_ACCESS ON") return x + 1; }
    """
    reasons = {
        "returns": "vector", "receives": "vector", "assembly": "inline assembly", "convention": "convention",
        "handler": "convention", "forbidden": "avx2 off", "strict": "strictfp", "placed": "section",
    }  # fmt: skip
    Source(each_clang, text).assert_refused(CLONE, reasons)


def test_a_freestanding_build_gets_no_clone(project):
    project.lock(twice='clone = "avx2"')
    assert "freestanding" in project.explain("-O2", "-ffreestanding", "plain.c")["twice"]["reasons"][0]
    assert project.compile("-O2", "-ffreestanding", "plain.c") == project.plain("-O2", "-ffreestanding", "plain.c")
    assert b".avx2" not in project.compile("-O2", "-ffreestanding", "kernel.c")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("-mcmodel=kernel -fno-pic", "kernel"),
        ("-mno-implicit-float", "kernel"),
        ("-mno-sse", "sse off"),
        ("-mno-avx", "avx off"),
        ("-mno-bmi2", "bmi2 off"),
        ("-march=x86-64-v3", "already"),
        ("-m32", "not x86-64"),
        ("--target=aarch64-linux-gnu", "not x86-64"),
        ("-Os", "optsize"),
    ],
)
def test_builds_that_get_no_clone(project, flags, reason):
    Source(project, "int f(int x) { return x + 1; }", *flags.split()).assert_refused(CLONE, {"f": reason})


def test_llvm_prices_a_copy_of_a_vector_loop_at_half(each_clang):
    text = "void add(int n, float *restrict a, float *restrict b) { for (int i = 0; i < n; i++) a[i] += b[i]; }"
    unit = Unit(toolchain.find(each_clang.clang, False, ""), each_clang.write("a.c", text), ["-O3"])
    workshop = Resumed(unit.tools, unit.module)
    plain, wide = workshop.prices(["add"])["add"], workshop.attempt({"add": FunctionPlan(clone="avx2")})["add"].wide
    assert 0.45 < wide["vector_memory"] / plain["vector_memory"] < 0.65
