"""Builds for size, as a user runs them."""

import json
import re
import sys
from pathlib import Path

import pytest

from ccwrap.core import steps
from ccwrap.size.objects import Object
from tests.support import cross
from tests.support.project import CCWRAP, PLAIN
from tests.support.sized import LIBRARY, MAIN, forced, output, recompiler_of


def counted(project, content):
    """Code, constants and unwind tables, less what a linker takes from them, by LLVM's own tools."""
    rows = project.ok(f"llvm-size-{project.major}", "-A", project.write("counted.o", content))
    sizes = re.findall(r"^(?:\.text|\.s?rodata|\.eh_frame|\.ARM\.ex|CODE|DATA\b)\S* +(\d+)", rows, re.M)
    listed = project.ok(f"llvm-readelf-{project.major}", "-ru", "counted.o") if content.startswith(b"\x7fELF") else ""
    return sum(map(int, sizes)) - 4 * listed.count("R_RISCV_CALL") - 8 * listed.count("CantUnwind")


@pytest.mark.parametrize("machine", cross.FLAGS)
def test_every_machine_gets_a_smaller_object_with_the_same_results(each_clang, machine):
    project, flags = each_clang, ["-Oz", *cross.FLAGS[machine]]
    twin = LIBRARY[LIBRARY.index("int scan") : LIBRARY.index("float spread")].replace("scan", "rescan")
    project.write("library.c", LIBRARY + twin.replace("654321", "77")), project.write("main.c", MAIN)
    plain, ours = project.plain(*flags, "library.c"), project.compile(*flags, "library.c", CCWRAP_CANDIDATES=4)
    assert project.stats()["planned_functions"] >= 4
    assert Object(ours).size.fixed == counted(project, ours) < counted(project, plain)
    assert Object(ours).exported == {"note", "blur", "scan", "rescan", "spread"} and "printf" in Object(ours).needed
    main = project.write("main.o", project.plain(*flags, "main.c"))
    assert output(project, ours, machine, main) == output(project, plain, machine, main)


@pytest.mark.parametrize(("level", "env"), [("-Os", {"CCWRAP_CANDIDATES": "4"}), ("-O2", {"CCWRAP_OBJECTIVE": "size"})])
def test_the_other_ways_to_ask(project, level, env):
    project.write("library.c", LIBRARY), project.write("main.c", MAIN)
    assert counted(project, project.compile(level, "library.c", **env)) < counted(
        project, project.plain(level, "library.c")
    )
    printed = []
    for compiler in project.clang, CCWRAP:
        project.ok(compiler, level, "library.c", "main.c", **env)
        printed.append(project.ok("./a.out"))
    assert printed[0] == printed[1]


def test_what_cannot_be_made_smaller_is_clangs_own_object(project):
    project.write("data.c", "const int table[] = {1, 2, 3};")
    for arguments in ["plain.c"], ["data.c"], ["--target=aarch64-linux-gnu", "kernel.c"]:
        assert project.compile("-Oz", *arguments) == project.plain("-Oz", *arguments)
    assert project.stats()["planned_functions"] == 0
    assert "aarch64" in project.ok(CCWRAP, "explain", "--", "-Oz", "--target=aarch64-linux-gnu", "-c", "kernel.c")


def test_candidates_trade_trials_for_bytes(project):
    project.write("library.c", LIBRARY)
    reports, flags = {}, ["-Oz", *cross.FLAGS["cortex-m4"], "library.c"]
    for count in 1, 4, 8:
        text = project.ok(CCWRAP, "explain", "--json", "--", "-c", *flags, CCWRAP_CANDIDATES=count)
        (reports[count],) = json.loads(text)["files"]
        built = project.compile(*flags, CCWRAP_CANDIDATES=count)
        assert reports[count]["bytes"][1] == counted(project, built)
    assert 0 < reports[1]["trials"] < reports[4]["trials"] and not reports[4]["compiles"]
    assert reports[8]["bytes"][1] < reports[4]["bytes"][1] <= reports[1]["bytes"][1] and reports[8]["compiles"] > 4
    assert project.compile("-Oz", "library.c", CCWRAP_CANDIDATES=0) == project.plain("-Oz", "library.c")
    for bad in "9", "-1", "many", "2.5":
        done = project.run(CCWRAP, "-Oz", "-c", "plain.c", CCWRAP_CANDIDATES=bad)
        assert done.returncode == 1 and b"CCWRAP_CANDIDATES" in done.stderr and b"0 to 8" in done.stderr


