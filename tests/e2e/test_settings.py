"""ccwrap.toml, ccwrap.lock, finding clang, and what the subcommands say."""

import os
import shutil

import pytest

from tests.support.project import CCWRAP, KERNEL


def setting(project, key, **options):
    lines = project.ok(CCWRAP, "config", **options).splitlines()
    return next(line.partition("#")[0].split(" = ")[1].strip() for line in lines if line.startswith(key + " ="))


@pytest.mark.parametrize(
    ("content", "key", "value"),
    [
        (b'\xef\xbb\xbfmaxsize = "5G"\r\n', "maxsize", "5000000000"),
        (b"maxsize=5G", "maxsize", "5000000000"),
        (b"# comment\n  maxsize = 2 GiB  # another\n", "maxsize", str(2 << 30)),
        ("maxsize = '1.5 mb'\r\n".encode("utf-16"), "maxsize", "1500000"),
        (b"server = off\rversion = 1\r", "server", "false"),
        (b"server = 0\n[tune]\nbuild = 'make'\nrun = './app'\n", "server", "false"),
        (b"enable = on", "enable", "true"),
        (b'enable = "True"', "enable", "true"),
        (b"enable = 1", "enable", "true"),
        (b"exclude = it's a\\b*  # why\n", "exclude", """["it's", 'a\\\\b*']"""),
        (b'exclude = [\n  "a", # why\n  "b",\n]\n[tune]\nbudget = 5', "exclude", "['a', 'b']"),
    ],
)
def test_files_as_people_save_them(project, content, key, value):
    project.write("ccwrap.toml", content)
    assert setting(project, key) == value


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nmaxsiz = 5G", "ccwrap.toml:2: unknown key 'maxsiz'; did you mean 'maxsize'?"),
        ("objective = sped", "ccwrap.toml:1: objective: unknown value 'sped'; did you mean 'speed'?"),
        ("server = flase", "did you mean 'false'?"),
        ("maxsize = 5 gigs", "'5 gigs' is not a size"),
        ("maxsize = 5", "'5' is not a size"),
        ("timeout = -1", "not a number of seconds"),
        ("server", "ccwrap.toml:1: cannot read 'server': Expected '='"),
        ('objective = "speed', "ccwrap.toml:1: cannot read 'objective = \"speed'"),
        ("server = 1\nserver = 0", "ccwrap.toml:2: cannot read 'server = 0': Cannot overwrite"),
        ("version = 2", "upgrade ccwrap"),
        ("[tun]\n", "did you mean 'tune'?"),
        ("[tune]\nserver = 0", "move it above"),
        ('cc = "./evil"', "a project's file may not set cc"),
        ('opt = "./evil"', "a project's file may not set opt"),
        ('dir = "./cache"', "a project's file may not set dir"),
    ],
)
def test_one_line_names_the_fault_everywhere(project, content, message):
    project.write("ccwrap.toml", content)
    done = [project.run(CCWRAP, *words) for words in (["config"], ["doctor"], ["-O2", "-c", "plain.c"])]
    ((status, text),) = {(each.returncode, each.stderr.decode()) for each in done}
    assert status == 1 and message in text and text.count("\n") == 1
    assert not (project.folder / "plain.o").exists()


def test_an_edited_file_is_read_again(project):
    for seconds in 1, 2, 1:
        project.write("ccwrap.toml", f"timeout = {seconds}")
        assert setting(project, "timeout") == f"{seconds}.0"


def test_precedence(project):
    own = project.root / "config" / "ccwrap" / "ccwrap.toml"
    own.parent.mkdir(parents=True)
    own.write_text("timeout = 1\ncc = clang-22")
    project.write("deep/er/file", "")
    assert setting(project, "timeout") == "1.0" and setting(project, "cc", CCWRAP_CC=None) == "clang-22"
    project.write("ccwrap.toml", "timeout = 2")
    assert setting(project, "timeout", cwd="deep/er") == "2.0"
    assert setting(project, "timeout", CCWRAP_TIMEOUT=3) == "3.0"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            '[[function]]\nname = "f"\n\n[[function]]\nname = "g"\ntiles = 8',
            "lock:4: unknown key 'tiles'; did you mean 'tile'?",
        ),
        ('[[function]]\nname = "f"\ntile = 0', "tile must be a whole number from 1 to 4096"),
        ('[[function]]\nname = "f"\ntile = "8 -load=evil.so"', "tile must be a whole number"),
        ('[[function]]\nname = "f"\nloops = [{ loop = 0, width = 3 }]', "width must be one of"),
        ('[[function]]\nname = "f"\n[[function]]\nname = "f"', "lock:3: f already has an entry at line 1"),
        ("[[function]]\ntile = 8", "has no name"),
        ("version = 1\n<<<<<<< HEAD\n", "lock:2: a merge conflict"),
        ("version = 2", "upgrade ccwrap"),
        ("[[function]\n", "line 1"),
    ],
)
def test_a_bad_lock_file_stops_the_compile(project, content, message):
    project.write("ccwrap.lock", content)
    done = project.run(CCWRAP, "-O2", "-c", "plain.c")
    assert done.returncode == 1 and message in done.stderr.decode()
    assert not (project.folder / "plain.o").exists()
    assert message in project.run(CCWRAP, "doctor").stdout.decode()


