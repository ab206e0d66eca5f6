"""The ways in: build systems, the launcher form, shims, ccache and an installed wheel."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from ccwrap.core import installation, toolchain
from ccwrap.core.plugin import Plugin
from tests.support.project import CCWRAP, KERNEL

CMAKE = """cmake_minimum_required(VERSION 3.21)
project(p C CXX)
if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang OR NOT CMAKE_AR OR NOT CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  message(FATAL_ERROR "the compiler was not recognised")
endif()
add_library(k STATIC kernel.c other.cpp)
add_executable(app main.c)
target_link_libraries(app k)
"""
BUILDS = {
    "make": "mkdir out && make CC=ccwrap CXX=ccwrap++ CFLAGS=-O2 CXXFLAGS=-O2",
    "ninja": "ninja",
    "cmake": 'cmake -B out --toolchain "$(ccwrap path cmake)" -DCMAKE_BUILD_TYPE=Release && cmake --build out',
    "cmake-launcher": "CC=clang-19 CXX=clang++-19 cmake -B out -GNinja -DCMAKE_BUILD_TYPE=RelWithDebInfo"
    " -DCMAKE_C_COMPILER_LAUNCHER=ccwrap -DCMAKE_CXX_COMPILER_LAUNCHER=ccwrap && ninja -C out",
    "cmake-lto": "CC=ccwrap CXX=ccwrap++ cmake -B out -GNinja -DCMAKE_BUILD_TYPE=Release"
    " -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld && ninja -C out",
    "meson": 'meson setup --native-file "$(ccwrap path meson)" --buildtype=release out && ninja -C out',
    "autotools": "autoreconf -i && mkdir out && cd out && ../configure CC=ccwrap CXX=ccwrap++ --disable-static && make",
}


def path_with(*folders):
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


@pytest.mark.parametrize("system", BUILDS)
def test_build_systems(project, system):
    expected = project.output_of(project.clang, "kernel.c", "main.c")
    project.write("other.cpp", KERNEL)
    project.write("CMakeLists.txt", CMAKE)
    project.write("meson.build", "project('p', 'c', 'cpp')\nexecutable('app', 'main.c', 'kernel.c', 'other.cpp')\n")
    project.write("GNUmakefile", "out/app: main.o kernel.o other.o\n\t$(CXX) $^ -o $@\n")
    project.write(
        "build.ninja",
        "rule cc\n  command = ccwrap -O2 -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc\n"
        "rule ld\n  command = ccwrap++ $in -o $out\n"
        "build 1.o: cc main.c\nbuild 2.o: cc kernel.c\nbuild 3.o: cc other.cpp\nbuild out/app: ld 1.o 2.o 3.o\n",
    )
    project.write(
        "configure.ac",
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_PROG_CXX\nLT_INIT\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    )
    project.write(
        "Makefile.am",
        "lib_LTLIBRARIES = libk.la\nlibk_la_SOURCES = kernel.c other.cpp\n"
        "bin_PROGRAMS = app\napp_SOURCES = main.c\napp_LDADD = libk.la\n",
    )
    project.ok("sh", "-c", BUILDS[system], PATH=path_with(Path(CCWRAP).parent))
    assert project.ok("out/app") == expected
    assert project.stats()["planned_functions"] == 2


def test_the_launcher_form_chooses_the_compiler(project):
    assert project.compile("clang-22", "-O2", "plain.c") == project.compile("-O2", "plain.c", compiler="clang-22")
    assert project.compile("clang-22", "-O2", "kernel.c") == project.compile("-O2", "kernel.c", CCWRAP_CC="clang-22")


def test_the_launcher_form_always_runs_the_compiler_that_is_named(project):
    project.script("mpicc", 'exec gcc -DWRAPPED "$@"')
    project.script("icx", f'exec {project.clang} -DWRAPPED "$@"')
    project.write("a.c", f"#ifdef WRAPPED\n{KERNEL}\n#endif\n")
    env = {"PATH": path_with(project.root / "bin")}
    for name in "gcc", "mpicc":
        assert project.compile(name, "-O2", "a.c", **env) == project.compile("-O2", "a.c", compiler=name, **env)
    assert project.stats()["bypassed"] == {"not-clang": 2}
    assert b"product.avx2" in project.compile("icx", "-O2", "a.c", **env)
    project.ok(project.clang, "-shared", "-fPIC", "kernel.c", "-o", "k.so.1")  # an input that is executable
    project.ok(CCWRAP, "./k.so.1", "main.c")
    assert project.ok("./a.out")


def test_shims_run_the_next_program_unless_enabled(project):
    shims = project.ok(CCWRAP, "path", "shims").strip()
    for name in "cc", "c++", "clang", "clang++":
        project.script(name, f'[ "$1" = stats ] && echo next {name} || exec clang-22 "$@"')
    env = {"PATH": path_with(shims, project.root / "bin"), "CCWRAP_CC": None}
    for name in "cc", "c++", "clang", "clang++":
        assert project.ok(name, "stats", **env) == f"next {name}\n"
    assert project.compile("-O2", "kernel.c", compiler="clang", **env) == project.compile(
        "-O2", "kernel.c", compiler="clang-22"
    )
    assert project.stats()["misses"] == 0
    for name in "cc", "c++", "clang", "clang++":
        project.ok(name, "-O2", "-w", "-c", "kernel.c", CCWRAP_ENABLE=1, **env)
    stats = project.stats()
    assert stats["planned_functions"] + stats["hits"] == 4


def test_enable_0_turns_it_off(project):
    assert project.compile("-O2", "kernel.c", CCWRAP_ENABLE=0) == project.plain("-O2", "kernel.c")
    assert project.stats()["misses"] == 0


@pytest.mark.parametrize("setting", [None, "ccwrap", CCWRAP])
def test_it_never_finds_itself(project, setting):
    links = project.root / "links"
    links.mkdir()
    (links / "clang").symlink_to(CCWRAP)
    (links / "clang-19").symlink_to(CCWRAP)
    env = {
        "PATH": path_with(links, Path(CCWRAP).parent),
        "CC": "ccwrap",
        "CCWRAP_CC": setting,
        "CCWRAP_ENABLE": 1,
    }
    for compiler in CCWRAP, "clang-19":
        assert project.compile("-O2", "kernel.c", compiler=compiler, **env) != project.plain("-O2", "kernel.c")


def ccache_counts(project):
    rows = dict(line.split("\t") for line in project.ok("ccache", "--print-stats").splitlines())
    return int(rows["direct_cache_hit"]) + int(rows["preprocessed_cache_hit"]), int(rows["cache_miss"])


@pytest.mark.parametrize("check", ["mtime", "%compiler% identity"])
def test_behind_ccache_whose_key_follows_the_lock_file_and_the_models(project, check):
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
    project.env.update(CCACHE_COMPILERCHECK=check, CCWRAP_MODELS=str(models))
    source = project.folder / "kernel.c"

    def build():  # from outside the tree, where only the source leads to the lock file
        return project.compile(CCWRAP, "-O2", source, compiler="ccache", cwd=project.tmp)

    assert build() == build() != project.plain("-O2", source)
    assert ccache_counts(project) == (1, 1)
    project.lock(product="")
    assert build() == project.plain("-O2", source)
    (models / "loops.onnx").touch()
    build()
    assert ccache_counts(project) == (2, 2)
    (card := models / "loops.json").write_text(card.read_text() + " ")
    build()
    assert ccache_counts(project) == (2, 3)


@pytest.mark.parametrize(("tool", "flags"), [("ninja", "-O2"), ("make", "-O2"), ("ninja", "-O2 -flto=thin")])
def test_a_change_to_the_projects_files_rebuilds_with_ccache_in_front(project, tool, flags):
    project.folder = project.folder.rename(project.root / "my #1 $project")
    source = project.folder / "kernel.c" if tool == "make" else "kernel.c"
    compiler, link = f"ccache {CCWRAP} {flags}", f"{CCWRAP} {flags} -fuse-ld=lld -shared k.o -o k.so"
    project.write("build.ninja", f"rule cc\n  command = {compiler} -MD -MF k.d -c $in -o $out\n  depfile = k.d\n  deps = gcc\nrule ld\n  command = {link}\nbuild k.o: cc kernel.c\nbuild k.so: ld k.o\n")  # fmt: skip
    project.write("Makefile", f"k.so: k.o\n\t{link}\nk.o:\n\t{compiler} -MMD -c '{str(source).replace('$', '$$')}' -o $@\n-include k.d\n")  # fmt: skip

    def is_wide():
        project.ok(tool)
        assert "-o" not in project.ok(tool, "-n", *["-v"] * (tool == "ninja"))
        return b"product.avx2" in project.read("k.so")

    project.lock(product='clone = "avx2"')
    assert is_wide()
    project.write("ccwrap.toml", "")
    project.lock(product="")
    assert not is_wide()
    project.lock(product='clone = "avx2"')
    assert is_wide()
    project.write("ccwrap.toml", "enable = false")
    assert not is_wide()
    project.write("ccwrap.toml", "")
    assert is_wide()
    (project.folder / "ccwrap.lock").unlink()
    project.ok(tool)


@pytest.mark.parametrize("form", ["launcher", "setting", "links"])
def test_in_front_of_ccache_plans_are_ours_and_bypasses_are_its(project, form):
    (project.root / "clang-19").symlink_to(shutil.which("ccache"))
    first = ["ccache", "clang-19"] if form == "launcher" else []
    env = {
        "setting": {"CCWRAP_CC": "ccache clang-19"},
        "links": {"CCWRAP_CC": None, "PATH": path_with(project.root)},
    }.get(form, {})
    for _ in range(2):
        assert project.compile(*first, "-O2", "kernel.c", **env) != project.plain("-O2", "kernel.c")
        assert project.compile(*first, "-O1", "kernel.c", **env) == project.plain("-O1", "kernel.c")
    assert ccache_counts(project) == (1, 1)


def test_a_wheel_installed_elsewhere_carries_its_models_and_toolchain_files(project):
    checkout, prefix = Path(__file__).parents[2], project.root / "a prefix"
    project.ok(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", project.root, cwd=checkout)
    (sdist,) = project.root.glob("*.tar.gz")
    project.ok(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation", sdist)
    project.ok(sys.executable, "-m", "venv", "--without-pip", prefix)
    (wheel,) = project.folder.glob("*.whl")
    project.ok(
        sys.executable,
        "-m",
        "pip",
        "--python",
        prefix / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        wheel,
    )
    packages = next(prefix.glob("lib/*/site-packages"))
    for pattern in (
        "numpy*",
        "llvmlite*",
        "onnxruntime*",
        "filelock",
        "tomlkit",
        "tqdm",
    ):  # the dependencies, and not torch
        for path in Path(sysconfig.get_path("purelib")).glob(pattern):
            (packages / path.name).symlink_to(path)
    installed = prefix / "bin" / "ccwrap"
    assert f"{prefix}/bin/python' -m pip install 'ccwrap[report]'" in project.run(installed, "report").stderr.decode()
    (built := packages / "ccwrap/data/build/plugins").mkdir(parents=True)
    (damaged := built / os.path.basename(Plugin(toolchain.find(project.clang, False, "")).path())).write_text("junk")
    assert b"opt cannot load" in project.run(installed, "doctor").stdout
    damaged.unlink()
    # What pipx adds: an option in the first line, its record, and a link in another folder.
    (main := prefix / "bin/ccwrap-main").write_text(main.read_text().replace("\n", " -E\n", 1))
    (prefix / "pipx_metadata.json").touch()
    (linked := project.root / "ccwrap").symlink_to(installed)
    assert b"pipx runpip 'a prefix' install 'ccwrap[report]'" in project.run(linked, "report").stderr
    assert b"a clone of ccwrap's repository" in project.run(installed, "train").stderr
    assert not (packages / "ccwrap/data/models/labels").exists()
    # The scripts work, the first use builds the pass plugin, and another copy's objects are hits.
    project.stats()
    assert project.compile("-O2", "kernel.c", compiler=installed) != project.plain("-O2", "kernel.c")
    assert project.compile("-O2", "kernel.c", compiler=installed) == project.compile("-O2", "kernel.c")
    assert project.stats()["hits"] == 2 and project.ok(installed, "identity") == project.ok(CCWRAP, "identity")
    shim = project.ok(installed, "path", "shims").strip() + "/c++"
    assert "clang version" in project.ok(shim, "--version", CCWRAP_ENABLE=1)
    assert "starts Python until" in project.ok(installed, "doctor")
    assert "launcher native" in project.ok(linked, "doctor", "--fix") and installed.read_bytes()[:4] == b"\x7fELF"
    assert project.ok(installed, "doctor").count(str(packages)) == 2
    assert "clang version" in project.ok(f"{installed}++", "--version")
    for what in "cmake", "meson":
        assert Path(project.ok(installed, "path", what).strip()).is_file()
    assert "clang version" in project.ok(
        project.ok(installed, "path", "shims").strip() + "/c++", "--version", CCWRAP_ENABLE=1
    )