def test_the_cache_the_server_and_debug_information_change_no_code(each_clang):
    project, flags = each_clang, ["-Oz", "-ffunction-sections", "library.c"]
    project.write("library.c", LIBRARY)
    first = project.compile(*flags)
    assert first != project.plain(*flags) and project.compile(*flags) == first and project.stats()["hits"] == 1
    assert project.compile(*flags, CCWRAP_SERVER=0, CCWRAP_DIR=project.root / "other") == first
    with_debug = project.compile("-g", *flags)
    assert project.code(with_debug) == project.code(first)
    project.ok(f"llvm-dwarfdump-{project.major}", "--verify", project.write("debug.o", with_debug))


def test_a_compile_for_size_leaves_the_heavy_libraries_to_the_server(project):
    def loaded(name):
        code = f"import sys; sys.path = {sys.path!r}; import ccwrap.driver.{name}; print(*sys.modules)"
        return set(project.ok(sys.executable, "-S", "-c", code).split())

    assert not {"llvmlite", "numpy", "onnxruntime"} & loaded("sizing")
    assert not {"re", "enum", "typing", "dataclasses", "subprocess"} & loaded("finishing")


def test_trials_find_included_bytes_and_take_a_very_long_command(project):
    project.write("found/blob", "C")
    project.write("case.c", LIBRARY + '__asm__(".section .rodata; .incbin \\"blob\\"; .text");')
    flags = "-Oz", *(f"-I{'long/' * 20}{n}" for n in range(900)), "-Ifound", "case.c"
    assert counted(project, project.compile(*flags)) < counted(project, project.plain(*flags))


def test_a_lock_entry_for_a_file_is_its_only_candidate(project):
    project.write("library.c", LIBRARY)
    project.write("ccwrap.lock", '[[file]]\nname = "./library.c"\n[file.functions]\nblur = "frame-pointer no-licm"\n')
    plans = {name: row["plan"] for name, row in project.explain("-Oz", "-c", "library.c").items() if row["plan"]}
    assert plans == {"blur": {"steps": ["frame-pointer", "no-licm"]}}
    flags = "-Oz", "-ffunction-sections", "library.c"
    ours, plain = project.code(project.compile(*flags)), project.code(project.plain(*flags))
    assert {name for name in ours if ours[name] != plain[name]} == {"blur"}
    for rest, note in ('functions = { blurr = "no-licm" }', "blur?"), ('hash = "0"', "line 1 is stale"):
        project.write("ccwrap.lock", f'[[file]]\nname = "library.c"\n{rest}')
        assert note in project.ok(CCWRAP, "explain", "--", "-c", *flags).replace("'", "").replace('"', "")
    project.write("ccwrap.lock", '[[file]]\nname = "library.c"\n')
    assert project.compile(*flags) == project.plain(*flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[file]]\nname = "a.c"\nsteps = ["-mllvm"]', "unknown step"),
        ('[[file]]\nname = "a.c"\n[file.functions]\nf = "no-lcm"', "no-licm"),
        ('[[file]]\nname = "a.c"\nfunctions = 3', "functions must be a table"),
        ('[[file]]\nsteps = ["merge"]', "no name"),
        ('[[file]]\nname = "/a.c"', "relative to the lock file"),
        ('version = "1"', "without quotes"),
        ('[file]\nname = "a.c"', "double brackets"),
        ('[[file]]\nname = "a.c"\n[[file]]\nname = "a.c"', "already has an entry at line 1"),
    ],
)
def test_a_bad_entry_for_a_file(project, text, message):
    project.write("ccwrap.lock", text)
    done = project.run(CCWRAP, "-Oz", "-c", "plain.c", CCWRAP_SERVER=0)
    assert done.returncode == 1 and "ccwrap.lock" in done.stderr.decode() and message in done.stderr.decode()


