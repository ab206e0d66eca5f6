"""What hits, what must miss, and what damage and the size limit do."""

import os
import shutil

import pytest

from ccwrap.core import installation
from ccwrap.core.store import Store
from ccwrap.driver import counters
from tests.support.project import CCWRAP, KERNEL, PLAIN

pytestmark = pytest.mark.cold


def test_an_unused_declaration_is_a_hit_with_its_own_warnings(each_clang):
    each_clang.write("a.c", '#include "a.h"\n' + KERNEL)
    each_clang.write("a.h", "")
    first = each_clang.compile("-O2", "a.c")
    each_clang.write("a.h", "int unused(void);\n#warning new\n")
    done = each_clang.run(CCWRAP, "-O2", "-c", "a.c")
    assert b"#warning new" in done.stderr and each_clang.read("a.o") == first
    assert each_clang.stats()["hits"] == 1


@pytest.mark.parametrize("debug", [False, True])
def test_another_checkout_hits(project, debug):
    objects = []
    for name in "one", "two":
        source = project.write(f"{name}/src/a.c", KERNEL)
        flags = ["-g", f"-ffile-prefix-map={project.folder / name}=."] * debug
        objects.append(project.compile("-O2", *flags, f"-I{source.parent}", source, cwd=name))
    assert project.stats()["hits"] == 1
    assert objects[0] == objects[1] == project.compile("-O2", *flags, source, cwd=name, CCWRAP_DIR=project.root / "new")


@pytest.mark.parametrize(
    "flag", ["-O3", "-fno-vectorize", "-ffunction-sections", "-march=x86-64-v3", "-fno-ident", "-g"]
)
def test_a_flag_that_changes_the_object_misses(project, flag):
    project.compile("-O2", "main.c")
    assert project.compile("-O2", flag, "main.c") == project.compile(
        "-O2", flag, "main.c", CCWRAP_DIR=project.root / "new"
    )
    assert project.stats()["hits"] == 0


def test_native_is_resolved_so_that_two_cpus_can_share_a_cache(project):
    resolve = 'for a; do shift; [ "$a" = -march=native ] && a=-march=$CPU; set -- "$@" "$a"; done'
    clang = project.script("clang", f'{resolve}; exec {project.clang} "$@"')
    objects = [
        project.compile("-O2", "-march=native", "kernel.c", CCWRAP_CC=clang, CPU=cpu) for cpu in ("k8", "znver3", "k8")
    ]
    assert objects[0] == objects[2] != objects[1]
    assert project.stats()["hits"] == 1


def test_a_compiler_upgraded_in_place_misses(project):
    for major in 19, 22:
        clang = project.script("clang", f'exec clang-{major} "$@"')
        assert project.compile("-O2", "plain.c", CCWRAP_CC=clang) == project.compile("-O2", "plain.c", compiler=clang)
    assert project.stats()["hits"] == 0


def test_the_toolchains_libraries_are_part_of_its_identity(project):
    project.compile("-O2", "plain.c")
    (facts,) = project.cache.glob("memos-*/toolchain-*")
    assert b"libLLVM" in facts.read_bytes() and b"libclang-cpp" in facts.read_bytes()


def test_a_compiler_and_models_that_are_installed_anew_still_hit(project):
    identities = set()
    for _ in range(2):
        shutil.rmtree(project.root / "models", ignore_errors=True)
        models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
        env = {"CCWRAP_CC": project.script("clang", f'exec {project.clang} "$@"'), "CCWRAP_MODELS": models}
        project.compile("-O2", "kernel.c", **env)
        identities.add(project.ok(CCWRAP, "identity", **env))
    assert project.stats()["hits"] == len(identities) == 1


def test_a_new_source_date_that_leaves_the_code_alone_is_a_hit(each_clang):
    assert len({each_clang.compile("-O2", "kernel.c", SOURCE_DATE_EPOCH=epoch) for epoch in (1, 99999)}) == 1
    assert each_clang.stats()["hits"] == 1


