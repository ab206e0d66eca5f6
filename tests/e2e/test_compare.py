"""`ccwrap compare`. No test depends on a timing: the run prints its own clock, by what the binary holds."""

import json
import re

import pytest

from tests.support.project import CCWRAP
from tests.support.tuned import set_up, without_the_model

RUN = "./app; if sh has-clone; then echo took 5; else echo took 10; fi"


def prepared(project):
    without_the_model(set_up(project)).unlink()
    (project.folder / "ccwrap.toml").unlink()
    return project


@pytest.mark.parametrize(
    "build", ["make main.o && $CC -O2 main.o lib/mix.c -o app", "$CC -O2 -flto -fuse-ld=lld main.c lib/mix.c -o app"]
)
def test_it_shows_speed_output_cost_and_hot_functions_and_changes_nothing(project, build):
    before = prepared(project).files(), [path.stat().st_mtime_ns for path in project.folder.rglob("*")]
    options = ["--build", build, "--run", RUN, "--clock", r"took (\d+)", "--budget", "1", "--json"]
    found = json.loads(project.ok(CCWRAP, "compare", *options))
    assert [found["estimates"][name]["speedup"] for name in ("speed", "control")] == pytest.approx([2, 1])
    assert not found["difference"] and found["is_shuffled"] == ("-flto" not in build)
    assert found["code_bytes"][0] < found["code_bytes"][1] and min(found["build_seconds"]) > 0
    hottest = found["functions"][0]
    assert hottest["name"] == "mix" and "clone avx2" in hottest["plan"] and hottest["share"] > 0.5 and hottest["gain"]
    assert (project.files(), [path.stat().st_mtime_ns for path in project.folder.rglob("*")]) == before
    project.ok("sh", "-c", build, CC=CCWRAP), project.ok(CCWRAP, "report", "--source", "0")
    page = project.read("ccwrap-report.html").decode()
    assert "<code>ccwrap compare</code> on" in page and "failed" not in page
    assert re.search(r'\d%\s*<td class="name">mix\b[^%]* measured \(', page)


def test_another_output_is_shown_and_fails(project):
    done = prepared(project).run(CCWRAP, "compare", "--build", "make", "--run", RUN, "--budget", "0")
    assert done.returncode == 1 and b"NOT THE SAME" in done.stdout and b"'took 5' for 'took 10'" in done.stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--build", "make"], "compare needs a run command"),
        (["--build", "gcc main.c lib/mix.c -o app", "--run", "./app"], "compiled nothing through ccwrap"),
        (["--build", "$CC -c main.c", "--run", "true"], "linked no program"),
    ],
)
def test_what_stops_it_is_named(project, options, words):
    done = prepared(project).run(CCWRAP, "compare", *options)
    assert done.returncode == 1 and words in done.stderr.decode()
