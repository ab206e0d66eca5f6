"""Paired timing and labels."""

import pytest

from ccwrap.core import toolchain
from ccwrap.core.errors import UserError
from ccwrap.driver.unit import Unit
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.symbols import Symbols
from ccwrap.measure.timer import INCLUDE, OutputDiffers, Timer
from ccwrap.speed import choices
from ccwrap.train import isolation, labelling
from ccwrap.train.generator import generate
from ccwrap.train.loops import dataset, labels
from ccwrap.train.race import Race
from ccwrap.train.subject import Subject

CALLER = """#include "workload.h"
void kernel(double *, int);
void *workload_setup(struct arena *arena, int size) { double *a = ARENA_NEW(arena, double, size + 1); *a = size; return a; }
void workload_run(void *state) { kernel((double *)state + 1, (int)*(double *)state); }
"""
WORKLOAD = """#include "workload.h"
void *workload_setup(struct arena *arena, int size) { return ARENA_NEW(arena, double, size + 1); }
void workload_run(void *state) { *(double *)state = VALUE; }
"""


def test_the_timer_compares_outputs_before_it_times(project):
    timer = Timer(project.clang, project.root)
    project.write("w.c", WORKLOAD)
    builds = []
    for value in "0.0", "-0.0":
        project.plain("-fPIC", INCLUDE, f"-DVALUE={value}", "w.c")
        builds.append(timer.link([project.root / "object.o"]))
    assert timer.time(builds[0], builds[0], 3, pairs=3, seconds=1e-4).speedup > 0
    with pytest.raises(OutputDiffers):
        timer.time(*builds)


def test_an_estimate_brackets_its_mean():
    estimate = Estimate.of([1.0, 4.0, 1.0, 4.0])
    assert 1 <= estimate.low < estimate.speedup == pytest.approx(2) and estimate.speedup < estimate.high <= 4


def test_a_label_is_measured_and_survives_a_torn_append(project):
    subject, found = Subject.of(generate("matrix_vector", 1), project.root), toolchain.find(project.clang, False, "")
    label = labelling.measure_subject(subject, found, ["-O3", "-fPIC"], Race(project.clang, project.root), project.root)
    assert any(len(trial.speedups) == len(choices.SIZES) for trial in label.trials)
    path = project.root / "labels.jsonl"
    labels.append(path, label)
    path.write_text(path.read_text() + '{"version":2,"fam')
    assert list(labels.read(path)) == [label]
    labels.append(path, label)
    assert list(labels.read(path)) == [label, label]


def test_a_label_may_lack_its_later_fields_and_a_newer_one_is_refused(tmp_path):
    line = (
        '{"version":2,"family":"contraction_3","seed":0,"llvm":19,"flags":["-O3","-fPIC"],"hash":"c67771fce7a3b69b",'
        '"trials":[["jam 2",[1,3],[1],[1.3,1.5,1.7]],["tile 32",[0],[],[]]]}\n'
    )
    (path := tmp_path / "labels.jsonl").write_text(line)
    (example,) = dataset.load(path, tmp_path)
    assert [build.speedups for build in example.builds] == [[1.3, 1.5, 1.7]]
    path.write_text(line.replace('"version":2', '"version":9'))
    with pytest.raises(UserError, match="labels.jsonl:1: not a label: it has version 9"):
        list(labels.read(path))


def test_a_race_checks_every_build_and_counts_each_loop(project):
    race = Race(project.clang, project.root)
    driver = race.driver(CALLER)
    bodies = {f"b{n}": "0.0" for n in range(5)} | {"wrong": "-0.0"}
    project.write(
        "b.c", "".join(f"void {name}(double *a, int n) {{ *a = {value}; }}\n" for name, value in bodies.items())
    )
    library, found = race.link([project.plain("-fPIC", "b.c"), driver]), toolchain.find(project.clang, False, "")
    places = {symbol.name: symbol.address for symbol in Symbols(found, library).functions}
    addresses = [places[name] for name in bodies]
    assert len(race.time(library, addresses[:-1], 3, 3, 1e-5).speedups) == 1
    for seconds in 0, 1e-4:  # a sample of one run, and of many
        with pytest.raises(OutputDiffers, match="build 5"):
            race.time(library, addresses, 3, 3, seconds)

    source = "static void f(double *a, int n) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j] += a[i]; } void *keep = f;"
    unit = Unit(found, project.write("c.c", source), ["-O2", "-fPIC"])
    counting = isolation.counted(isolation.isolate(unit.tools, unit.module, "f"))
    library = race.link([project.plain("-fPIC", project.write("c.ll", counting.text)), driver])
    (outer, inner), (more_outer, more_inner) = race.counts(library, 10), race.counts(library, 20)
    assert outer and inner and (more_outer, more_inner) == (2 * outer, 4 * inner)
