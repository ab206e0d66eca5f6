"""The native launcher sends on what Python would, for the same reasons, and sees every change that bears on that."""

import os
import random
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from ccwrap.driver import counters, launcher
from ccwrap.driver.command import Command
from ccwrap.driver.options import SPELLINGS
from tests.support.project import CCWRAP


@pytest.fixture
def own(project):
    """A copy of the launcher, whose Python leaves a line for each start."""
    assert launcher.is_installed(sys.prefix), "run `ccwrap doctor --fix`"
    main = Path(CCWRAP + "-main")
    python = project.script(
        "python", f'echo >> {project.root}/starts; shift 3; exec {sys.executable} -I -S {main} "$@"'
    )
    (project.root / "bin/ccwrap-main").write_text(f"#!{python}\n")
    (project.root / "starts").touch()
    return shutil.copy(CCWRAP, project.root / "bin")


def starts(project):
    """Since the last call."""
    count = (path := project.root / "starts").read_text().count("\n")
    path.write_text("")
    return count


def test_links_queries_and_probes_start_python_only_once(project, own):
    project.write("conftest.c", "int main(void) { return 0; }")
    commands = "--version", "-c main.c kernel.c", "main.o kernel.o -o app", "-g -O2 conftest.c", "-E plain.c", "-c no.c"
    for words in map(str.split, commands):
        ours, plain = project.run(own, *words), project.run(project.clang, *words)
        assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    assert starts(project) == 1
    assert project.stats()["bypassed"] == {"no-source": 2, "no-object": 1, "probe": 1, "opt-level": 1, "stream": 1}
    assert project.compile("-O2", "kernel.c", compiler=own) != project.plain("-O2", "kernel.c")


@pytest.mark.parametrize("first", [["gcc"], ["clang-22"], ["ccache", "clang-19"]])
def test_a_named_compiler_is_the_one_that_runs(project, own, first):
    for _ in range(2):
        assert project.ok(own, *first, "--version") == project.ok(*first, "--version")
    assert starts(project) == 1


def test_a_change_of_variable_setting_or_program_is_seen(project, own):
    (early := project.root / "early").mkdir()
    project.env |= {"CCWRAP_CC": None, "PATH": f"{early}:{os.environ['PATH']}"}

    def version(*words, **options):
        first, second = (project.run(own, "--version", *words, **options) for _ in range(2))
        assert first.stdout + first.stderr == second.stdout + second.stderr
        return (first.stdout + first.stderr).decode()

    assert "version 19" in version() and "version 22" in version(CCWRAP_CC="clang-22")
    (early / "clang").symlink_to(shutil.which("clang-22"))
    assert "version 22" in version()
    project.write("../config/ccwrap/ccwrap.toml", "cc = clang-19")
    assert "version 19" in version() == version(cwd=project.tmp)
    project.write("ccwrap.toml", "misspelt = 1")
    assert "misspelt" in version() == version(project.folder / "plain.c", cwd=project.tmp)


def test_a_route_that_is_damaged_or_open_to_others_is_not_followed(project, own):
    expected = project.ok(own, "--version")
    (route,) = project.cache.glob("memos-*/route-*")
    for damage in lambda: route.chmod(0o666), lambda: route.write_bytes(route.read_bytes().replace(b"clang", b"clanG")):
        damage()
        assert project.ok(own, "--version") == expected
    assert starts(project) == 3


def test_it_gives_the_reasons_that_python_does(project, own, monkeypatch):
    echo = project.script("silent-clang", f'[ "$1" = --version ] && exec {project.clang} "$@"; true')
    project.env["CCWRAP_CC"] = echo
    project.ok(own, "-c")
    (project.root / "bin/ccwrap-main").write_text("#!/bin/true\n")
    monkeypatch.chdir(project.folder)
    project.write("CMakeTmp/a.c", "")
    inputs = "kernel.c plain.c CMakeTmp/a.c no.c a.o b.so.1 a.S .c - -xc -xnone -x".split()
    usual = "-c -O2 -O3 -Os -O1 -O -flto -fno-lto -flto=thin -MD -Wp,-DX -Wp,-MD,d -Xclang -fno-such -gno-x -fno-sanitize=all".split()
    draw, reasons = random.Random(0), Counter()
    for _ in range(1500):
        rare = (name.rstrip("*?:") + draw.choice(["", "", "1"]) for name in draw.sample(sorted(SPELLINGS), 2))
        words = [
            *draw.sample(inputs[: draw.choice([2, 12])], draw.randrange(3)),
            *draw.sample(usual, draw.randrange(3)),
            *rare,
        ]
        draw.shuffle(words)
        counters.zero(str(project.cache))
        project.ok(own, "-w", *words)
        for name in counters.totals(str(project.cache)):
            bypass = Command(words).bypass
            assert bypass and name == f"bypassed.{bypass.reason}", words
            reasons[bypass.reason] += 1
    assert reasons.total() > 1100 and len(reasons) > 10
