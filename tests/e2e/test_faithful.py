"""Status, both streams and every file are plain clang's, cold and from the cache."""

import os
import shlex
import sys

import pytest

from tests.support.project import CCWRAP, KERNEL, PLAIN

WARNING = "int unused(void) { int x; return 0; }\n"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("-c kernel.c", "opt-level"),
        ("-O3 -O0 -c kernel.c", "opt-level"),
        ("-O1 -c kernel.c", "opt-level"),
        ("-O -c kernel.c", "opt-level"),
        ("-Og -c kernel.c", "opt-level"),
        ("-O2 -Os -flto -c kernel.c", "lto"),
        ("-O2 -fsanitize=address -c kernel.c", "instrumented"),
        ("-O2 --coverage -c kernel.c", "instrumented"),
        ("-O2 -E kernel.c -o -", "no-object"),
        ("-O2 -c -E kernel.c", "no-object"),
        ("-O2 -S kernel.c -o -", "no-object"),
        ("-O2 -E -dM - </dev/null", "no-object"),
        ("-O2 -MM kernel.c", "no-object"),
        ("-O2 -xc -c - -o a.o <kernel.c", "stream"),
        ("-O2 -c kernel.c -o -", "stream"),
        ("-O2 -c kernel.c -o /dev/null", "stream"),
        ("-O2 -c kernel.c -MD -MF /dev/stdout | cat", "stream"),
        ("-O2 -c missing.c", "stream"),
        ("-O2 -c a.s", "language"),
        ("-O2 -c a.S", "language"),
        ("-O2 -c a.ll", "language"),
        ("-O2 -xc-header plain.c -o plain.pch -Xclang -fno-pch-timestamp", "language"),
        ("-O2 -mllvm -force-vector-width=2 -c kernel.c", "compiler-internals"),
        ("-O2 -fplugin=missing.so -c kernel.c", "compiler-internals"),
        ("-O2 --no-such-option -c kernel.c", "unknown-option"),
        ("-O2 -fembed-bitcode=marker -c kernel.c", "several-steps"),
        ("-O2 -c kernel.c -o", "unknown-option"),
        ("-O2 -c -- kernel.c", "unknown-option"),
        ("-O2 -c @missing", "response-file"),
        ("--version", "no-source"),
        ("--help", "no-source"),
        ("-print-prog-name=ar", "no-source"),
        ("", "no-source"),
    ],
)
def test_bypasses(project, arguments, reason):
    project.write("a.s", "nop\n")
    project.write("a.S", "#define X nop\nX\n")
    project.write("a.ll", "define void @f() { ret void }\n")
    stats = project.assert_like_clang(f"$CC {arguments}", runs=1)
    assert (stats["bypassed"], stats["misses"]) == ({reason: 1}, 0)


def test_linking_objects_is_a_bypass(project):
    project.ok(project.clang, "-c", "kernel.c", "main.c")
    assert project.assert_like_clang("$CC -O2 kernel.o main.o -o app -lm")["bypassed"] == {"no-source": 2}


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("-c kernel.c", "kernel.o"),
        ("-O0 -O3 -c kernel.c -o first.o -osecond.o", "second.o"),
        ("-c -MD kernel.c", "kernel.o"),
        ("-c -MMD -MP kernel.c -o 'sub.dir/a b$#'", "sub.dir/a b$#"),
        ("-c -MD kernel.c -o sub.dir/a.b.obj", "sub.dir/a.b.obj"),
        ("-c -MD -MF deps -MT 'x y' -MQ 'z$' kernel.c", "kernel.o"),
        ("-c -MD -MF /dev/null kernel.c", "kernel.o"),
        ("-c -MFunused kernel.c", "kernel.o"),
        ("-c -Wp,-MMD,.a.d -Wp,-D_FORTIFY_SOURCE=2 kernel.c -o a.o", "a.o"),
        ("-c -x c++ kernel.c -x none", "kernel.o"),
        ("-c -g kernel.c -lm -L.", "kernel.o"),
        ("-c -Werror -Wall -fPIC -fno-plt -march=native -pipe -pthread kernel.c", "kernel.o"),
        ("@outer.rsp", "a b.o"),
    ],
)
def test_planned_compiles(each_clang, arguments, output):
    each_clang.write("sub.dir/a b.c", KERNEL)
    each_clang.write("outer.rsp", "\ufeff-c\r\n@inner.rsp\r\n-MD -DX='\"1 2\"'\r\n")
    each_clang.write("inner.rsp", '"sub.dir/a b.c" -o a\\ b.o')
    stats = each_clang.assert_like_clang(f"$CC -O2 {arguments}", planned=[output])
    assert (stats["misses"], stats["hits"], stats["planned_functions"]) == (1, 1, 1)


