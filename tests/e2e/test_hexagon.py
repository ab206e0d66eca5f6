"""Builds for Hexagon: the estimate, the model's plans, the example, and tuning by a board's clock."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from ccwrap.core import installation
from ccwrap.core.plan import FunctionPlan, Hint, Plan
from ccwrap.hexagon import budget, checking, trials
from ccwrap.hexagon.code import latencies, packets
from ccwrap.hexagon.code.estimate import Estimate, estimate
from ccwrap.hexagon.code.walk import Code, Cost
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.hexagon.schedules import ScheduleModel
from ccwrap.hexagon.scheduling import Forecast
from ccwrap.hexagon.shapes import SHAPES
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


def costing(*cycles, short=()):
    return Estimate(tuple(Cost(each, 0) for each in cycles), short=tuple(Cost(each, 0) for each in short))


def test_a_gain_on_long_loops_does_not_excuse_a_loss_on_short_ones():
    plain = costing(100, 200, 1000, 1000)
    assert costing(100, 150, 500, 1100).is_no_worse(plain)
    assert costing(101, 150, 500, 1000).gain(plain) > 0 and not costing(101, 150, 500, 1000).is_no_worse(plain)
    assert not costing(100, 150, 500, 1200).is_no_worse(plain)
    assert not Estimate.missing("").is_no_worse(plain) and not plain.is_no_worse(Estimate.missing(""))


@pytest.mark.parametrize(("short", "lost", "is_kept"), [((22, 40), 0, True), ((25, 41), 4, True), ((30, 45), 8, False)])
def test_few_trips_may_lose_only_what_their_test_costs(short, lost, is_kept):
    plain, ours = costing(100, 200, 1000, 1000, short=(20, 40)), costing(90, 150, 500, 1000, short=short)
    assert (ours.losing_length(plain), ours.is_worth_keeping(plain)) == (lost, is_kept)


def test_every_copy_in_a_trial_gets_its_own_estimate(each_clang):
    """The first shares its address with the emptied originals."""
    unit = Source(each_clang, BLEND.replace("blend", "zoom"), *FLAGS, "-fno-function-sections").unit
    first, second = trials.try_out(unit.tools, unit.module, {"zoom": [FunctionPlan()] * 2})["zoom"]
    real = estimate(unit.module.functions["zoom"], trials.listings(unit.tools, unit.plain)["zoom"])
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


def test_few_trips_take_a_plain_loop(project):
    text = """void times(const float *a, const float *b, float *y, int n) {
        for (int i = 0; i < n; i++) {
            float p = a[2 * i], q = a[2 * i + 1], r = b[2 * i], s = b[2 * i + 1];
            y[2 * i] = p * r - q * s, y[2 * i + 1] = p * s + q * r;
        }
    }"""
    unit, hint = Source(project, text, *FLAGS).unit, Hint(unroll=8, separate=True)
    forecast = Forecast((0,), [SHAPES.index(hint)], [[0, -1, -1, -1, -1]])
    _, applied = checking.carry_out(unit.tools, unit.module, {"times": OnTrial(forecasts=[forecast])}, unit.plain)
    assert applied.plan.functions["times"].loops == {0: replace(hint, least=8)}
    untested = checking.vetted(unit.tools, unit.module, Plan({"times": FunctionPlan(loops={0: hint})}))
    objects = unit.plain, untested.object, applied.object
    codes = [Code(packets.read(trials.listings(unit.tools, each)["times"])) for each in objects]
    for n in 1, 2, 4, 200:
        plain, without, ours = (code.cost([1 << 20, 2 << 20, 3 << 20, n], 0, {}).cycles for code in codes)
        assert ours < 0.7 * plain if n == 200 else ours <= plain + 2 and ours < without, (n, plain, without, ours)


def test_a_file_of_many_loops_tries_only_some_but_each_gets_its_first_choice_first(project):
    module = Source(project, "".join(BLEND.replace("blend", f"f{n}") for n in range(12)), *FLAGS).unit.module
    hoped = {name: [Forecast((0,), [8, 9, 10, 11], [[0] * 5] * 4, n)] for n, name in enumerate(module.functions)}
    found, left = budget.affordable(module, hoped, dict.fromkeys(hoped, FunctionPlan()))
    counts = [sum(len(each.shapes) for each in own) for own in found.values()]
    assert counts == sorted(counts) and counts[-1] - counts[0] <= 1 and 0 < sum(counts) < 24 and left >= 0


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
    assert "separate, least 8 (from the model, estimated " in project.ok(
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