def test_barriers_and_comments_in_assembly_are_cached_wherever_they_stand(each_clang):
    text = 'float f(float x) { __asm__("#begin"); __asm__("" : "+x,m"(x)); return x * 3; }'
    for before in "", "int unused(void);\n":
        each_clang.write("a.c", before + text)
        assert each_clang.compile("-O2", "a.c") == each_clang.plain("-O2", "a.c")
    assert each_clang.stats()["hits"] == 1


@pytest.mark.parametrize(
    ("reason", "source"),
    [
        ("assembly", 'void f(void) { __asm__("# then\\nnop"); }'),
        ("loop-pragma", 'void f(int n, int *a) { _Pragma("unroll 2") while (n--) a[n] = n; }'),
        ("may-warn", '__attribute__((warning("no"))) void g(void); void (*f)(void) = g;'),
    ],
)
def test_stats_says_why_a_file_is_not_cached(project, reason, source):
    project.write("a.c", source)
    assert project.compile("-O2", "a.c") == project.compile("-O2", "a.c")
    assert reason in project.ok(CCWRAP, "stats") and project.stats()["uncached"] == {reason: 2}


def test_a_new_model_or_lock_file_misses(project):
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
    planned = project.compile("-O2", "kernel.c", CCWRAP_MODELS=models)
    project.lock(product="")
    assert project.compile("-O2", "kernel.c", CCWRAP_MODELS=models) == project.plain("-O2", "kernel.c") != planned
    (project.folder / "ccwrap.lock").unlink()
    for card in models / "loops.json", models / "wide.json":
        card.write_text(card.read_text().replace('"threshold": ', '"threshold": 9'))
    assert project.compile("-O2", "kernel.c", CCWRAP_MODELS=models) == project.plain("-O2", "kernel.c")


def test_time_macros_and_shadowing_headers(project):
    project.write("a.c", "#include <a.h>\nconst char *when = __DATE__ __TIME__; int value = VALUE;\n")
    project.write("second/a.h", "#define VALUE 1\n")
    flags = ("-O2", "-Ifirst", "-Isecond", "a.c")
    seen = set()
    for epoch, shadow in (1, False), (99999, False), (99999, True):
        if shadow:
            project.write("first/a.h", "#define VALUE 2\n")
        seen.add(built := project.compile(*flags, SOURCE_DATE_EPOCH=epoch))
        assert built == project.plain(*flags, SOURCE_DATE_EPOCH=epoch)
    assert len(seen) == 3


def test_a_rebuilt_precompiled_header(each_clang):
    each_clang.write("a.c", "int value = VALUE;\n" + KERNEL)
    objects = []
    for value in 1, 2, 1:
        each_clang.write("a.h", f"#define VALUE {value}\n")
        each_clang.ok(CCWRAP, "-O2", "a.h", "-o", "a.pch")
        objects.append(each_clang.compile("-O2", "-Xclang", "-include-pch", "-Xclang", "a.pch", "a.c"))
    assert objects[0] == objects[2] != objects[1]
    assert each_clang.stats()["planned_functions"] == 2


def test_a_rebuilt_cxx_module(project):
    project.write("a.cpp", "import m; int f() { return value; }\n")
    flags = ("-O2", "-std=c++20", "-fmodule-file=m=m.pcm", "a.cpp")
    for value in 1, 2:
        project.write("m.cppm", f"export module m; export constexpr int value = {value};\n")
        project.ok(CCWRAP, "-O2", "-std=c++20", "--precompile", "m.cppm")
        assert project.compile(*flags) == project.plain(*flags)


@pytest.mark.parametrize(
    "statement", ['__asm__(".incbin \\"data\\"");', 'void f(void) { __asm__(".INCLUDE \\"data\\""); }']
)
def test_files_that_the_assembler_reads(project, statement):
    project.write("a.c", statement + KERNEL)
    objects = set()
    for text in ".byte 1\n", ".byte 2\n":
        project.write("data", text)
        objects.add(project.compile("-O2", "a.c"))
    assert len(objects) == 2 and project.stats()["planned_functions"] == 2