@pytest.mark.parametrize("flags", ["-O2", "-O3 -g", "-O3 -xc++"])
def test_a_file_without_a_plan_gets_clangs_own_bytes(each_clang, flags):
    stats = each_clang.assert_like_clang(f"$CC {flags} -c plain.c")
    assert (stats["misses"], stats["hits"], stats["abstained_functions"]) == (1, 1, 1)


def test_identical_sources_get_their_own_dependency_files(project):
    for name in "one", "two":
        project.write(f"{name}/a.c", '#include "a.h"\n' + PLAIN)
        project.write(f"{name}/a.h", "")
    assert project.assert_like_clang("$CC -O2 -MD -c one/a.c -o 1.o; $CC -O2 -MD -c two/a.c -o 2.o")["hits"] == 3


def test_several_sources_in_one_compile(each_clang):
    each_clang.write("warns.c", WARNING)
    stats = each_clang.assert_like_clang("$CC -O2 -Wall -MD -c plain.c kernel.c warns.c -lm", ["kernel.o"])
    assert (stats["planned_functions"], stats["hits"]) == (1, 3)


@pytest.mark.parametrize("flags", ["-O2", "-O3 -g -MD"])
def test_compiling_and_linking_in_one_command(each_clang, flags):
    each_clang.ok("sh", "-c", f"{each_clang.clang} -c plain.c && ar rc lib.a plain.o")
    each_clang.write("other.txt", WARNING)
    command = f"$CC {flags} -Wall kernel.c -xc other.txt -xnone main.c lib.a -o app -lm && ./app"
    stats = each_clang.assert_like_clang(command, ["app"])
    assert (stats["planned_functions"], stats["hits"]) == (1, 3)


def test_line_breaks_in_the_arguments_of_a_command_that_links(project):
    command = """$CC -O2 '-DX="a\\"\n' -w kernel.c main.c -Wl,-rpath,'one\n "two\rthree' -o 'a\nb'"""
    assert project.assert_like_clang(command, ["a\nb"])["planned_functions"] == 1


def test_a_program_without_a_plan_is_clangs_own(each_clang):
    each_clang.write("a.c", "int main(void) { return 0; }")
    assert each_clang.assert_like_clang("$CC -O2 -g -s -x c a.c plain.c -Wl,-v")["hits"] == 2


def test_an_error_in_one_of_several_sources(project):
    project.write("bad.c", WARNING + "int f(void) { return nothing; }")
    project.assert_like_clang("$CC -O2 -Wall -c kernel.c bad.c plain.c; $CC -O2 kernel.c bad.c main.c")


def test_a_failing_link_gives_its_error_once(project):
    done = project.run(CCWRAP, "-O2", "kernel.c", "-o", "app")
    assert done.returncode == 1 and done.stderr.count(b"undefined reference to `main'") == 1
    assert not (project.folder / "app").exists()


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        (WARNING, "-Wall"),
        (WARNING, "-Wall -fcolor-diagnostics"),
        ('#pragma clang diagnostic ignored "-Wunused-variable"\n' + WARNING, "-Wall -Werror"),
        ("void use(char *); void big(void) { char a[9999]; use(a); }\n", "-Wframe-larger-than=5000"),
        ('void old(void) __attribute__((warning("old"))); void f(void) { old(); }\n', ""),
        ('void f(void) { __asm__(".print \\"on standard output\\""); }\n', ""),
        ('void f(void) { __asm__(".warning \\"from the assembler\\""); }\n', ""),
        ('void g(void); void f(int n) { _Pragma("clang loop vectorize(enable)") while (n--) g(); }\n', ""),
    ],
)
def test_each_warning_is_given_once_with_its_caret_on_every_build(each_clang, source, flags):
    each_clang.write("a.c", source + KERNEL)
    each_clang.assert_like_clang(f"$CC -O2 {flags} -c a.c", ["a.o"])


