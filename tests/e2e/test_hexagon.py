"""Builds for Hexagon: the estimate, the model's plans, the example, and tuning by a board's clock."""

import json
import os
import shutil
from pathlib import Path

import pytest

from ccwrap.core import installation
from ccwrap.hexagon import trials
from ccwrap.hexagon.code import latencies
from ccwrap.hexagon.code.estimate import Estimate
from ccwrap.hexagon.code.walk import Cost
from ccwrap.hexagon.schedules import ScheduleModel
from ccwrap.predict import card
from ccwrap.train.schedules import labels, training
from tests.support import cross
from tests.support.planned import Source
from tests.support.project import CCWRAP
from tests.support.tracing import trace

FLAGS = ("-O3", *cross.HEXAGON)
EXAMPLE = Path(__file__).parents[2] / "examples" / "hexagon"
BLEND = """
void blend(short *y, const short *a, const short *b, int n, short g) {
    for (int i = 0; i < n; i++) y[i] = (a[i] * (32767 - g) + b[i] * g) >> 15;
}
"""


@pytest.mark.parametrize(
    ("before", "after", "stalls"),
    [
        ("r1 = memw(r0++#0x4)", "r2 = add(r1,r3)", 0),
        ("r1 = memw(r0++#0x4)", "r2 = mpyi(r1,r3)", 1),
        ("r1 = mpyi(r2,r3)", "r1 += mpyi(r4,r5)", 0),
        ("r1 = sfmpy(r2,r3)", "r4 = sfadd(r1,r4)", 1),
        ("r1:0 = memd(r6+#0x0)", "r4 = memw(r1+#0x0)", 1),
        ("r1 = sfmpy(r2,r3)", "r4 = sfadd(r5,r4)", 0),
    ],
)
def test_a_packet_waits_only_for_a_late_result_that_it_reads_early(before, after, stalls):
    assert latencies.stalls((before,), (after,)) == stalls


def test_a_gain_on_long_loops_does_not_excuse_a_loss_on_short_ones():
    def estimate(*cycles):
        return Estimate(tuple(Cost(each, 0) for each in cycles))

    plain = estimate(100, 200, 1000, 1000)
    assert estimate(100, 150, 500, 1100).is_no_worse(plain)
    assert estimate(101, 150, 500, 1000).gain(plain) > 0 and not estimate(101, 150, 500, 1000).is_no_worse(plain)
    assert not estimate(100, 150, 500, 1200).is_no_worse(plain)
    assert not Estimate.missing("").is_no_worse(plain) and not plain.is_no_worse(Estimate.missing(""))


def test_every_copy_in_a_trial_gets_its_own_estimate(each_clang):
    """The first shares its address with the emptied originals."""
    unit = Source(each_clang, BLEND.replace("blend", "zoom"), *FLAGS, "-fno-function-sections").unit
    first, second = trials.try_out(unit.tools, unit.module, {"zoom": [trials.FunctionPlan()] * 2})["zoom"]
    real = trials.of_object(unit.tools, [unit.module.functions["zoom"]], unit.plain)["zoom"]
    assert first.estimate == second.estimate == real and all(real.costs)


def test_a_planned_kernel_prints_the_same_in_fewer_packets(each_clang):
    main = """int printf(const char *, ...); void blend(short *, const short *, const short *, int, short);
    static short y[256], a[256], b[256];
    int main(void) {
        for (int i = 0; i < 256; i++) a[i] = i * 97, b[i] = -i * 31;
        blend(y, a, b, 250, 9000);
        for (int i = 0; i < 256; i++) printf("%d ", y[i]);
        return 0;
    }"""
    driver = each_clang.write("main.o", each_clang.plain(*FLAGS, "-O1", each_clang.write("main.c", main)))
    each_clang.write("blend.c", BLEND)
    runs = []
    for build in each_clang.plain, each_clang.compile:
        printed = cross.run(each_clang.clang, "hexagon", each_clang.write("blend.o", build(*FLAGS, "blend.c")), driver)
        runs.append((printed, trace(each_clang.folder / "program", "blend").cost))
    (expected, plain), (printed, cost) = runs
    assert printed == expected and len(expected[1]) > 500 and each_clang.stats()["planned_functions"] == 1
    assert cost.packets < plain.packets and cost.cycles < plain.cycles


