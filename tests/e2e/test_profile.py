"""Profiles from end to end. The meter charges a run by whether `hot_step` is still there, so results are exact."""

import json

import pytest

from tests.support.project import CCWRAP, KERNEL
from tests.support.tuned import MIX, set_up, tune, without_the_model

# Too large for clang to inline unasked.
CHURN = "".join(f"x = x * {2 * n + 3} + (x >> {n % 13 + 1});" for n in range(40))
LIBRARY = f"""
static unsigned hot_step(unsigned x) {{ {CHURN} return x; }}
static unsigned odd(unsigned x) {{ return x ^ 5; }}
static unsigned even(unsigned x) {{ return x + 77; }}
unsigned (*ways[])(unsigned) = {{odd, even}};
__attribute__((noinline)) unsigned run(unsigned x, int n) {{
    for (int i = 0; i < n; i++)
        switch (i % 50) {{
        case 7: x = ways[0](x); break;
        case 9: case 11: x = hot_step(x + i); break;
        default: x = ways[i % 8 != 0](hot_step(x));
        }}
    return x;
}}
unsigned in_thread(unsigned x) {{ while (x % 9001) x = x * 5 + 1; return x; }}
unsigned in_child(unsigned x) {{ while (x % 9007) x = x * 5 + 3; return x; }}
unsigned unused(unsigned x, int n) {{ for (int i = 0; i < n; i++) x = x & 4 ? x / n : x * 3; return x; }}
"""
# Folded, `a * b + c` is 0x1p-54 for these numbers, and the processor makes it 0.
FLOATS = f"""
unsigned seed = 1;
double blend(double a, double b, double c) {{ unsigned x = seed; {CHURN} seed = x; return a * b + c; }}
void ten(int *k) {{ unsigned x = seed; {CHURN} seed = x; *k = 10; }}
double sum(int n) {{ double s = 0; for (int i = 0; i < n; i++) s += blend(0.1, 10, -1); return s; }}
double scaled(int n) {{ double s = 0; for (int i = 0, k; i < n; i++) ten(&k), s += 0.1 * k - 1; return s; }}
"""
MAIN = """
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
unsigned run(unsigned, int), in_thread(unsigned), in_child(unsigned);
double sum(int), scaled(int);
static void *thread(void *x) { return (void *)(long)in_thread((long)x); }
int main(int argc, char **argv) {
    pthread_t other;
    void *result;
    if (!fork()) _exit(in_child(argc) & 1);
    pthread_create(&other, 0, thread, (void *)7);
    pthread_join(other, &result);
    wait(0);
    printf("%u %p %a %a\\n", run(argc, 400000), result, sum(20000), scaled(20000));
}
"""
FLAGS = "-O2 -Wall -Werror -ffunction-sections"
OBJECTS = f"$CC {FLAGS} $LTO -c lib/mix.c floats.c kernel.c main.c"
BUILDS = {
    "archive": f"{OBJECTS} && rm -f a.a && ar rc a.a mix.o floats.o kernel.o && $CC main.o a.a -o app",
    "shared": f"$CC {FLAGS} -fPIC -fno-semantic-interposition -shared lib/mix.c -o libmix.so && "
    f"$CC {FLAGS} main.c floats.c kernel.c -L. -lmix -Wl,-rpath,$PWD -o app",
    "lto": f"LTO=-flto=thin; {OBJECTS} && $CC -O2 $LTO -fuse-ld=lld -Wl,--gc-sections main.o mix.o floats.o -o app",
}
CALLS = "grep -qsaF hot_step app libmix.so"
RUN = f'if {CALLS}; then echo 10; else echo 5; fi >> "$JOULES"; env -i ./app'


def prepared(project, build="archive", **table):
    set_up(project, **{"build": BUILDS[build], "run": RUN} | table).env.pop("CCWRAP_PROFILE")
    without_the_model(project).unlink()
    for name, text in {"lib/mix.c": LIBRARY, "floats.c": FLOATS, "kernel.c": KERNEL, "main.c": MAIN}.items():
        project.write(name, text)
    return project