@pytest.mark.parametrize(
    "source",
    ["int f(void) { return nothing; }\n", WARNING, 'void f(void) { __asm__("no such instruction"); }\n'],
)
def test_errors_and_the_removal_of_an_old_object(each_clang, source):
    each_clang.write("a.c", KERNEL)
    each_clang.ok(CCWRAP, "-O2", "-Wall", "-Werror", "-c", "a.c")
    each_clang.write("a.c", source + KERNEL)
    each_clang.assert_like_clang("$CC -O2 -Wall -Werror -MD -c a.c")
    assert not (each_clang.folder / "a.o").exists()


def test_colour_on_a_terminal(project):
    project.write("a.c", WARNING + KERNEL)
    spawn = "import os, pty; pty.spawn([os.environ['CC'], '-O2', '-Wall', '-c', 'a.c'])"
    command = f"{sys.executable} -c {shlex.quote(spawn)} >seen"
    project.assert_like_clang(command, ["a.o"], TERM="xterm", NO_COLOR=None)
    assert b"\x1b[" in project.read("seen")


@pytest.mark.parametrize(
    "name",
    [
        "with space.c",
        os.fsdecode(b"caf\xe9.c"),
        "./-dash.c",
        "q\"u$o\\te'.c",
        "/".join(["d" * 200] * 8) + "/a.c",
    ],
)
def test_names(project, name):
    project.write(name, KERNEL)
    output = os.path.normpath(name + ".o")
    stats = project.assert_like_clang(f"$CC -O2 -g -MD -c {shlex.quote(name)} -o {shlex.quote(name)}.o", [output])
    assert stats["hits"] == 1


def test_an_output_folder_that_is_missing(project):
    project.compile("-O2", "plain.c")
    project.assert_like_clang("$CC -O2 -MD -MF a.d -c plain.c -o no/a.o")


def test_the_interpreter_does_not_leak(project):
    project.write("os.py", "raise SystemExit('the build had this on PYTHONPATH')")
    seen = f'echo "${{LC_CTYPE-unset}} $PYTHONHOME $(grep SigIgn /proc/$$/status | cut -c18-) $(readlink /proc/$$/fd/7)" >>{project.root}/seen'
    spy = project.script("clang", f'case "$*" in *kernel.c\\ -c*) {seen};; esac; exec {project.clang} "$@"')
    env = {
        "PYTHONHOME": "/nowhere",
        "PYTHONPATH": project.folder,
        "LANG": "C",
        "LC_ALL": None,
        "LC_CTYPE": None,
    }
    for compiler, level in (spy, "-O2"), (CCWRAP, "-O2"), (CCWRAP, "-O0"):
        project.ok("sh", "-c", f"{compiler} {level} kernel.c -c 7<main.c", CCWRAP_CC=spy, **env)
    lines = (project.root / "seen").read_text().splitlines()
    assert len(lines) == 3 and len(set(lines)) == 1 and lines[0].startswith("unset /nowhere")
    assert project.stats()["planned_functions"] == 1


def test_a_compile_imports_nothing_slow(project):
    main = os.path.join(os.path.dirname(CCWRAP), "ccwrap-main")
    slow = {
        "re",
        "enum",
        "typing",
        "dataclasses",
        "json",
        "subprocess",
        "argparse",
        "hashlib",
        "numpy",
        "filelock",
    }
    project.write("ccwrap.toml", "timeout = 60")
    project.compile("-O2", "kernel.c")
    for arguments in ["-c", "plain.c"], ["-O2", "-c", "main.c"], ["-O2", "-c", "kernel.c"], ["-O3", "-c", "kernel.c"]:
        report = project.run(sys.executable, "-I", "-S", "-Ximporttime", main, CCWRAP, "", *arguments).stderr.decode()
        imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
        assert "ccwrap.driver.wrapper" in imported and not imported & slow