def test_tune_writes_entries_for_files_resumes_and_finds_them_stale(project):
    project.write("library.c", LIBRARY), project.write("main.c", MAIN)
    project.env["CCWRAP_CANDIDATES"] = "0"  # so that a short search has something to find
    project.write("ccwrap.lock", '# mine\n[[function]]\nname = "elsewhere"\nalign = 64\n')
    project.write("ccwrap.toml", '[tune]\nbuild = "$CC -Oz library.c main.c -o app"\nrun = "./app"\n')

    def built():
        project.ok(CCWRAP, "-Oz", "library.c", "main.c", "-o", "app")
        return sum(map(int, project.ok("size", "app").splitlines()[1].split()[:2])), project.ok("./app")

    before, result = built(), json.loads(project.ok(CCWRAP, "tune", "--json", "--trials", "60"))
    after = built()
    assert result["objective"] == "size" and "library.c" in [each["file"] for each in result["files"]]
    assert after[1] == before[1] and result["estimates"]["gain"]["speedup"] == pytest.approx(before[0] / after[0])
    assert after[0] < before[0] and b'# mine\n[[function]]\nname = "elsewhere"' in project.read("ccwrap.lock")
    assert project.explain("-Oz", "-c", "library.c")["blur"]["origin"] == "lock"
    again = json.loads(project.ok(CCWRAP, "tune", "--json", "--trials", "0"))
    assert again["trials"]["resumed"] == result["trials"]["measured"] <= 60 and again["no_gain"]

    del project.env["CCWRAP_CANDIDATES"]
    project.ok(CCWRAP, "tune", "--check")
    project.write("library.c", LIBRARY + PLAIN)
    done = project.run(CCWRAP, "tune", "--check")
    assert done.returncode == 1 and b"library.c is stale" in done.stdout
    assert project.explain("-Oz", "-c", "library.c")["blur"]["origin"] == "model"
    project.ok(CCWRAP, "tune", "--prune")
    assert b"library.c" not in project.read("ccwrap.lock") and b"elsewhere" in project.read("ccwrap.lock")


@pytest.mark.parametrize("machine", ["x86-64", "cortex-m4"])
def test_a_choice_that_clang_makes_without_a_branch_gets_none(each_clang, machine):
    def branches(content):
        jump = r"\t(?:j(?!mp)\w+|b[xl]?(?:eq|ne|[lg][te]|h[is]|l[os]|mi|pl)(?:\.w)?|cbn?z)\s"
        return {name: len(re.findall(jump, code)) for name, code in each_clang.code(content).items()}

    text, flags = (Path(__file__).parent / "shapes/secrets.c").read_text(), ("-Oz", "-ffunction-sections")
    recompiler = recompiler_of(each_clang, text, *flags, machine=machine)
    straight = [name for name, count in branches(recompiler.plain.content).items() if not count and name != "look_up"]
    by_default = each_clang.compile(*flags, *cross.FLAGS[machine], "case.c", CCWRAP_CANDIDATES=4)
    assert len(straight) > 10 and each_clang.stats()["planned_functions"]
    recipes = "no-speculation no-common-hoisting after-jump-threading", "schedule-hybrid", "schedule-by-registers"
    for content in by_default, *(forced(recompiler, recipe).content for recipe in recipes):
        assert [name for name in straight if branches(content)[name]] == []


def test_a_candidate_that_branches_on_what_clang_selects_by_cannot_stand_in(project, monkeypatch):
    monkeypatch.setattr(steps, "BRANCHING", ())
    recompiler = recompiler_of(project, (Path(__file__).parent / "shapes/secrets.c").read_text())
    made = forced(recompiler, "no-speculation")
    assert {"pick_computed", "updated"} <= recompiler.branching(made) and not recompiler.can_stand_in(made)