def assert_used(project, build):
    """In another checkout, with no flag."""
    project.ok("cp", "-r", ".", "../elsewhere")
    project.ok("sh", "-c", BUILDS[build], CC=project.clang)
    project.stats()
    done = project.run("sh", "-c", BUILDS[build], cwd="../elsewhere", CC=CCWRAP)
    assert (done.returncode, done.stderr) == (0, b"") and project.stats()["profiled_functions"]
    assert project.ok("./app", cwd="../elsewhere") == project.ok("./app")
    assert [not project.run("sh", "-c", CALLS, cwd=at).returncode for at in (".", "../elsewhere")] == [True, False]


def test_a_profile_is_taken_kept_used_and_outlived(each_clang):
    project = prepared(each_clang, build := {19: "archive", 22: "shared"}[each_clang.major])
    assert project.explain("-O2", "kernel.c")["product"]["plan"]
    result = tune(project, "--budget", "0")
    assert result["profile"]["written"] and result["profile"]["estimates"]["gain"]["speedup"] == pytest.approx(2)
    assert result["estimates"]["over_clang"]["speedup"] == pytest.approx(2) and not result["trials"]["measured"]
    counts = {name: own for name, _, own in json.loads(project.read("ccwrap.profile"))["functions"]}
    assert {"in_thread", "in_child"} <= counts.keys() and counts["hot_step"] == [392000] and "unused" not in counts
    assert_used(project, build)

    ours, plain = (project.code(make(*FLAGS.split(), "lib/mix.c")) for make in (project.compile, project.plain))
    assert ours["unused"] == plain["unused"] and "$0x4d" in ours["run"] and "$0x4d" not in plain["run"]  # `even`
    assert "call" in project.code(project.compile(*FLAGS.split(), "floats.c"))["scaled"]  # which would fold if inlined
    assert project.compile("-O2", "kernel.c") == project.plain("-O2", "kernel.c")
    assert "cold" in project.explain("-O2", "kernel.c")["product"]["reasons"][0]
    for off in {"CCWRAP_PROFILE": 0}, {"CCWRAP_EXCLUDE": "lib/"}:
        assert project.compile("-O2", "lib/mix.c", CCWRAP_CLONES=0, **off) == project.plain("-O2", "lib/mix.c")
    assert "matches the code with 100%" in project.ok(CCWRAP, "tune", "--check")

    other = {"CCWRAP_CC": f"clang-{41 - project.major}"}
    assert f"is ignored: it was counted with clang {project.major}" in project.ok(CCWRAP, "doctor", **other)
    assert project.compile("-O2", "kernel.c", **other) != project.compile(
        "-O2", "kernel.c", compiler=other["CCWRAP_CC"]
    )

    project.write("lib/mix.c", project.read("lib/mix.c").replace(b"case 9:", b"case 9: if (x == 3) return 0;"))
    project.compile(*FLAGS.split(), "lib/mix.c")  # in silence
    stale = project.run(CCWRAP, "tune", "--check", "--json")
    assert stale.returncode == 1 and 0.1 < json.loads(stale.stdout)["profile"] < 0.9
    said = project.run(CCWRAP, "tune", "--check").stdout.decode()
    assert "run has changed or is gone" in said and "hot_step" not in said and "ccwrap.lock" not in said


def test_clangs_own_profile_would_change_these_results_and_the_planner_reads_it(project):
    prepared(project)
    project.write("short.c", KERNEL.replace("product", "few") + KERNEL.replace("product", "many"))
    calls = "static float a[9999], c[9999]; for (int i = 0; i < 30000; i++) few(3, 3, 3, a, a, c); many(90, 90, 90, a, a, c);"
    declared = "void few(int, int, int, float *, float *, float *), many(int, int, int, float *, float *, float *);"
    project.write("main.c", declared + MAIN.replace("wait(0);", "wait(0);" + calls))
    outputs = []
    for flag in "-w", "-fprofile-generate=.", "-fprofile-use=own.profdata":
        project.ok(project.clang, "-O2", flag, "main.c", "lib/mix.c", "floats.c", "kernel.c", "short.c", "-o", "app")
        outputs.append(project.ok("./app").split()[-2:])
        project.run("sh", "-c", "llvm-profdata-19 merge *.profraw -o own.profdata")
    assert outputs[0] == ["0x0p+0"] * 2 and outputs[2][0] != "0x0p+0"
    guessed, known = (project.explain("-O2", flag, "short.c") for flag in ("-w", "-fprofile-use=own.profdata"))
    assert guessed["few"]["plan"] == guessed["many"]["plan"] and guessed["few"]["plan"]["jams"][0]["factor"] > 3
    assert known["many"]["plan"]["jams"] and all(jam["factor"] <= 3 for jam in known["few"]["plan"].get("jams", []))
    assert not project.explain("-O2", "-fprofile-use=own.profdata", "kernel.c")["product"]["plan"]
    assert b"product.avx2" not in project.compile("-O2", "-fprofile-use=own.profdata", "kernel.c")


