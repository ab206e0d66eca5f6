"""`ccwrap tune` from end to end. No test depends on a timing: they tune for size, or by a meter that reads the binary."""

import json
import os
import signal
import subprocess
import tomllib
from pathlib import Path

import pytest

from ccwrap.core import processes
from ccwrap.measure.execution import execute
from tests.support.project import CCWRAP, wait_until
from tests.support.tuned import MAKEFILE, METER, MIX, RUN, history_lines, set_up, tune, without_the_model


def test_a_tuned_lock_speeds_up_any_checkout_and_nothing_else_changes(each_clang):
    project = set_up(each_clang, confirm=RUN + " 2")
    project.ok("make", CC=project.clang)  # so the tree is up to date, and `make` has nothing to do
    before = project.files(), {path: path.stat().st_mtime_ns for path in project.folder.rglob("*.*")}
    result = tune(project, "--trials", "6")
    assert result["no_gain"] is None
    assert result["estimates"]["gain"]["low"] > 1.5 and result["estimates"]["second_input"]["low"] > 1.5
    assert result["estimates"]["control"]["speedup"] == 1
    assert {name: content for name, content in project.files().items() if name != "ccwrap.lock"} == before[0]
    assert [path.name for path, time in before[1].items() if path.stat().st_mtime_ns != time] == ["mix.c"]
    assert "-c -o lib/mix.o" in project.ok("make", "-n") and result["unsearched"] < 0.5

    (entry,) = tomllib.loads(project.read("ccwrap.lock").decode())["function"]
    assert (entry["name"], entry["file"], entry["clone"]) == ("mix", "lib/mix.c", "avx2")
    assert entry.keys() == {"name", "file", "hash", "compiler", "objective", "clone"}  # shrunk to what matters

    expected = project.ok("./app")
    project.ok("cp", "-r", ".", "../elsewhere")
    project.ok("make", "-B", "CFLAGS=-O2 -g", cwd="../elsewhere", CC=CCWRAP)
    assert project.ok("./app", cwd="../elsewhere") == expected
    assert "ymm" in project.ok(f"llvm-objdump-{project.major}", "-d", "../elsewhere/app")
    assert "stale: 0" in project.ok(CCWRAP, "tune", "--check", cwd="../elsewhere")


@pytest.mark.parametrize(
    "build",
    [
        "$CC -O2 main.c lib/mix.c -o app",
        "$CC -O2 -c lib/mix.c && $CC -O0 -static -s main.c mix.o -o app && rm mix.o",
        "$CC -O2 -c lib/mix.c && ar rcsT libm2.a mix.o && $CC main.c -L. -lm2 -o built && cp built app",
        "$CC -O2 -fPIC -c lib/mix.c && ar rc m.a mix.o && $CC -shared -Wl,--whole-archive m.a -Wl,--no-whole-archive"
        " -o libmix.so && $CC -O2 main.c -L. -lmix -Wl,-rpath,$PWD -o app && strip libmix.so",
        "$CC -O2 -flto -fuse-ld=lld main.c lib/mix.c -o app",
    ],
    ids=["one command", "static", "thin archive", "shared library", "lto"],
)
def test_kinds_of_link(project, build):
    set_up(project, build=build)
    assert [function["plan"] for function in tune(project, "--trials", "3")["functions"]] == [{"clone": "avx2"}]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_configured_cmake_folder_is_not_written_to(project, generator):
    project.folder = project.folder.rename(project.root / "my project")
    set_up(project, build="cmake --build out && cp out/app .")
    project.write(
        "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nadd_executable(app main.c lib/mix.c)\n"
    )
    project.ok("cmake", "-B", "out", "-G", generator, "-DCMAKE_BUILD_TYPE=Release", CC=CCWRAP)
    before = project.files()
    assert tune(project, "--trials", "3")["functions"]
    assert {name: content for name, content in project.files().items() if name != "ccwrap.lock"} == before


def test_no_spelling_of_the_tree_leads_the_build_back(project):
    set_up(project, build="cd ~/work && make").env["HOME"] = str(project.root)
    before = project.files()
    assert tune(project, "--trials", "0")["no_gain"]
    done = project.run(CCWRAP, "tune", "--build", 'cd "$HOME"/./work && make')
    assert done.returncode == 1 and b"would write" in done.stderr and project.files() == before


@pytest.mark.parametrize("second", ["-DK=31 lib/mix.c", "-DK=77777 lib/mix.c", "-DK=77777 other/mix.c"])
def test_the_copy_that_runs_is_found_among_static_functions_of_one_name(project, second):
    set_up(
        project,
        build=f"$CC -O2 -c -DOUT=idle {second} -o a.o && $CC -O2 -DOUT=outer -DK=31 a.o main.c lib/mix.c -o app",
    )
    text = "static " + MIX.replace("31", "K") + "unsigned OUT(unsigned *v, int n, unsigned k) { return mix(v, n, k); }"
    project.write("lib/mix.c", text)
    project.write("other/mix.c", text)
    project.write("main.c", project.read("main.c").replace(b"mix", b"outer"))
    assert tune(project, "--trials", "3")["functions"]
    assert project.explain("-O2", "-DOUT=outer", "-DK=31", "lib/mix.c")["mix"]["plan"] == {"clone": "avx2"}