def test_lock_entries_select_by_file_and_go_stale_by_hash(project):
    project.write("src/a.c", KERNEL)
    current = project.explain("-O2", "src/a.c")["product"]["hash"]
    entry = '\ufeff[[function]]\r\nname = "product"\r\nfile = "src/a.c"\r\nhash = "{}"\r\ntile = 16\r\n'
    project.write("ccwrap.lock", entry.format(current))
    assert project.explain("-O2", "-g", "a.c", cwd="src")["product"]["plan"] == {"tile": [16], "strip": 1}
    assert project.explain("-O2", "kernel.c")["product"]["origin"] != "lock"
    project.write("ccwrap.lock", entry.format("0" * 16))
    assert "stale" in project.explain("-O2", "src/a.c")["product"]["reasons"][0]


def test_a_plan_for_a_loop_that_is_not_there_is_explained_and_harmless(project):
    project.lock(product="loops = [{ loop = 40, unroll = 2 }]")
    assert project.compile("-O2", "kernel.c") == project.plain("-O2", "kernel.c")
    assert "it has no loop 40" in project.ok(CCWRAP, "explain", "--", "-O2", "-c", "kernel.c")


@pytest.mark.parametrize(
    ("env", "tried"),
    [
        (
            {"CCWRAP_CC": None, "PATH": "/nowhere"},
            "clang (not found), clang-19 (not found), clang-20 (not found), clang-21 (not found), clang-22 (not found)",
        ),
        ({"CCWRAP_CC": "gcc"}, f"{shutil.which('gcc')} (not clang)"),
        ({"CCWRAP_CC": "clang-99"}, "clang-99 (not found)"),
    ],
)
def test_no_clang(project, env, tried):
    done = project.run(CCWRAP, "-c", "plain.c", **env)
    assert done.returncode == 1 and f"tried {tried};" in done.stderr.decode()
    assert (b"apt install clang-19" if "PATH" in env else b"clang-19 would do") in done.stderr
    assert tried in project.run(CCWRAP, "doctor", **env).stdout.decode()


@pytest.mark.parametrize("reason", ["unsupported-version", "no-opt", "environment", "size-objective"])
def test_bypasses_that_are_not_in_the_command(project, reason):
    old = project.script("clang", f'[ "$1" = --version ] && echo "clang version 14.0.6" || exec {project.clang} "$@"')
    env = {
        "unsupported-version": {"CCWRAP_CC": old},
        "no-opt": {"CCWRAP_OPT": "opt-22"},
        "environment": {"CCC_OVERRIDE_OPTIONS": "# +-Wall"},
        "size-objective": {"CCWRAP_OBJECTIVE": "size", "CCWRAP_CANDIDATES": "0"},
    }[reason]
    assert project.compile("-O2", "kernel.c", CCWRAP_STRICT=0, **env) == project.plain("-O2", "kernel.c")
    assert project.stats()["bypassed"] == {reason: 1}


def test_explain_stats_doctor_help_and_the_log(project):
    before = project.files()
    assert "product: loop" in project.ok(CCWRAP, "explain", "--", "-O2", "-MD", "-c", "kernel.c", "-o", "a.o")
    assert "not -O2, -O3" in project.ok(CCWRAP, "explain", "--", "-c", "kernel.c")
    assert project.files() == before
    for level in "-O2", "-O0":
        project.compile(level, "kernel.c", CCWRAP_LOGFILE=project.root / "log")
    log = (project.root / "log").read_text()
    assert "kernel.c: planned product: " in log and "kernel.c: bypass opt-level: -O0 (not -O2, -O3" in log
    assert log.startswith("kernel.c: not in the cache\n")
    assert "planned functions 1" in " ".join(project.ok(CCWRAP, "stats").split())
    assert {line.split()[0] for line in project.ok(CCWRAP, "doctor").splitlines()} == {"ok"}
    assert "explain" in project.ok(CCWRAP, "help") and "example:" in project.ok(CCWRAP, "help", "stats")


@pytest.mark.parametrize(
    "env, status, said",
    [
        ({"CCWRAP_CXX": "nope"}, 1, "nope (not found)"),
        ({"CCWRAP_OPT": "/no/opt"}, 1, "/no/opt is no opt"),
        ({"CCWRAP_ENABLE": "0"}, 0, "turned off by CCWRAP_ENABLE"),
        ({"CCC_OVERRIDE_OPTIONS": "#"}, 0, "while CCC_OVERRIDE_OPTIONS is set"),
        ({"CCWRAP_LOGFILE": "gone/log"}, 0, "make its folder"),
        ({"CCWRAP_DIR": "kernel.c"}, 0, "until CCWRAP_DIR names"),
    ],
)
def test_doctor_names_a_setting_at_fault(project, env, status, said):
    done = project.run(CCWRAP, "doctor", **env)
    assert done.returncode == status and said in done.stdout.decode()


def test_a_subcommand_is_only_ever_the_first_argument(project):
    project.ok(CCWRAP, "-c", "plain.c", "-o", "stats")
    assert os.path.exists(project.folder / "stats")
