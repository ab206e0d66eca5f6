"""Clang as teams have it: with configuration files, under other names, and with everyday options."""

import json
import os
import shutil

import pytest

from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.driver import bypass, self_test
from ccwrap.driver.command import Command
from tests.support.cross import AARCH64
from tests.support.project import CCWRAP, KERNEL, MAIN

DEBIAN = "-g -O2 -ffile-prefix-map=/a=. -fstack-protector-strong -fstack-clash-protection -Wformat -Werror=format-security -fcf-protection -Wdate-time -D_FORTIFY_SOURCE=2"
FEDORA = "-O2 -fexceptions -g -grecord-gcc-switches -pipe -Wall -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS --config=./redhat.cfg -fstack-protector-strong -m64 -march=x86-64 -mtune=generic -fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
CONDA = "-march=nocona -mtune=haswell -ftree-vectorize -fPIC -fstack-protector-strong -fno-plt -O2 -ffunction-sections -pipe -isystem /opt/include -DNDEBUG -D_FORTIFY_SOURCE=2"


@pytest.mark.parametrize(
    ("options", "others", "is_cached"),
    [
        (DEBIAN, [], True),
        (FEDORA, [], False),
        (CONDA, [], True),
        ("-O2 -Wa,--noexecstack", [], True),
        ("-O2 -g -gsplit-dwarf", ["kernel.dwo"], False),
        ("-O2 -fstack-usage", ["kernel.su"], False),
        ("-O2 -mllvm -inline-threshold=500", [], False),
        ("-O2 -Xpreprocessor -DA -fmodules -fmodules-cache-path=../modules", [], False),
        ("-O2 -fno-assume-sane-operator-new", [], False),
        ("-O2 -Rpass=loop-unroll", [], False),
    ],
)
def test_everyday_options_get_plans(project, options, others, is_cached):
    project.write("redhat.cfg", "# hardening\n-fPIE\n")
    stats = project.assert_like_clang(f"$CC {options} -c kernel.c", planned=["kernel.o", *others])
    assert (stats["bypassed"], stats["hits"], stats["planned_functions"]) == ({}, is_cached, 2 - is_cached)


def test_reports_are_written_each_time_and_a_recorded_command_is_the_users(project):
    for _ in range(2):
        project.ok(CCWRAP, "-O2", "-ftime-trace", "-frecord-command-line", "-c", "kernel.c")
        assert json.loads(project.read("kernel.json"))["traceEvents"]
        (project.folder / "kernel.json").unlink()
    assert b"-frecord-command-line" in project.read("kernel.o") and b"plugin" not in project.read("kernel.o")
    assert project.stats()["planned_functions"] == 2


def test_split_debug_information_describes_the_planned_code(project):
    project.assert_same_results("kernel.c", "main.c", flags=("-O2", "-g", "-gsplit-dwarf"), planned=1)
    assert "No errors" in project.ok(f"llvm-dwarfdump-{project.major}", "--verify", "kernel.c.dwo")


@pytest.fixture
def configured(project):
    """A clang in a folder of its own, under a target's name."""
    real = os.path.realpath(project.clang)
    (folder := project.root / "prefix/bin").mkdir(parents=True)
    shutil.copy(real, folder / "x86_64-pc-linux-gnu-clang")
    (folder.parent / "lib").symlink_to(os.path.dirname(real) + "/../lib")
    (folder / "unrelated.cfg").write_text("-O0\n")
    project.env["CCWRAP_CC"] = str(folder / "x86_64-pc-linux-gnu-clang")
    return folder / "x86_64-pc-linux-gnu.cfg"


def test_a_configuration_file_is_heeded_and_a_change_to_it_misses_the_cache(project, configured):
    configured.write_text("--sysroot=/\n-isystem <CFGDIR>\n")
    first = project.compile("-O2", "kernel.c")
    configured.write_text("-ffunction-sections\n")
    assert b".text.product" in project.compile("-O2", "kernel.c") and b".text.product" not in first
    assert project.stats()["planned_functions"] == 2
    linked = project.run(CCWRAP, "-O2", "kernel.c", "main.c")
    assert (linked.returncode, linked.stderr) == (0, b"")


def test_a_toolchain_that_prevents_every_plan_is_named_once_and_never_to_a_probe(project, configured):
    configured.write_text("-flto\n")
    shutil.copy(project.folder / "plain.c", project.folder / "conftest.c")
    strict = project.run(CCWRAP, "-O2", "-c", "kernel.c")
    assert strict.returncode == 1 and b"strict is set, and nothing is planned" in strict.stderr
    said = [
        project.run(CCWRAP, "-O2", *words.split(), CCWRAP_STRICT=0).stderr
        for words in ("-MD -c conftest.c", "-c plain.c", "-MD -c kernel.c", "-MD -c kernel.c")
    ]
    assert [each.count(b"\n") for each in said] == [0, 0, 1, 0] and b"a configuration file" in said[2]
    assert "-flto; move that to the command" in project.run(CCWRAP, "doctor").stdout.decode()


def test_a_newer_clang_is_trusted_once_it_passes_the_self_test(project, monkeypatch):
    monkeypatch.setenv("CCWRAP_DIR", str(project.cache))
    monkeypatch.setattr(bypass, "SUPPORTED", (19,))
    command, newer = Command(["-O2", "-c", str(project.folder / "kernel.c")]), toolchain.find("clang-22", False, "")
    assert bypass.obstacle(command, Settings(), newer) is None
    monkeypatch.setenv("CCWRAP_DIR", str(project.root / "other"))
    monkeypatch.setattr(self_test, "_printed", lambda _, content: content)  # as if each plan changed the output
    assert "a plan changes a result" in str(bypass.obstacle(command, Settings(), newer))


def test_aarch64_gets_jams_by_default_with_the_same_fused_results_in_any_rounding_mode(each_clang):
    by_rows = "for (int k = 0; k < p; k++) for (int j = 0; j < m; j++) c[i * m + j] += a[i * p + k] * b[k * m + j];"
    each_clang.write("kernel.c", KERNEL[: KERNEL.index("for (int j")] + by_rows + "}")
    start = "#include <fenv.h>\n#include <stdlib.h>\n" + MAIN
    each_clang.write("main.c", start.replace("(void)argv;", 'if (getenv("DOWN")) fesetround(FE_DOWNWARD);'))
    printed = {}
    for compiler in each_clang.clang, CCWRAP:
        each_clang.ok(compiler, AARCH64, "-O2", "-static", "-fuse-ld=lld", "kernel.c", "main.c", "-lm", "-o", "app")
        printed[compiler] = [each_clang.ok("qemu-aarch64", "app", DOWN=down) for down in (None, 1)]
    assert printed[CCWRAP] == printed[each_clang.clang] and len(set(printed[CCWRAP])) == 2
    code = "".join(each_clang.code(each_clang.compile(AARCH64, "-O2", "kernel.c")).values())
    assert "fmla" in code and "FPCR" in code and each_clang.stats()["planned_functions"]


@pytest.mark.parametrize("flags", ["-Werror", ""])
def test_a_plan_never_takes_a_frame_over_the_users_limit(project, flags):
    project.lock(product="jams = [{ loop = 1, factor = 32 }]")
    stats = project.assert_like_clang(f"$CC -O2 {flags} -Wframe-larger-than=128 -c kernel.c", runs=1)
    assert stats["bypassed"] == {"frame-size": 1}
    project.assert_like_clang(f"$CC -O2 {flags} -Wframe-larger-than=9000 -c kernel.c", ["kernel.o"], runs=1)