@pytest.mark.parametrize(
    ("run", "option", "overlaps"),
    [("./app", "--overlap", True), ("./app", "--no-overlap", False), ("pwd; ./app", "--overlap", False)],
)
def test_runs_overlap_in_a_second_copy_only_where_that_works(project, run, option, overlaps):
    build = "$CC -O2 -fPIC -shared lib/mix.c -o libmix.so && $CC -O2 main.c -L. -lmix -Wl,-rpath,$PWD -o app"
    set_up(project, build=build, run=f'pwd >> "$JOULES"; {run}', objective="time", meter=None, budget=30)
    assert tune(project, "--trials", "1", option)["trials"]["measured"]
    assert ((project.root / "joules").read_text().count("/twin/") > 3) == overlaps


def test_a_move_on_all_hot_functions_comes_first_and_what_was_not_reached_is_said(project):
    set_up(
        project,
        run="./app; if grep -qaF mix.avx2 app && grep -qaF other.avx2 app; then echo 5; else echo 9; fi >> $JOULES",
    )
    project.write("lib/mix.c", MIX + MIX.replace("mix", "other").replace("31", "37"))
    project.write("main.c", "unsigned other(unsigned *, int, unsigned);" + project.read("main.c").decode().replace("sum + 1", "other(v, 4000, sum)"))  # fmt: skip
    said = project.ok(CCWRAP, "tune", "--trials", "2")
    assert "mix: clone avx2\n" in said and "other: clone avx2\n" in said and "gain: 1.800x" in said
    assert "not searched yet: hot functions that take" in said and "run the same command again" in said


def test_time_in_the_queue_for_a_core_is_not_the_workloads_waiting(tmp_path):
    core, spin = min(os.sched_getaffinity(0)), "awk 'BEGIN { for (i = 0; i < 1e6; i++) s += i }'"
    with processes.started(["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]) as busy:
        queued = execute(f"taskset -c {core} {spin}; true", tmp_path, os.environ, 60, watch=True)
        busy.kill()
    assert (
        queued.glances and queued.threads < 1.25 and queued.waiting_seconds < (queued.seconds - queued.cpu_seconds) / 2
    )
    assert execute("sleep 0.3; true", tmp_path, os.environ, 60, watch=True).waiting_seconds > 0.1
    assert execute(f"{spin} & {spin} & {spin}; wait", tmp_path, os.environ, 60, watch=True).threads > 1.25


def test_a_noisy_cost_is_seen_through(project):
    noise = '$(($(wc -l < "$JOULES") * 7919 % 13))'
    set_up(project, run=RUN.replace("echo 5", f"echo $((50 + {noise}))").replace("echo 10", f"echo $((100 + {noise}))"))
    result = tune(project, "--trials", "4")
    gain = result["estimates"]["gain"]
    assert 1.7 < gain["low"] < gain["speedup"] < gain["high"] < 2.1 and result["functions"][0]["plan"]["clone"]


def test_no_gain_changes_nothing_and_identical_binaries_run_once(project):
    set_up(project, run=f"./app && echo 5 >> {project.root}/joules")
    result = tune(project, "--trials", "25")
    assert result["no_gain"] and result["trials"]["identical"] and not result["functions"]
    assert "ccwrap.lock" not in project.files()
    assert "no gain" in project.ok(CCWRAP, "tune", "--trials", "0")


def test_a_winner_that_loses_on_the_second_input_is_not_kept(project):
    set_up(project, confirm=f"./app 2 && if sh has-clone; then echo 9; else echo 5; fi >> {project.root}/joules")
    assert "second input" in tune(project, "--trials", "3")["no_gain"]
    assert "ccwrap.lock" not in project.files()


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("kill -SEGV $$", "crash"),
        ("sleep 100", "hang"),
        ("echo more", "wrong output"),
        ("echo x >> out.txt", "wrong output"),
    ],
)
def test_a_faulty_trial_is_rejected_and_kept(project, fault, verdict):
    set_up(project, run=f"echo x > out.txt; if sh has-clone; then {fault}; fi; {RUN}", outputs=["out.txt"])
    result = tune(project, "--trials", "3")
    assert result["no_gain"] and result["trials"][verdict] >= 1
    kept = Path(result["reproducers"][0])
    assert verdict in (kept / "README").read_text() and (kept / "expected-output").read_text()
    project.write("ccwrap.lock", (kept / "ccwrap.lock").read_bytes())
    assert project.explain("-O2", "lib/mix.c")["mix"]["plan"]["clone"] == "avx2"


