"""Under LTO the compile step's bitcode is clang's own, and lld makes the plans."""

import json

import pytest

from tests.support.project import CCWRAP, KERNEL

KINDS = pytest.mark.parametrize("lto", ["-flto", "-flto=thin"])
APART = KERNEL.replace("void product", "__attribute__((noinline)) void product")
# What the linker inlines across files, and so folds, decides both results.
LIBRARY = """#include <math.h>
double power(double x, double p) { return pow(x, p); }
void matvec(double *y, const double *a, const double *x, int n, int m) {
    for (int i = 0; i < n; i++) { double s = 0; for (int k = 0; k < m; k++) s += a[i * m + k] * x[k]; y[i] = s; }
}
"""
CALLER = """#include <stdio.h>
#include <stdlib.h>
double power(double, double);
void matvec(double *, const double *, const double *, int, int);
double big[4096], out[64];
int main(int argc, char **argv) {
    static const double a[4] = {0.1, 0.7, 0.3, 0.9}, x[2] = {0.7, -0.1};
    double y[2];
    int differ = 0;
    matvec(y, a, x, 2, 2);
    for (int i = 0; i < 20000; i++) { double v = big[i % 4096] = rand() * 1e-9; differ += power(v, 2) != v * v; }
    matvec(out, big, big, 62 + argc, 60 + argc);
    printf("%a %d %a\\n", y[0], differ, out[61]);
}
"""


def _link(project, lto, *added, **env):
    """The program's symbols."""
    project.write("kernel.c", APART)
    project.ok(CCWRAP, "-O2", lto, "-fuse-ld=lld", "kernel.c", "main.c", "-o", "app", *added, **env)
    return project.ok(f"llvm-nm-{project.major}", "app")


@KINDS
def test_the_compile_steps_bitcode_is_clangs_own(each_clang, lto):
    assert each_clang.assert_like_clang(f"$CC -O2 {lto} -c kernel.c", runs=1)["bypassed"] == {"lto": 1}


@KINDS
def test_what_the_linker_folds_across_files_stays(each_clang, lto):
    each_clang.write("library.c", LIBRARY)
    each_clang.write("caller.c", CALLER)
    flags = ["-O2", lto]
    expected = each_clang.output_of(each_clang.clang, "library.c", "caller.c", flags=flags)
    assert each_clang.output_of(CCWRAP, "library.c", "caller.c", flags=flags) == expected
    assert each_clang.stats()["planned_functions"] and ".avx2" in each_clang.ok(
        f"llvm-nm-{each_clang.major}", "program"
    )


@KINDS
def test_the_lock_file_and_exclusions_hold_in_the_linker(project, lto):
    assert "product.avx2" in _link(project, lto)
    for pattern in "product", "kernel.c":
        assert "product.avx2" not in _link(project, lto, CCWRAP_EXCLUDE=pattern)
    project.write("ccwrap.lock", '[[function]]\nname = "product"\nfile = "kernel.c"\n')
    assert "product.avx2" not in _link(project, lto)


def test_a_thinlto_cache_keeps_planned_and_plain_code_apart(project):
    cache = "-Wl,--thinlto-cache-dir=cache"
    assert "product.avx2" not in _link(project, "-flto=thin", cache, CCWRAP_ENABLE=0)
    assert "product.avx2" in _link(project, "-flto=thin", cache)
    project.lock(product="")
    assert "product.avx2" not in _link(project, "-flto=thin", cache)


def test_another_linker_gets_the_original_command(project):
    stats = project.assert_like_clang("$CC -O2 -flto kernel.c main.c -o app", runs=1)
    assert stats["bypassed"] == {"linker": 1}
    assert "-fuse-ld=lld" in project.ok(CCWRAP, "explain", "--", "-O2", "-flto", "kernel.c", "main.c")


def test_a_link_that_fails_says_so_once(project):
    done = project.run(CCWRAP, "-O2", "-flto", "-fuse-ld=lld", "main.c")
    assert done.returncode == 1 and done.stderr.count(b"undefined symbol: product") == 1


@KINDS
def test_explain_shows_the_linkers_plans(project, lto):
    project.write("kernel.c", APART)
    before = project.files()
    assert project.explain("-O2", lto, "-fuse-ld=lld", "kernel.c", "main.c")["product"]["plan"]["clone"]
    assert project.files() == before


def test_bisect_finds_a_plan_of_the_linker(project):
    project.write("kernel.c", APART)
    build = "$CC -O2 -flto=thin -c kernel.c main.c && $CC -flto=thin -fuse-ld=lld kernel.o main.o -o app"
    found = project.ok(CCWRAP, "bisect", "--build", build, "--test", "! grep -qaF product.avx2 app")
    assert f"exclude = {json.dumps(['product'])}" in found
