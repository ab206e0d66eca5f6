"""A plan's II reaches the machine pipeliner, and `separate` keeps results when arrays overlap."""

import pytest

from ccwrap.core.plan import FunctionPlan, Hint, Plan
from ccwrap.hexagon import vetting
from ccwrap.hexagon.code import packets
from ccwrap.speed import resumed
from tests.fuzz import hexagon_carried, hexagon_generated
from tests.support import cross
from tests.support.planned import Source
from tests.support.project import CCWRAP

SCALE = """
void NAME(int *restrict y, const int *restrict x, int n, int g) {
    for (int i = 0; i < n; i++) y[i] = (x[i] * g >> 3) * x[i] + 7;
}
"""
SOURCE = SCALE.replace("NAME", "scale") + SCALE.replace("NAME", "other").replace("7", "9")
SHARED = "void add(int *y, const int *x, int n, int g) { for (int i = 0; i < n; i++) y[i] += x[i] * g >> 3; }"
HEXAGON = ("-O3", *cross.HEXAGON)
OTHERS = {
    "aarch64": ("--target=aarch64-linux-gnu", "-mcpu=neoverse-n1"),
    "powerpc": ("--target=powerpc64le-linux-gnu", "-mcpu=pwr9"),
}


def explained(project, flags, hint, name="scale", **options):
    project.lock(**{name: f"loops = [{{ loop = 0, {hint} }}]"})
    return project.explain(*flags, "-c", "case.c", **options)[name]


def test_the_kernel_is_as_long_as_the_ii_that_was_asked_for(each_clang):
    source, lengths = Source(each_clang, SOURCE, *HEXAGON), {}
    for ii in 2, 3, 0:
        source.build_all(scale={"loops": [{"loop": 0, "unroll": 1, "ii": ii}]})
        code = packets.read(packets.functions(source.unit.tools.disassemble(source.object))["scale"])
        start = next(int(text[6:].split(",")[0], 16) for each in code for text in each.instructions if "loop0(" in text)
        lengths[ii] = sum(start <= each.address <= next(each.address for each in code if each.ends) for each in code)
    assert lengths[2] <= lengths[3] == 3 < lengths[0]  # copies of registers may add a packet to the shortest


@pytest.mark.parametrize("ii", [2, 3])
def test_explain_reads_the_achieved_ii_back(each_clang, ii):
    each_clang.write("case.c", SOURCE)
    each_clang.lock(scale=f'objective = "time"\nloops = [{{ loop = 0, unroll = 1, ii = {ii} }}]')
    assert each_clang.explain(*HEXAGON, "-c", "case.c")["scale"]["intervals"] == [ii]


def test_an_ii_that_cannot_be_met_is_dropped_and_the_loop_still_pipelined(each_clang):
    source = Source(each_clang, SOURCE, *HEXAGON)
    without = source.build_all(scale={"loops": [{"loop": 0, "unroll": 4}]}).object
    source.build(scale={"loops": [{"loop": 0, "unroll": 4, "ii": 1}]})
    assert source.reasons["scale"] == "loop 0: ii 1: the pipeliner finds no such schedule"
    assert source.object == without != source.plain


def test_a_locked_schedule_that_is_estimated_slower_is_not_kept(project):
    project.write("case.c", SCALE.replace("NAME", "scale"))
    found = explained(project, HEXAGON, "unroll = 1, ii = 0")
    assert (found["plan"], found["reasons"]) == ({}, ["the plan's schedule is estimated to be slower than clang's"])
    assert project.compile(*HEXAGON, "case.c") == project.plain(*HEXAGON, "case.c")
    project.lock(scale='objective = "time"\nloops = [{ loop = 0, unroll = 1, ii = 0 }]')  # as if measured on a board
    assert project.compile(*HEXAGON, "case.c") != project.plain(*HEXAGON, "case.c")


@pytest.mark.parametrize("machine", OTHERS)
def test_other_pipeliners_follow_the_lock_file_for_that_loop_alone(each_clang, machine):
    flags = ["-O2", "-ffunction-sections", "-fno-vectorize", *OTHERS[machine]]
    each_clang.write("case.c", SOURCE)
    found = explained(each_clang, flags, "unroll = 1, ii = 5")
    assert (found["plan"], found["intervals"]) == ({"loops": [{"loop": 0, "unroll": 1, "ii": 5}]}, [5])
    ours = each_clang.code(each_clang.compile(*flags, "case.c"))
    each_clang.lock(scale="loops = [{ loop = 0, unroll = 1 }]")
    unpipelined = each_clang.code(each_clang.compile(*flags, "case.c"))
    assert len(ours["scale"]) > len(unpipelined["scale"]) and ours["other"] == unpipelined["other"]


def test_a_processor_without_a_pipeliner_says_so(project):
    project.write("case.c", SOURCE)
    found = explained(project, ["-O2"], "unroll = 2, ii = 4")
    assert found["plan"] == {"loops": [{"loop": 0, "unroll": 2}]}
    assert found["reasons"] == ["ii: LLVM has no software pipeliner for x86_64"]