def test_a_filter_drops_lines_that_vary(project):
    set_up(project, run=f"date +'took %N'; {RUN}")
    failed = project.run(CCWRAP, "tune")
    assert failed.returncode == 1 and b"not repeatable" in failed.stderr and b"took" in failed.stderr
    assert tune(project, "--trials", "3", "--filter", "^took")["functions"]


def test_sums_are_reordered_only_within_a_stated_tolerance(project):
    set_up(project)
    project.write(
        "lib/mix.c", "float x[4096]; float mix(int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }"
    )
    project.write("main.c", """#include <stdio.h>
        extern float x[]; float mix(int);
        int main(void) { float s; for (int i = 0; i < 4096; i++) x[i] = 1.f / (i + 1); for (int r = 0; r < 9000; r++) s = mix(4096); printf("%.9f\\n", s); }""")  # fmt: skip
    project.write("has-clone", "objdump -d app --disassemble=mix | grep -q addps")
    assert tune(project, "--trials", "4")["no_gain"]
    assert tune(project, "--trials", "4", "--tolerance", "1e-4", "--filter", r"\.")["no_gain"]  # nothing to check it on
    assert tune(project, "--trials", "4", "--tolerance", "1e-12")["trials"]["wrong output"]
    assert tune(project, "--trials", "4", "--tolerance", "1e-4")["functions"][0]["plan"] == {"reassociate": True}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"build": "echo oops; exit 3"}, ["the build", "status 3", "oops"]),
        ({"build": "gcc -O2 main.c lib/mix.c -o app"}, ["compiled nothing through ccwrap"]),
        ({"build": "make CFLAGS=-O0"}, ["-O0", "needs -O2"]),
        ({"run": "./app; echo bad >&2; false"}, ["baseline fails", "status 1", "bad"]),
        ({"confirm": "./missing"}, ["baseline fails", "./missing"]),
        ({"outputs": ["never.txt"]}, ["does not write", "never.txt"]),
        ({"outputs": ["../x"]}, ["outputs", "inside"]),
        (
            {"run": "awk 'BEGIN { for (i = 0; i < 1e6; i++) s += i; print s }'", "budget": 10},
            ["spends its time in", "awk"],
        ),
        ({"meter": "echo lots"}, ["meter", "one number", "lots"]),
        ({"meter": "echo 7"}, ["did not rise"]),
        ({"tolerance": -1}, ["tolerance", "-1"]),
        ({"budget": "soon"}, ["budget", "soon"]),
        ({"filter": "("}, ["filter", "("]),
        ({"objective": "sped"}, ["objective", "speed"]),
        ({"run": ["./app"]}, ["run", "string"]),
        ({"rn": "./app"}, ["rn", "did you mean 'run'"]),
    ],
)
def test_what_stops_tuning_is_named_before_any_search(project, table, words):
    set_up(project, **table)
    before, done = project.files(), project.run(CCWRAP, "tune")
    assert done.returncode == 1 and b"Traceback" not in done.stderr and b"searching" not in done.stderr
    assert [word for word in words if word not in done.stderr.decode()] == []
    assert project.files() == before


def test_energy_without_a_counter_stops_unless_an_estimate_is_asked_for(project):
    set_up(project, meter=None)
    if not any(os.access(path, os.R_OK) for path in Path("/sys/class/powercap").glob("intel-rapl:*/energy_uj")):
        done = project.run(CCWRAP, "tune")
        assert done.returncode == 1 and b"--estimate-energy" in done.stderr and b"building" not in done.stderr
    done = project.run(CCWRAP, "tune", "--estimate-energy", "--budget", "4", "--trials", "1")
    text = (done.stdout + done.stderr).decode().replace("test_energy", "")  # the folder of the lock file
    assert done.returncode == 0 and text.count("energy") == text.count("estimated energy") > 0


