"""`ccwrap train` and `ccwrap calibrate`, and the shipped models against their labels."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ccwrap.core import installation
from ccwrap.core.config import Settings
from ccwrap.measure import machine
from ccwrap.predict import arrays, card
from ccwrap.speed.model import Model
from ccwrap.train import journal
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.generator import FAMILIES
from ccwrap.train.loops import calibration, dataset, labels, training
from ccwrap.train.programs import labels as program_labels
from ccwrap.train.programs import measuring
from ccwrap.train.programs.choices import Choices
from ccwrap.train.programs.packages import Program
from ccwrap.train.real import debian
from tests.support.project import CCWRAP, MAIN

SHIPPED = dataset.usable(labels.read(Path(installation.LABELS, "loops.jsonl")))
GENERATED = [label for label in SHIPPED if label.counts and not label.name and label.family != training.MIXED]


def write(path, chosen):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(labels.line, chosen)))
    return path


@pytest.mark.parametrize("name", training.MODELS)
def test_a_shipped_model_matches_its_labels_and_torch(tmp_path, name):
    model, (design, members) = Model(installation.MODELS, name), training.MODELS[name]
    record = model.card.record
    used = [label for label in SHIPPED if label.family != training.MIXED]
    assert record["programs"] == len(used) and record["functions"] >= 2000 and record["real_functions"] >= 300
    assert set(model.card.cpus) == {label.machine.cpu for label in used}
    held_out = [family for fold in record["folds"] for family in fold]
    assert len(held_out) == len(set(held_out)) and len(record["folds"]) == members
    assert members < training.FOLDS or set(held_out) == {label.family for label in used}

    ensemble = Ensemble.from_onnx(Path(installation.MODELS, f"{name}.onnx").read_bytes(), model.card.vocabularies)
    examples = dataset.examples(GENERATED[:: len(GENERATED) // 11][:10], tmp_path, design.graphs)
    assert len(examples) == 10
    for example in examples:
        given = arrays.inputs(example.views, example.target, model.vocabularies)
        for ours, theirs in zip(ensemble.outputs(given), model.outputs(given), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3)


def test_the_wide_model_comes_from_its_labels(project):
    project.ok(CCWRAP, "train", "--models", "wide", "--output", "own")
    ours, shipped = (card.read(str(folder), "wide").record for folder in (project.folder / "own", installation.MODELS))
    assert (ours["data"], ours["folds"]) == (shipped["data"], shipped["folds"])
    assert shipped["data"]["in place"] > 250 and ours["held_out"]["whole programs"]["speedup"] > 1.05
    for kind in shipped["data"]:
        assert ours["held_out"][kind]["model"] == pytest.approx(shipped["held_out"][kind]["model"], abs=0.03)


def test_the_models_are_small():
    assert sum(path.stat().st_size for path in Path(installation.MODELS).glob("loops*")) < 10e6


def test_training_twice_gives_one_model_that_a_build_can_use(project):
    write(project.folder / "few.jsonl", GENERATED[:12])
    for output in "one", "two":
        project.ok(CCWRAP, "train", "--labels", "few.jsonl", "--epochs", 2, "--models", "loops", "--output", output)
    assert project.read("one/loops.onnx") == project.read("two/loops.onnx")
    assert json.loads(project.read("one/loops.json"))["programs"] == 12
    assert project.explain("-O3", "kernel.c", CCWRAP_MODELS="one")["product"]["origin"] == "model"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --labels missing.jsonl", "missing.jsonl: no such file"),
        ("train --labels kernel.c", "kernel.c:1: not a label"),
        ("train --epochs 0", "--epochs must be at least 1"),
        ("calibrate --budget -1", "--budget must be a number of seconds above 0"),
        ("calibrate --flags=-Os", "--flags must have -O2 or -O3"),
        ("calibrate --output own '--flags=-O2 -mbogus'", "unknown argument: '-mbogus'"),
        ("calibrate --output kernel.c", "kernel.c is not a folder"),
    ],
)
def test_bad_input_is_named(project, arguments, message):
    done = project.run(CCWRAP, *shlex.split(arguments))
    assert done.returncode == 1 and message in done.stderr.decode() and b"Traceback" not in done.stderr


@pytest.mark.parametrize("module", ["labelling", "schedules --file", "kernels --file", "speed --file"])
def test_labelling_names_a_file_that_holds_no_labels(project, module):
    done = project.run(sys.executable, "-m", *f"ccwrap.train.{module} kernel.c".split())
    assert done.returncode == 1 and done.stderr.startswith(b"kernel.c:")


@pytest.mark.parametrize(
    ("arguments", "lines", "message"),
    [
        ("schedules --schedule-labels few/schedules.jsonl", 1, "has no loop of fir"),
        ("kernels --kernel-labels few/kernels.jsonl", 4, "two families or more"),
        ("sequences --sequence-labels few", 1, "no labels for size"),
    ],
)
def test_too_few_labels_are_named(project, arguments, lines, message):
    (project.folder / "few").mkdir()
    for path in Path(installation.LABELS).glob("*.jsonl"):
        project.write(f"few/{path.name}", "".join(path.read_text().splitlines(keepends=True)[:lines]))
    done = project.run(CCWRAP, "train", "--models", *arguments.split())
    assert done.returncode == 1 and message in done.stderr.decode() and b"Traceback" not in done.stderr


def measured_here(change):
    """Labels as another run of calibrate would have left them, with each family's first programs."""
    plain = [label for label in GENERATED if label.llvm == 19 and not any("march" in flag for flag in label.flags)]
    chosen = [label for family in FAMILIES[:15] for label in [each for each in plain if each.family == family][:3]]
    return [replace(label, machine=machine.this(), trials=[change(label, t) for t in label.trials]) for label in chosen]