@pytest.mark.parametrize(("hint", "named"), [("ii = 28", "ii"), ("ii = -1", "ii"), ("separate = 1", "true or false")])
def test_a_wrong_value_names_its_line(project, hint, named):
    project.write("case.c", SOURCE)
    project.lock(scale=f"loops = [{{ loop = 0, {hint} }}]")
    done = project.run(CCWRAP, *HEXAGON, "-c", "case.c")
    assert done.returncode and named in done.stderr.decode() and b"ccwrap.lock:2" in done.stderr


def test_a_separate_loop_gives_the_same_results_at_every_overlap(each_clang):
    driver = """
    int printf(const char *, ...); void add(int *, const int *, int, int); static int v[200];
    int main(int argc, char **argv) {
        for (int shift = -40; shift < 40; shift++) {
            unsigned sum = 0;
            for (int i = 0; i < 200; i++) v[i] = i * i % 97;
            add(v + 50 + shift, v + 50, 33, 5);
            for (int i = 0; i < 200; i++) sum = sum * 31 + v[i];
            printf("%x\\n", sum);
        }
        return 0;
    }"""
    main = each_clang.write("main.o", each_clang.plain(*HEXAGON, each_clang.write("driver.c", driver)))
    source = Source(each_clang, SHARED, *HEXAGON).build_all(add={"loops": [{"loop": 0, "unroll": 4, "separate": True}]})
    plain, ours = (
        cross.run(each_clang.clang, "hexagon", each_clang.write("add.o", built), main)
        for built in (source.plain, source.object)
    )
    assert ours == plain and len(set(plain[1].splitlines())) == 80 and source.object != source.plain


def test_a_loop_that_reloads_its_bound_is_not_separated(each_clang):
    source = Source(each_clang, SHARED.replace("int n,", "int *n,").replace("i < n", "i < *n"), *HEXAGON)
    source.assert_refused({"loops": [{"loop": 0, "separate": True}]}, {"add": "its trip count is not known"})


def test_generated_loops_keep_their_results_and_run_the_packets_that_were_estimated(each_clang):
    found = hexagon_generated.compare(each_clang.clang, 10_000 + each_clang.major)
    assert found["planned"] >= 10 and found["ii"] and found["separate"] and found["exact"] >= 8
    assert not found["different"] and not found["further off"]


DELAY = """
void comb(float *out, float *in, float *state, int n) {
    float x = state[0], y = state[1], z = state[2];
    for (int i = 0; i < n; i++) { float next = in[i]; out[i] = next - z; z = y; y = x; x = next; }
    state[0] = x; state[1] = y; state[2] = z;
}
"""


def test_a_plan_that_the_pipeliner_miscompiles_is_dropped(project):
    source = Source(project, DELAY + SHARED, *HEXAGON)
    plan = {"loops": [{"loop": 0, "unroll": 16, "separate": True}]}
    source.build(comb=plan, add={"loops": [{"loop": 0, "unroll": 2, "separate": True}]})
    assert source.reasons == {"comb": vetting.MISCOMPILED, "add": ""} and list(source.done) == ["add"]


def test_a_delay_line_gets_no_ii_where_it_cannot_be_rehearsed(project):
    source = Source(project, DELAY, *OTHERS["powerpc"])
    source.assert_refused({"loops": [{"loop": 0, "ii": 9}]}, {"comb": "delay line"})


def test_the_rehearsal_refuses_what_qemu_shows_to_be_wrong():
    found = hexagon_carried.compare("clang-19", 0)
    assert found["wrong and refused"] and not found["wrong and passed"] and found["right and passed"] >= 12


def test_a_pipelined_loop_that_the_rehearsal_never_reaches_is_not_vouched_for(project):
    hidden = SOURCE.replace("for (int i", "if (g == 0x1234567) for (int i", 1).replace("x[i] * g", "x[i] * n")
    source = Source(project, hidden, *HEXAGON)
    plan = Plan(dict.fromkeys(["scale", "other"], FunctionPlan(loops={0: Hint(unroll=2)})))
    tools, module = source.unit.tools, source.unit.module
    wrong, unknown = vetting.vet(tools, module, resumed.pipelined(tools, module, plan))
    assert (wrong, unknown) == ({}, {"scale": "the made-up data does not reach one of its loops"})


def test_only_a_function_that_the_pipeliner_could_not_try_is_spared_the_rehearsal(each_clang):
    calling = "void g(int); void calls(int n) { for (int i = 0; i < n; i++) g(i); }"
    unit = Source(each_clang, SOURCE + calling, *HEXAGON, "-g").unit
    plans = {"scale": Hint(unroll=4, ii=1), "other": Hint(unroll=2), "calls": Hint(unroll=2)}
    applied = resumed.attempt(unit.tools, unit.module, Plan({n: FunctionPlan(loops={0: h}) for n, h in plans.items()}))
    assert applied.passed_over == {"calls"}