@pytest.mark.parametrize("level", ["-O2", "-Oz"])
def test_size(project, level):
    set_up(project, build=f"make CFLAGS={level}", run="./app", objective="size" if level == "-O2" else None)
    # Clang vectorises this, into more code than it had.
    shifts = "".join(f"p[{i}] = q[{i}] >> 3;" for i in range(4))
    project.write("lib/mix.c", MIX + f"void narrow(char *restrict p, short *restrict q) {{ {shifts} }}")
    result = tune(project, "--trials", "16" if level == "-Oz" else "4")
    sizes = []
    for compiler in project.clang, CCWRAP:
        project.ok("make", "-B", f"CFLAGS={level}", CC=compiler)
        sizes.append((sum(map(int, project.ok("size", "app").splitlines()[1].split()[:2])), project.ok("./app")))
    assert result["objective"] == "size" and sizes[0][1] == sizes[1][1]
    estimates = result["estimates"]
    assert estimates.get("over_clang", estimates["gain"])["speedup"] == pytest.approx(sizes[0][0] / sizes[1][0])
    assert sizes[1][0] < sizes[0][0]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_loses_no_trial_and_is_resumed(project, number):
    set_up(project)
    argv = ["env", "--default-signal=INT", CCWRAP, "tune"]  # a test run in the background inherits it ignored
    with subprocess.Popen(argv, cwd=project.folder, env=project.environment(), stderr=subprocess.PIPE) as running:
        wait_until(lambda: len(history_lines(project)) >= 4, 120)
        assert b"another" in project.run(CCWRAP, "tune").stderr
        running.send_signal(number)
        log = running.communicate()[1].decode()
    assert "best so far" in log and " left" in log
    assert ("resumes" in log and running.returncode == 130) or number == signal.SIGKILL
    finished = history_lines(project)
    (history,) = project.cache.glob("tune/*/history-*.jsonl")
    history.write_text(history.read_text() + '{"version":1,"key":"cut sh')
    result = tune(project, "--trials", "0")
    assert result["trials"]["resumed"] == len(finished) and result["functions"]
    assert history_lines(project)[: len(finished)] == finished
    assert not list(project.cache.glob("tune/*/work"))


def test_stale_entries_are_ignored_listed_checked_and_pruned(project):
    set_up(project)
    by_hand = '# Keep this.\n[[function]]\nname = "main"  # and this\n'
    project.write("ccwrap.lock", "version = 1\n\n" + by_hand)
    tune(project, "--trials", "3")
    tuned = project.read("ccwrap.lock").decode()
    assert by_hand in tuned and tuned.index('"main"') < tuned.index('"mix"')

    other = project.run(CCWRAP, "tune", "--check", CCWRAP_CC="clang-22")
    assert other.returncode == 1 and b"tuned with clang 19" in other.stdout
    assert project.explain("-O2", "lib/mix.c", CCWRAP_CC="clang-22")["mix"]["origin"] != "lock"

    project.write("lib/mix.c", project.read("lib/mix.c").replace(b"31", b"33"))
    changed = project.run(CCWRAP, "tune", "--check")
    assert changed.returncode == 1 and b"ccwrap.lock:7: mix is stale: the function has changed" in changed.stdout
    assert "stale" in project.explain("-O2", "lib/mix.c")["mix"]["reasons"][0]
    assert b"mix is stale" in project.run(CCWRAP, "tune", "--trials", "3").stderr
    assert json.loads(project.ok(CCWRAP, "tune", "--check", "--json")) == {"entries": 2, "stale": []}

    partial = project.ok(CCWRAP, "tune", "--prune", "--build", "make lib/mix.o").splitlines()
    assert "main is not checked" in partial[0] and partial[1] == "entries: 2, stale: 0"
    assert "mix is not checked" in project.ok(CCWRAP, "tune", "--check", "--build", "make main.o")

    project.write("Makefile", MAKEFILE.replace("mix.", "moved."))
    (project.folder / "lib/mix.c").rename(project.folder / "lib/moved.c")
    assert "removed" in project.ok(CCWRAP, "tune", "--prune")
    assert project.read("ccwrap.lock").decode() == "version = 1\n\n" + by_hand


def test_a_function_with_an_entry_by_hand_is_left_alone(project):
    set_up(project, meter=METER)
    project.lock(mix="")
    before, done = project.files(), project.run(CCWRAP, "tune", "--trials", "2")
    assert b"written by hand" in done.stderr and b"no gain" in done.stdout and project.files() == before


@pytest.mark.parametrize(
    "line",
    [
        'passes = ["-load-pass-plugin=x.so"]',
        'passes = ["gvn),print(x"]',
        'passes = [["gvn"]]',
        'clone = "avx2,+fma"',
        "align = 3",
        'objective = "x"',
    ],
)
def test_a_lock_file_cannot_smuggle_an_argument(project, line):
    project.lock(product=line)
    for command in ("-O2", "-c", "kernel.c"), ("tune", "--check", "--build", "true"):
        done = project.run(CCWRAP, *command)
        assert done.returncode == 1 and b"ccwrap.lock:2: " in done.stderr


def test_a_plan_of_the_model_that_loses_is_undone(project):
    set_up(project, run=RUN.replace("then echo 5", "then echo 20"))
    without_the_model(project).unlink()
    assert "clone" in project.explain("-O2", "lib/mix.c")["mix"]["plan"]
    assert tune(project, "--trials", "3")["estimates"]["gain"]["speedup"] == pytest.approx(2)
    after = project.explain("-O2", "lib/mix.c")["mix"]
    assert after["origin"] == "lock" and "clone" not in after["plan"]