def test_calibrate_adopts_a_model_that_wins_on_other_families(project):
    def without_wide_vectors(_, trial):
        return replace(trial, cloned=[speedup / 3 for speedup in trial.speedups] if trial.cloned else [])

    project.env["XDG_DATA_HOME"] = str(project.root / "data")
    kept = write(project.root / "data/ccwrap/models/labels.jsonl", measured_here(without_wide_vectors))
    own = project.write("../config/ccwrap/ccwrap.toml", "# mine\nmaxsize = 1G\n")
    before = len(list(labels.read(kept)))
    shipped = project.explain("-O3", "kernel.c")["product"]
    assert ": kept" in project.ok(CCWRAP, "calibrate", "--budget", 8)
    assert (
        own.read_text().endswith("# mine\nmaxsize = 1G\n") and card.read(str(kept.parent)).cpus[0] == machine.this().cpu
    )
    assert len(list(labels.read(kept))) > before
    calibrated = project.explain("-O3", "kernel.c")["product"]
    assert calibrated["plan"] and calibrated["predicted_speedup"] < shipped["predicted_speedup"]
    assert project.explain("-O3", "kernel.c", CCWRAP_AST=1)["product"]["plan"]


def test_a_model_that_loses_on_other_families_is_dropped_and_a_new_architecture_needs_only_a_gain(tmp_path):
    def misleading(label, trial):
        held_out = label.family in calibration.HELD_OUT_FAMILIES
        return (
            trial
            if held_out
            else replace(trial, speedups=[0.5] * len(trial.speedups), cloned=[0.5] * len(trial.cloned))
        )

    arguments = card.NAME, installation.MODELS, installation.MODELS
    examples = dataset.examples(measured_here(misleading), tmp_path)
    verdict = calibration.fine_tune(examples, *arguments, "x86_64", tmp_path / "out")
    assert not verdict.wins and verdict.after.speedup < verdict.before.speedup and not (tmp_path / "out").exists()
    examples = dataset.examples(measured_here(lambda _, trial: trial), tmp_path)
    verdict = calibration.fine_tune(examples, *arguments, "aarch64", tmp_path / "out")
    assert (
        verdict.wins and verdict.before.speedup == 1 and card.read(str(tmp_path / "out")).architectures == ["aarch64"]
    )


def test_a_program_is_labelled_in_place(project, monkeypatch):
    monkeypatch.setenv("CCWRAP_DIR", str(project.cache))
    monkeypatch.setattr(debian, "fetch", lambda _: project.folder)
    project.write("debian/changelog", "mine (1.0-1) unstable\n")
    project.write("main.c", MAIN.replace("    product(36", "    for (int i = 0; i < 150; i++) product(36"))
    program = Program("mine", "", 2, "$CC $CFLAGS kernel.c main.c -o app")
    (folder := project.root / "labelling").mkdir()
    label = measuring.measure(program, folder, Choices(installation.MODELS), Settings(), folder)
    journal.start(path := project.root / "labels.jsonl", program_labels.VERSION, {})
    program_labels.append(path, label)
    ((product,),) = (each.functions for each in program_labels.read(path))
    assert product.name == "product" and "in vectors" in product.trials["outer lanes"].plan
    assert all(0 < trial.samples <= label.samples[choice] for choice, trial in product.trials.items())
    assert product.trials["copy"].costs and product.trials["copy"].bytes > product.trials["plain"].bytes
