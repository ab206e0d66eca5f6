"""Trials and labelling on a real Dask scheduler with two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ccwrap.measure import cluster
from ccwrap.train.loops import labels
from ccwrap.tune import worker
from tests.support.project import CCWRAP, wait_until
from tests.support.sized import LIBRARY
from tests.support.tuned import METER, MIX, RUN, history_lines, set_up, tune, without_the_model

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def dask(project):
    """The address and the workers. Each worker has a folder, a cache and a meter of its own."""
    started = []

    def start(*argv, **env):
        options = {"stderr": subprocess.DEVNULL, "process_group": 0, "cwd": project.root}
        started.append(subprocess.Popen([*DASK, *map(str, argv)], env=project.environment(**env), **options))

    try:
        announced = project.root / "scheduler.json"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        start("scheduler", *local, "--port", 0, "--scheduler-file", announced)
        wait_until(lambda: announced.exists() and announced.read_text().endswith("}"))
        address = json.loads(announced.read_text())["address"]
        for name in "first", "second":
            (own := project.root / name).mkdir()
            (own / "joules").touch()
            options = ["--no-nanny", "--nthreads", 2, "--local-directory", own]
            start("worker", address, *local, *options, TMPDIR=own, CCWRAP_DIR=own / "cache", OMP_NUM_THREADS=1)
        import distributed

        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[1:]
    finally:
        for process in started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def on_its_machine(project, first):
    """Each machine has its own meter."""
    run, meter = (command.replace("$JOULES", "$TMPDIR/joules") for command in (RUN, METER))
    (project.tmp / "joules").touch()
    set_up(project, run=f"{first}; {run}", meter=meter, budget=200)


def test_a_silent_worker_costs_no_call_and_a_call_that_kills_its_workers_only_itself(project, dask, monkeypatch):
    monkeypatch.setattr(cluster, "_SILENCE", 3)
    with cluster.connect(dask[0]) as pool:
        shared = pool.share(-7)
        os.killpg(dask[1][0].pid, signal.SIGSTOP)
        pool.submit("a", abs, shared)
        pool.submit("b", abs, shared)
        assert {pool.finished(), pool.finished()} == {("a", 7), ("b", 7)}
        monkeypatch.setattr(cluster, "_MOST_LOSSES", 1)
        pool.submit("fatal", os._exit, 1)
        with pytest.raises(cluster.Lost) as lost:
            pool.finished()
        os.killpg(dask[1][0].pid, signal.SIGCONT)
        pool.submit("c", abs, shared)
        assert lost.value.tag == "fatal" and pool.finished() == ("c", 7)


def test_trials_are_spread_and_survive_a_killed_worker(project, dask):
    address, workers = dask
    on_its_machine(project, '[ "$OURS$OMP_NUM_THREADS" = given ] || exit 1; pwd >> $TMPDIR/ran')
    project.env |= {"OURS": "given", "OMP_NUM_THREADS": None}  # the workers were started otherwise
    argv = [CCWRAP, "tune", "--json", "--trials", "12", "--scheduler", address]
    with subprocess.Popen(argv, cwd=project.folder, env=project.environment(), stdout=subprocess.PIPE) as running:
        logs = [project.root / name / "ran" for name in ("first", "second")]
        wait_until(lambda: history_lines(project) and all(log.exists() for log in logs), 200)
        # From here on neither the user's tree nor tune's own copy of it can serve a worker.
        (project.folder / "lib").rename(project.folder / "hidden")
        os.killpg(workers[0].pid, signal.SIGKILL)
        result = json.loads(running.communicate(timeout=300)[0])
    assert [function["plan"] for function in result["functions"]] == [{"clone": "avx2"}]
    assert result["trials"]["measured"] >= 12 and not result["reproducers"]
    # Only a ratio of two runs on one worker's meter comes out exactly so.
    assert {ratio for line in history_lines(project) for ratio in json.loads(line)["trial"]["ratios"]} <= {0.5, 1, 2}
    for log in logs:
        assert all(Path(folder).is_relative_to(log.parent) for folder in log.read_text().split())


def test_labelling(project, dask):
    command = ["-m", "ccwrap.train.labelling", "labels.jsonl", "--programs", "2", "--scheduler", dask[0]]
    project.ok(sys.executable, *command)
    found = list(labels.read(project.folder / "labels.jsonl"))
    assert len({label.family for label in found}) == 2 and any(label.trials for label in found)


def test_a_bad_address_is_named(project):
    done = set_up(project).run(CCWRAP, "tune", "--scheduler", "nonsense://x")
    assert done.returncode == 1 and b"cannot reach a Dask scheduler at nonsense://x" in done.stderr


def test_files_are_searched_for_size_on_the_workers(project, dask):
    project.write("library.c", LIBRARY)
    project.env["CCWRAP_CANDIDATES"] = "0"  # so that a short search has something to find
    build = "$CC -Oz --target=thumbv7em-none-eabihf -c library.c"
    result = tune(project, "--build", build, "--run", "true", "--trials", "50", "--scheduler", dask[0])
    assert result["estimates"]["gain"]["speedup"] > 1 and [each["file"] for each in result["files"]] == ["library.c"]


def test_a_worker_leaves_an_excluded_function_alone(project, dask):
    on_its_machine(project, "! grep -qaF idle.avx2 app || exit 1")
    without_the_model(project).unlink()
    project.write("lib/mix.c", MIX + MIX.replace("mix", "idle"))
    assert "clone" in project.explain("-O2", "lib/mix.c")["idle"]["plan"]
    project.env["CCWRAP_EXCLUDE"] = "idle"  # which the workers were started without
    assert tune(project, "--trials", "1", "--scheduler", dask[0])["trials"]["measured"]


def test_variables_that_are_named_like_secrets_stay_on_their_machine(monkeypatch):
    names = ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "https_proxy", "DATABASE_URL", "OMP_NUM_THREADS"]
    for name in names:
        monkeypatch.setenv(name, "1")
    assert worker.environment(own=False).keys() & set(names) == {"OMP_NUM_THREADS"}