@pytest.mark.parametrize("generate", ["-fprofile-generate", "-fprofile-instr-generate"])
def test_profile_use_keeps_plans_and_a_new_profile_misses(project, generate):
    project.ok(CCWRAP, "-O2", generate, "kernel.c", "main.c", "-o", "train")
    for arguments in [], ["more"]:
        project.ok("./train", *arguments, LLVM_PROFILE_FILE="raw")
        project.ok("llvm-profdata-19", "merge", "raw", "-o", "default.profdata")
        project.assert_same_results("kernel.c", "main.c", flags=["-O2", "-fprofile-use"])
    project.compile("-O2", "-fprofile-use", "kernel.c")
    assert project.stats()["hits"] == 1


@pytest.mark.parametrize(
    ("warning", "source"),
    [
        ("frame-larger-than", "void use(char *); void big(void) { char a[9999]; use(a); }"),
        ("inline-asm", 'void f(void) { __asm__(".warning \\"careful\\""); }'),
        ("pass-failed", 'void g(void); void f(int n) { _Pragma("clang loop vectorize(enable)") while (n--) g(); }'),
    ],
)
def test_a_back_end_warning_that_a_pragma_held_back_is_not_lost(project, warning, source):
    for action in "ignored", "warning", "error  ":
        project.write("a.c", f'#pragma clang diagnostic {action} "-W{warning}"\n{source}\n')
        project.assert_like_clang("$CC -O2 -Wframe-larger-than=99 -c a.c", runs=1)


def test_plans_are_cached_by_function_whatever_its_name_file_or_debug_information(project):
    first = project.explain("-O3", "kernel.c")["product"]
    project.write("b.c", PLAIN + KERNEL.replace("product", "renamed").replace("sum", "total"))
    second = project.explain("-O3", "-g", "b.c")["renamed"]
    assert (first["origin"], second["origin"]) == ("model", "cache")
    assert first["plan"] and (first["hash"], first["plan"]) == (second["hash"], second["plan"])
    assert project.explain("-O3", "-mavx2", "kernel.c")["product"]["origin"] == "model"


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-9] + b"?" + b[-8:]])
def test_damaged_files_are_misses(project, damage):
    expected = project.compile("-O2", "kernel.c")
    paths = sorted((path for path in project.cache.rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)
    for damaged in paths[-1:], paths:  # the object alone, then everything
        for path in damaged:
            path.write_bytes(damage(path.read_bytes()))
        assert project.compile("-O2", "kernel.c") == expected
        assert project.stats()["hits"] == 0


def test_eviction_takes_the_least_recently_used(tmp_path):
    store = Store(str(tmp_path), 10 * 4096)
    for number in range(10):
        store.put(f"key{number}", b"x")
        os.utime(store._path(f"key{number}"), (number, number))
    assert store.get("key0") == b"x"
    store.put("key10", b"x")
    assert [number for number in range(11) if not store.get(f"key{number}")] == [1, 2]


def test_maxsize_and_cache_clear(project):
    for number in range(6):
        project.compile("-O2", f"-Dtwice=f{number}", "plain.c", CCWRAP_MAXSIZE="16 KiB")
    assert 0 < len(Store(str(project.cache), 0).entries()) <= 4
    project.ok(CCWRAP, "cache", "clear")
    assert not Store(str(project.cache), 0).entries()


def test_counters_fold_and_skip_a_torn_line(tmp_path):
    (tmp_path / "counters").write_bytes(b"\nhits 1 ;" * 150_000 + b"\nhits 9")
    counters.add(str(tmp_path), {"hits": 2})
    assert counters.totals(str(tmp_path)) == {"hits": 150_002}
    assert (tmp_path / "counters").stat().st_size < 100


def test_clearing_survives_a_compile_that_publishes_meanwhile(tmp_path, monkeypatch):
    store = Store(str(tmp_path), 1 << 20)
    store.put("key", b"x")
    renamed = (0.0, 4096, os.path.join(store.folder, "ke", ".ccwrap-0.tmp"))
    monkeypatch.setattr(store, "entries", lambda listed=store.entries: [renamed, *listed()])
    store.trim(0)
    assert store.get("key") is None