def test_under_lto_it_is_taken_and_used_in_the_linker(project):
    assert tune(prepared(project, "lto"), "--budget", "0")["profile"]["written"]
    assert_used(project, "lto")


def test_the_search_starts_from_the_profile_and_goes_on(project):
    set_up(project, run=f"sh has-clone || echo 5 >> $JOULES; {RUN.replace('env -i', '')}").env.pop("CCWRAP_PROFILE")
    steps = f"static unsigned hot_step(unsigned x) {{ {CHURN} return x; }}"
    project.write("lib/mix.c", steps + MIX.replace("return sum", "return hot_step(sum) + hot_step(k)"))
    result = tune(project, "--trials", "2")
    assert result["profile"]["written"] and result["estimates"]["over_clang"]["speedup"] == pytest.approx(3)
    assert project.explain("-O2", "lib/mix.c")["mix"]["origin"] == "lock" and project.ok("make", CC=CCWRAP)
    assert b"mix.avx2" in project.read("app") and b"hot_step" not in project.read("app")
    assert "stale: 0" in project.ok(CCWRAP, "tune", "--check")
    before = project.read("ccwrap.profile")
    assert "the present one is up to date" in project.ok(CCWRAP, "tune", "--budget", "0")
    assert project.read("ccwrap.profile") == before


def test_where_counts_cost_time_hot_code_is_left_as_it_is_and_cold_code_still_shrinks(project):
    prepared(project, run=RUN.replace("echo 10", "echo 4"))
    before = {name: project.compile(*FLAGS.split(), name) for name in ("lib/mix.c", "kernel.c")}
    said = project.ok(CCWRAP, "tune", "--budget", "0")
    assert "profile: 1.000x" in said and "it makes less code" in said and "commit it" in said
    assert (
        project.compile(*FLAGS.split(), "kernel.c") == project.plain(*FLAGS.split(), "kernel.c") != before["kernel.c"]
    )
    assert project.code(project.compile(*FLAGS.split(), "lib/mix.c"))["run"] == project.code(before["lib/mix.c"])["run"]
    assert "matches the code with 100%" in project.ok(CCWRAP, "tune", "--check")


def test_one_that_does_not_win_is_not_kept_and_thinlto_is_advised(project):
    set_up(project, run='if grep -qa LLD app; then echo 4; else echo 5; fi >> "$JOULES"; ./app').env.pop(
        "CCWRAP_PROFILE"
    )
    project.write("main.c", project.read("main.c").replace(b"4000 + argc", b"900 + argc"))
    said = project.ok(CCWRAP, "tune", "--trials", "0")
    assert "no new profile: it did not beat" in said and "ccwrap.profile" not in project.files()
    assert "ThinLTO makes clang's build 1.250x" in said and "add -flto=thin" in said
    again = project.run(CCWRAP, "tune", "--budget", "0")
    assert b"counting" not in again.stderr and b"--fresh tries again" in again.stdout and b"ThinLTO" in again.stdout


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "delete it"),
        ('{\n<<<<<<< ours\n"version": 1', "ccwrap.profile:2: a merge conflict"),
        ('{"version": 2}', "upgrade ccwrap"),
        (
            '{"version": 1, "compiler": "19", "workload": "", "functions": [["f", "0123456789ab", [-1]]], "idle": []}',
            "-1",
        ),
    ],
)
def test_a_damaged_profile_is_named(project, text, words):
    project.write("ccwrap.profile", text)
    done = project.run(CCWRAP, "-O2", "-c", "kernel.c")
    assert done.returncode == 1 and words in done.stderr.decode() and "kernel.o" not in project.files()