@pytest.mark.parametrize(
    ("name", "text", "flags", "env"),
    [
        ("case.c", BLEND, ["-g", "-fPIC"], {}),
        ("case.c", BLEND, [], {"CCWRAP_AST": "1"}),
        ("case.cpp", f"template <class T> {BLEND.replace('short *', 'T *')} auto kept = blend<short>;", ["-g"], {}),
    ],
)
def test_explain_calls_the_gain_an_estimate(project, name, text, flags, env):
    project.write(name, text)
    assert "separate (from the model, estimated " in project.ok(
        CCWRAP, "explain", "--", *FLAGS, *flags, "-c", name, **env
    )
    assert project.compile(*FLAGS, *flags, name, **env) != project.plain(*FLAGS, *flags, name)


@pytest.mark.parametrize(
    ("flags", "env", "reason"),
    [
        ([], {"CCWRAP_CANDIDATES": "0"}, "`candidates` is 0"),
        (["-mhvx", "-fvectorize"], {}, "HVX"),
    ],
)
def test_what_cannot_be_estimated_is_left_to_clang(project, flags, env, reason):
    project.write("case.c", BLEND)
    assert reason in project.explain(*FLAGS, *flags, "-c", "case.c", **env)["blend"]["reasons"][0]
    assert project.compile(*FLAGS, *flags, "case.c", **env) == project.plain(*FLAGS, *flags, "case.c")


@pytest.fixture
def example(project):
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    project.env["PATH"] = f"{Path(CCWRAP).parent}{os.pathsep}{project.env['PATH']}"
    return project


def built_and_run(project, folder, **env):
    project.ok("sh", "-c", f"cmake --toolchain hexagon.cmake -B {folder} && cmake --build {folder}", **env)
    checksum, _, count = project.ok("sh", "count-packets.sh", f"{folder}/mixer").split()
    return checksum, int(count)


def test_the_example_cross_compiles_with_its_toolchain_file(example):
    (expected, plain), (printed, ours) = built_and_run(example, "a", CCWRAP_ENABLE=0), built_and_run(example, "b")
    assert printed == expected and ours < 0.8 * plain and example.stats()["planned_functions"]
    assert "100% tests passed" in example.ok("ctest", "--test-dir", "b")


def test_tune_believes_the_clock_of_the_run(example):
    """With no candidates the model plans nothing, so the gain is tune's own."""
    example.env["CCWRAP_CANDIDATES"] = "0"
    example.write("main.c", example.read("main.c").replace(b"void _start", b"__attribute__((optnone)) void _start"))
    expected, before = built_and_run(example, "a")
    result = json.loads(example.ok(CCWRAP, "tune", "--json", "--trials", "4", "--budget", "10m"))
    printed, after = built_and_run(example, "b")
    assert printed == expected and after < before and b"separate = true" in example.read("ccwrap.lock")
    assert result["estimates"]["gain"]["speedup"] == pytest.approx(before / after, rel=1e-3)


@pytest.mark.parametrize(
    ("clock", "message"),
    [("cycles", "it needs one group"), ("(", "no usable expression"), (r"cycles (\d+)", "finds nothing")],
)
def test_a_clock_that_reads_no_time_is_named(example, clock, message):
    done = example.run(CCWRAP, "tune", "--clock", clock, "--filter", "packets", CCWRAP_CANDIDATES=0)
    assert done.returncode and message in done.stderr.decode() and not (example.folder / "ccwrap.lock").exists()


def test_the_shipped_model_was_trained_on_the_committed_labels():
    found, record = labels.read(labels.PATH), card.read(installation.MODELS, card.NAME_OF_SCHEDULES).record
    assert record["loops"] == len(found) >= 2000
    assert min(record["families"].values()) > 50 and {"dot", "fir", "iir", "butterfly"} <= record["families"].keys()


def test_labelling_repeats_and_training_gives_a_model_that_loads(tmp_path):
    for _ in range(2):
        labels.label_more(path := tmp_path / "labels.jsonl", range(1))
    found = labels.read(path)
    assert len(path.read_text().splitlines()) == 1 + len(found)
    assert sorted(map(str, found)) == sorted(str(each) for each in labels.read(labels.PATH) if each.seed == 0)
    record = training.train(path, tmp_path, 1)
    assert ScheduleModel(str(tmp_path)).card.record["loops"] == record["loops"] == len(found)


def test_a_label_in_assembly_is_never_copied(project):
    project.write("case.c", BLEND.replace("blend", "marked").replace("for (", '__asm__("mark: nop"); for (') + BLEND)
    found = project.explain(*FLAGS, "-c", "case.c")
    assert found["blend"]["plan"] and "assembly" in found["marked"]["reasons"][0]
