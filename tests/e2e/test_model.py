"""From predictions to plans: prices, refusals, both shipped models, and models of other formats."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ccwrap.core import installation
from ccwrap.core.plan import FunctionPlan, Jam, Tiling
from ccwrap.predict import card
from ccwrap.speed import screen
from ccwrap.speed.choices import OPTIONS
from ccwrap.speed.forecast import Forecast
from ccwrap.speed.pricing import Pricing
from ccwrap.speed.resumed import Resumed
from tests.support.planned import Source
from tests.support.project import CCWRAP, KERNEL

BIG, SMALL = Jam(32, True), Jam(4)
STENCIL = "void step(int n, float *a, float *b) { for (int t = 0; t < n; t++) for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) b[i * n + j] = a[i * n + j - 1] * a[i * n + j + 1] + a[i * n + j - n] / a[i * n + j + n]; }"


def predicted(*rows):
    """For a nest of three loops. A row is a loop, an option, whether it is cloned, a speed-up, its spread and bytes."""
    gain, spread = np.zeros((2, 3, len(OPTIONS), 2, 3), np.float32)
    code = np.full((3, len(OPTIONS)), 100, np.float32)
    for loop, option, cloned, speedup, risk, size in rows:
        at = loop, OPTIONS.index(option), int(cloned)
        gain[at], spread[at], code[at[:2]] = np.log(speedup), risk, size
    return Forecast(gain, spread, np.ones_like(code), code, np.array([0, 0, 1], np.float32), [-1, 0, 1], 10)


def plan_for(*rows, refused=()):
    plan = Pricing(caution=1, threshold=0.1).menu(predicted(*rows)).choose(refused)[0]
    return replace(plan, align=0, align_loops=0).to_data()


def test_gain_is_weighed_against_risk_code_and_compile_time():
    modest = 1, SMALL, False, 2.0, 0, 1000
    assert plan_for(modest)["jams"] == [{"loop": 1, "factor": 4, "vector": False}]
    assert plan_for(modest, (1, BIG, False, 3.0, 0, 2000))["jams"][0]["factor"] == 32
    assert plan_for(modest, (1, BIG, False, 3.0, 0.6, 2000)) == plan_for(modest)
    assert plan_for(modest, (1, BIG, False, 3.0, 0, 60_000)) == plan_for(modest)
    assert plan_for(modest, (0, Tiling((32,), 16), False, 2.1, 0, 1000)) == plan_for(modest)
    assert plan_for((1, SMALL, False, 1.08, 0, 10)) == plan_for((1, SMALL, False, 2.0, 0.7, 10)) == {}


def test_a_refused_jam_gives_way_to_the_next_best():
    rows = (1, BIG, True, 6.0, 0, 1000), (0, SMALL, False, 2.5, 0, 1000), (2, FunctionPlan(), True, 1.6, 0, 100)
    assert plan_for(*rows) == {"jams": [{"loop": 1, "factor": 32, "vector": True}], "clone": "avx2-alone"}
    assert plan_for(*rows, refused={(1, True)}) == {"jams": [{"loop": 0, "factor": 4, "vector": False}]}
    assert plan_for(*rows, refused={(1, True), (0, False)}) == {}  # a copy alone is for the wide model to decide


def test_the_survey_tells_legal_jams_from_illegal_ones(each_clang):
    total = "float total(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) s += a[i * n + j]; return s; }"
    unit = Source(each_clang, KERNEL + total).unit
    found = Resumed(unit.tools, unit.module).survey({"product": [(1, True)], "total": [(0, False)]})
    assert found["product"].jams == {(1, True): ""} and "previous iteration" in found["total"].jams[0, False]


def test_the_model_clones_only_where_the_build_allows(each_clang):
    each_clang.write("a.c", STENCIL)
    assert "clone" in each_clang.explain("-O3", "a.c")["step"]["plan"]
    assert "clone" in each_clang.explain("-O3", "kernel.c")["product"]["plan"]
    for flags, env in (
        (["-ffreestanding"], {}),
        (["-mavx2"], {}),
        (["-mno-avx"], {}),
        ([], {"CCWRAP_CLONES": 0}),
    ):
        plan = each_clang.explain("-O3", *flags, "kernel.c", **env)["product"]["plan"]
        assert plan and "clone" not in plan


def test_a_plan_for_the_clone_alone_leaves_clangs_code_for_plain_processors(each_clang):
    jams = "jams = [{ loop = 1, factor = 16, vector = true }]\n"
    each_clang.write("two.c", KERNEL + KERNEL.replace("product", "second"))
    each_clang.lock(product=jams + 'clone = "avx2-alone"', second=jams + 'clone = "avx2"', main="")
    ours, plain = (
        each_clang.code(build("-O3", "-ffunction-sections", "two.c"))
        for build in (each_clang.compile, each_clang.plain)
    )
    assert ours["product.base"].replace("product.base", "product") == plain["product"]
    assert "mulps" in ours["second.base"] and "mulps" not in plain["product"] and "ymm" in ours["product.avx2"]
    assert not [name for name in ours if name.count(".") > 1 and not name.startswith("ccwrap")]
    each_clang.assert_same_results("two.c", "main.c", flags=["-O3", "-g"], planned=2)
    assert each_clang.ok("qemu-x86_64", "-cpu", "Nehalem", "./program") == each_clang.ok("./program")


@pytest.mark.parametrize("name", ["kernel.c", "kernel.cpp"])
def test_the_two_view_model_plans_behind_its_setting(each_clang, name):
    each_clang.write("kernel.cpp", f'extern "C" {{ {KERNEL} }}')
    each_clang.write("ccwrap.toml", "ast = true")
    models = shutil.copytree(
        installation.MODELS, each_clang.root / "models", ignore=shutil.ignore_patterns("labels", "loops.*")
    )
    each_clang.env["CCWRAP_MODELS"] = str(models)
    each_clang.lock(main="")
    each_clang.assert_same_results(name, "main.c")
    assert (
        each_clang.explain("-O3", name)["product"]["plan"]
        == each_clang.explain("-O3", "-g", name)["product"]["plan"]
        != {}
    )
    for source in name, name, "plain.c", "plain.c":  # the IR does not tell whether the AST is the same
        each_clang.compile("-O3", source)
    assert each_clang.stats()["hits"] == 1


def test_another_schema_is_refused_with_a_reason(project):
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
    data = json.loads((models / "loops.json").read_text())
    for change, reason in ({"schema": "0123"}, b"feature schema is 0123"), ({"version": 3}, b"has version 3"):
        (models / "loops.json").write_text(json.dumps(data | change))
        done = project.run(CCWRAP, "-O3", "-c", "kernel.c", CCWRAP_MODELS=models)
        assert done.returncode == 1 and reason in done.stderr and b"ccwrap train" in done.stderr


def test_doctor_tells_an_architecture_without_labels(project):
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
    assert "measured on AMD EPYC" in project.ok(CCWRAP, "doctor")
    replace(card.read(str(models)), architectures=["riscv64"]).write(str(models), card.NAME)
    assert "no measurements for x86_64, and makes no speed plans until" in project.ok(
        CCWRAP, "doctor", CCWRAP_MODELS=models
    )
    assert project.compile("-O3", "kernel.c", CCWRAP_MODELS=models) == project.plain("-O3", "kernel.c")


def test_filling_and_copying_is_told_from_computing(project):
    bodies = {"fill": "a[i] = 7", "copy": "a[i] = b[n - i]", "compute": "a[i] = b[i] * 3", "total": "t += b[i] * b[i]"}
    text = "".join(
        f"int {name}(int n, int *a, int *b) {{ int t = 0; for (int i = 0; i < n; i++) {body}; return t; }}"
        for name, body in bodies.items()
    )
    functions = Source(project, text).unit.module.functions
    assert [name for name in bodies if screen.only_moves_data(functions[name])] == ["fill", "copy"]


def test_nothing_gets_branches_unasked(project):
    bodies = {
        "secret": "s = s > a[i] ? s * 3 : a[i] + s",
        "filter": "int t = s + a[i]; s = t > 32767 ? 32767 : t < -32768 ? -32768 : t",
    }
    text = "".join(
        f"short {name}(int n, short *a) {{ short s = 0; for (int i = 0; i < n; i++) {{ {body}; }} return s; }}"
        for name, body in bodies.items()
    )
    functions = Source(project, text).unit.module.functions
    assert all(screen.has_conditions(function, "branch") for function in functions.values())
    assert [name for name in bodies if screen.may_get_conditions(functions[name], "branch")] == []


def test_a_folder_of_other_models_gets_the_shipped_loop_models(project):
    ignored = shutil.ignore_patterns("labels", "loops*")
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=ignored)
    assert project.compile("-O3", "kernel.c", CCWRAP_MODELS=models) != project.plain("-O3", "kernel.c")
    assert b"loops.json" in project.run(CCWRAP, "-O3", "-c", "kernel.c", CCWRAP_MODELS=project.tmp).stderr
