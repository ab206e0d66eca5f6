"""Graphs, paired timing and labels."""

import json
from pathlib import Path

import pytest

from ccwrap import installation, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.measure.paired import INCLUDE, Estimate, OutputDiffers, Timer
from ccwrap.predict import choices
from ccwrap.program import graph, reader
from ccwrap.program.features import Analysis
from ccwrap.train import labelling, labels
from ccwrap.train.generator import FAMILIES, generate

WORKLOAD = """#include "workload.h"
void *workload_setup(struct arena *arena, int size) { return ARENA_NEW(arena, double, size + 1); }
void workload_run(void *state) { *(double *)state = VALUE; }
"""


def function_of(project, *flags):
    return Unit(toolchain.find(project.clang, False, ""), project.folder / "kernel.c", flags).module.functions[
        "product"
    ]


def test_strides_are_found_per_loop(each_clang):
    function = function_of(each_clang, "-O2")
    accesses = Analysis(function.flow, reader.read(function)).accesses.values()
    strides = {tuple(stride.name for stride in access.strides.values()) for access in accesses}
    assert strides == {("UNIT", "INVARIANT", "LONG"), ("LONG", "UNIT", "INVARIANT"), ("UNIT", "LONG")}


def test_a_graph_has_every_relation_and_ignores_debug_information(each_clang):
    functions = function_of(each_clang, "-O3"), function_of(each_clang, "-O3", "-g")
    plain, debug = (graph.build(function.flow, reader.read(function)) for function in functions)
    assert set(plain.edges[:, 2]) == set(range(graph.EDGE_TYPES))
    assert (plain.nodes == debug.nodes).all() and (plain.edges == debug.edges).all()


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
    label = labelling.measure(generate("matrix_vector", 1), project.root, Timer(project.clang, project.root))
    assert any(len(trial.speedups) == len(choices.SIZES) for trial in label.trials)
    path = project.root / "labels.jsonl"
    labels.append(path, label)
    path.write_text(path.read_text() + '{"version":1,"fam')
    assert list(labels.read(path)) == [label]
    labels.append(path, label)
    assert list(labels.read(path)) == [label, label]


def test_the_shipped_model_matches_its_labels_and_was_split_by_family():
    card = json.loads(Path(installation.MODELS, "loops.json").read_text())
    shipped = list(labels.read(Path(installation.MODELS, "labels", "loops.jsonl")))
    assert card["programs"] == len({generate(label.family, label.seed).kernel for label in shipped if label.trials})
    assert sorted(family for fold in card["folds"] for family in fold) == sorted(FAMILIES)


def test_an_address_into_an_unnamed_struct_is_read(each_clang):
    each_clang.write(
        "a.cpp",
        "#include <coroutine>\n"
        "void f(std::coroutine_handle<> h, int n, float *a) { while (n--) a[n] *= 3; h.destroy(); }",
    )
    (function,) = each_clang.explain("-O2", "-std=c++20", "a.cpp").values()
    assert function["origin"] == "model"
