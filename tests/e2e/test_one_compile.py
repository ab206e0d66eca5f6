"""A build runs clang once for a source, with the plugin, and leaves all that it does not plan as clang makes it."""

import shutil

import pytest

from ccwrap.core import channel, installation
from ccwrap.program.module import Module, decode
from tests.support.planned import Source
from tests.support.project import CCWRAP, KERNEL, PLAIN

MIXED = """#include <stdexcept>
#include <string>
#include <vector>
struct Point { float x, y[3]; };
namespace { const int table[4][8] = {{1, 2}, {3}}; thread_local int calls; }
int __attribute__((address_space(256))) *far;
int lookup(int n, const Point *p) { int s = 0; for (int i = 0; i < n; i++) s += table[i & 3][i & 7] * p[i].y[1]; return s + ++calls; }
std::string joined(const std::vector<std::string> &parts) { std::string all; for (auto &p : parts) all += p; if (all.empty()) throw std::logic_error("none"); return all; }
void hinted(int n, float *a) { _Pragma("nounroll") for (int i = 0; i < n; i++) a[i] *= 2; }
int odd(int) __asm__("a#b c"); int odd(int x) { return x * 3; }
"""
# What the release that first wrote them gave these functions: a hash, and each loop's parent.
RELEASED = {
    (19, "product"): ("c183107b797bb4dc", [None, 0, 1]),
    (19, "_Z6lookupiPK5Point"): ("c27a07bd479d24e1", [None]),
    (22, "product"): ("785b1718790cc742", [None, 0, 1]),
    (22, "_Z6lookupiPK5Point"): ("45adf7d42d31ad1d", [None]),
}


def test_clang_runs_once_and_nothing_else_runs(project):
    log = project.root / "started"
    spy = project.script("clang", f'echo "$*" >>{log}; exec {project.clang} "$@"')
    env = {"CCWRAP_CC": spy, "CCWRAP_OPT": project.script("opt", f'echo opt >>{log}; exec opt-19 "$@"')}
    project.compile("-O2", "plain.c", **env)
    for counter in "misses", "hits":
        log.unlink()
        project.stats()
        assert project.compile("-O2", "kernel.c", **env) != project.plain("-O2", "kernel.c")
        (only,) = log.read_text().splitlines()
        assert only.startswith("-O2 kernel.c -c -o ") and "-fpass-plugin=" in only and project.stats()[counter] == 1


def test_a_hit_never_leaves_an_empty_object_in_the_place_of_the_real_one(project):
    planned = project.compile("-O2", "kernel.c")
    spy = project.script("clang", f'{project.clang} "$@" && cp kernel.o seen.o 2> /dev/null; true')
    for _ in range(2):
        project.write("kernel.o", planned)
        project.ok(CCWRAP, "-O2", "-c", "kernel.c", CCWRAP_CC=spy)
    assert project.stats()["hits"] == 1 and project.read("seen.o") == project.read("kernel.o") == planned


@pytest.mark.parametrize("flags", [[], ["-g", "-fno-discard-value-names"]])
def test_the_outline_reads_as_the_whole_module_does(each_clang, flags):
    unit = Source(each_clang, MIXED, *flags, name="case.cpp").unit
    (text,), _ = unit.tools.compile(unit.module.bitcode, [channel.OUTLINE], resumes=True, makes_code=False)

    def facts(module):
        each = ((f.name, f.hash, f.attributes, f.directed_loops, f.flow.parents) for f in module.functions.values())
        return list(each), module.layout, module.architecture, module.static_matrices

    assert facts(Module(decode(text))) == facts(unit.module)
    assert unit.module.functions["_Z6hintediPf"].directed_loops and b"DICompileUnit" not in text


def test_released_hashes_and_loop_numbers_still_hold(each_clang):
    each_clang.write("a.cpp", MIXED)
    for source, name in ("kernel.c", "product"), ("a.cpp", "_Z6lookupiPK5Point"):
        digest, parents = RELEASED[each_clang.major, name]
        found = each_clang.explain("-O3", source)[name]
        assert (found["hash"], [loop["inside"] for loop in found["loops"]]) == (digest, parents)
        each_clang.lock(**{name: f'hash = "{digest}"\nalign = 128'})
        each_clang.compile("-O3", source, CCWRAP_LOGFILE=each_clang.root / "log")
        assert f"planned {name}: align 128" in (each_clang.root / "log").read_text()


def test_functions_with_no_plan_are_clangs_own(each_clang):
    each_clang.write("a.cpp", MIXED + f'extern "C" {{ {KERNEL} {PLAIN} }}')
    flags = "-O3", "-ffunction-sections", "a.cpp"
    ours, plain = each_clang.code(each_clang.compile(*flags)), each_clang.code(each_clang.plain(*flags))
    planned = {name for name, row in each_clang.explain(*flags).items() if row["plan"]}
    assert "product" in planned and len(plain.keys() - planned) >= 3
    assert {name for name in plain if ours[name] != plain[name]} == planned


def test_a_copy_that_is_tried_and_dropped_leaves_no_trace(each_clang):
    """Its vectors would raise the variable's alignment."""
    models = shutil.copytree(installation.MODELS, each_clang.root / "models", ignore=shutil.ignore_patterns("labels"))
    for card in models / "loops.json", models / "wide.json":
        card.write_text(card.read_text().replace('"threshold": ', '"threshold": 9'))
    each_clang.write(
        "a.c", "int v[999]; void f(int n) { for (int i = 0; i < 8; i++) v[i] *= n + i; while (n--) v[n] /= 3; }"
    )
    assert "predicted to pay" in str(each_clang.explain("-O3", "a.c", CCWRAP_MODELS=models)["f"]["reasons"])
    assert each_clang.compile("-O3", "a.c", CCWRAP_MODELS=models) == each_clang.plain("-O3", "a.c")


@pytest.mark.parametrize("level", ["-O2", "-Oz"])
def test_without_the_plugin_a_compile_is_clangs_own_and_doctor_says_so(project, level):
    assert project.assert_like_clang(f"$CC {level} -c kernel.c", runs=1, CCWRAP_PLUGIN=0)["bypassed"] == {
        "no-plugin": 1
    }
    assert "every compile is clang's own" in project.ok(CCWRAP, "doctor", CCWRAP_PLUGIN=0)


def test_resuming_outside_a_build_starts_from_the_same_ir_and_makes_the_same_object(each_clang):
    unit = Source(each_clang, MIXED + f'extern "C" {{ {KERNEL} }}', "-O3", name="case.cpp").unit
    (text,), content = unit.tools.compile(unit.module.bitcode, [channel.TEXT], resumes=True)
    assert Module(decode(text)).hash == unit.module.hash and each_clang.code(content) == each_clang.code(unit.plain)
