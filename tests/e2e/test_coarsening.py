"""The transformation, on PoCL and under Oclgrind."""

import json
import os
import sys

import pyopencl as cl
import pytest

from ccwrap.core import toolchain
from ccwrap.core.store import Store
from ccwrap.opencl import coarsening
from ccwrap.opencl.host import Host, Launch, built
from ccwrap.opencl.models import COARSENING, POCL, Model
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.record import Seen
from ccwrap.opencl.rule import FACTORS, Coarsening, Refusal, Rule
from ccwrap.opencl.syntax import Program
from ccwrap.opencl.twins import Builds
from tests.fuzz import coarsening_differential
from tests.support.opencl import queue
from tests.support.project import CCWRAP

PRODUCT = """
#define AT(m, r, c) m[(r) * n + (c)]
int column(void) { return get_global_id(0); }
__kernel void k(__global const float *a, __global const float *b, __global float *c, int n) {
    int i = get_global_id(1), j = column(), at;
    if (i >= n || j >= n) return;
    float sum = START;
    for (at = 0; at < n; at++) sum += AT(a, i, at) * AT(b, at, j);
    AT(c, i, j) = sum;
}
"""
REDUCTION = """
__attribute__((reqd_work_group_size(8 * 8, 1, 1)))
__kernel void k(__global const float *restrict in, __global float *restrict out, __global int *count) {
    __local float part[64];
    event_t copied = async_work_group_copy(part, in + get_group_id(0) * 64, 64, 0);
    wait_group_events(1, &copied);
    for (size_t own = get_local_id(0), rest = get_local_size(0) / 2; rest; rest /= 2) {
        if (own < rest) part[own] += part[own + rest];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = part[0] + get_global_size(0) + get_num_groups(0);
    atomic_inc(&count[get_local_id(0) % 3]);
}
"""
TILES = """
__attribute__((reqd_work_group_size(8, 1, 1)))
__kernel void k(__global const float *in, __global float *out, int n) {
    __local float part[8];
    const int own = get_local_id(0);
    int at = own * 4 + get_group_id(0) * 32, edge = n / 32 * 32;
    BEFORE;
    if (TEST) {
        part[own] = in[at];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[at] = part[7 - own];
    } else if (at < n) out[at] = -in[at];
}
"""


def parsed(text, options="", clang="", dialect=None):
    tools = toolchain.find(clang, False, "")
    return Program(tools, expand(tools, text.encode(), options, dialect or Dialect()))


def assert_same(text, launch, choices, options="", clang=""):
    program = parsed(text, options, clang)
    variants = [coarsening.coarsen(program, "k", each) for each in choices]
    expected = (host := Host(queue(), text.encode(), "k", launch, options.split())).outputs(host.original)
    made = built(host.queue, coarsening.source(program, variants, with_originals=False))
    for each in variants:
        assert host.sizes(each.rule)[0] != launch.whole
        assert host.outputs(cl.Kernel(made, each.rule.kernel), each.rule) == expected, each.rule


def test_a_guarded_product_by_every_factor_with_an_offset():
    launch = Launch((64, 64), None, 64 * 64, 1, {"n": 61}, (2, 1))
    assert_same(PRODUCT, launch, [*map(Coarsening, FACTORS), Coarsening(4, 1), Coarsening(2, 0, 16)], "-DSTART=0.5f")


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
def test_local_memory_barriers_and_a_required_size(clang):
    assert_same(REDUCTION, Launch((128,), (64,), 128, 9), [Coarsening(4), Coarsening(2, 0, 32)], clang=clang)


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
@pytest.mark.parametrize("test", ["at < edge", "n > 3 && !(at >= n / 64 * 64)", "32 * (n / 32) > (size_t)at"])
def test_a_barrier_under_a_test_for_whole_tiles(test, clang):
    text = TILES.replace("BEFORE", "").replace("TEST", test)
    assert_same(text, Launch((40,), (8,), 160, 1, {"n": 110}), [Coarsening(8), Coarsening(2, 0, 4)], clang=clang)


@pytest.mark.parametrize(
    ("before", "test"),
    [
        ("", "at < n"),
        ("", "at <= edge"),
        ("", "at + 4 < edge"),
        ("", "at < n / 16 * 16"),
        ("", "at < n / 48 * 48"),
        ("", "at < edge + own"),
        ("", "at * 3 < edge"),
        ("", "at * 1.5f < edge"),
        ("", "at * -1 < edge"),
        ("", "at < edge && own"),
        ("", "get_local_id(n) < edge"),
        ("at += 8", "at < edge"),
        ("edge--", "at < edge"),
        ("typedef bool uint", "own < (uint)(n * 8)"),
        ("typedef float size_t; size_t rest = n / 8.f", "own < (int)(rest * 8)"),
        ("int *p = &at; ++*p", "at < edge"),
    ],
)
def test_a_test_that_may_cut_a_tile_is_refused(before, test):
    with pytest.raises(Refusal, match="may not arrive together"):
        coarsening.coarsen(parsed(TILES.replace("BEFORE", before).replace("TEST", test)), "k", Coarsening(2))


def test_tiles_of_unknown_length_are_refused():
    text = (
        TILES.replace("BEFORE", "").replace("TEST", "at < edge").replace("reqd_work_group_size", "work_group_size_hint")
    )
    with pytest.raises(Refusal, match="may not arrive together"):
        coarsening.coarsen(parsed(text), "k", Coarsening(2))


def test_work_that_the_items_share_is_done_once():
    program = parsed(PRODUCT, "-D START=0")
    for dimension, shared, own in (0, " a[", " b["), (1, " b[", " a["):
        text = coarsening.coarsen(program, "k", Coarsening(4, dimension)).additions[-1][2]
        in_step = text.rpartition("return;")[2]
        assert (in_step.count("for ("), in_step.count(shared), in_step.count(own)) == (1, 1, 4)


def test_random_kernels_keep_every_byte():
    assert coarsening_differential.compare(range(8))["same"] == 8


def test_oclgrind_finds_no_fault(project):
    text = """kernel void k(global float *in, global float *out) {
        local float part[64];
        size_t own = get_local_id(0);
        part[own] = in[get_global_id(0)];
        for (size_t step = get_local_size(0) / 2; step; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (own < step) part[own] += part[own + step];
        }
        if (!own) out[get_group_id(0)] = part[0];
    }"""
    script = f"from {__name__} import *; assert_same({text!r}, Launch((256,), (64,), 256, 1), map(Coarsening, (2, 8)))"
    done = project.run("oclgrind", "--data-races", sys.executable, "-c", script, PYTHONPATH=os.getcwd())
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE);", "may not arrive together"),
        ("if (p[get_global_id(0)]) return; barrier(CLK_LOCAL_MEM_FENCE);", "may not arrive together"),
        ("p[atomic_inc(p)] = 1;", "depends on the order"),
        ("atomic_xchg(p, 1);", "depends on the order"),
        ('printf("%d", *p);', "calls printf"),
        ("volatile __global int *v = p; while (!*v) {}", "volatile"),
        ("again: if (--*p) goto again;", "goto"),
        ("*p = get_sub_group_id();", "get_sub_group_id"),
        ("__private int *q = (__private int[]){0, 0}; q[0] += get_global_id(0); *p = q[0];", "not known where"),
        ("int y = 0; __extension__ y = get_global_id(0); *p = y;", "not known where"),
        ("int y, z; __builtin_choose_expr(1, y, z) = get_global_id(0); *p = y;", "not known where"),
        ("if (get_global_id(0)) return (void)++*p;", "returns a value"),
        ("*p = sizeof(__func__);", "__func__"),
        ("\n#if 100>UCHAR_MAX\n#endif\n", "value of UCHAR_MAX"),
        ("\n#define TOP INT_MAX\n#if TOP > 65535\n#endif\n", "value of INT_MAX"),
        ("\n#define ARCH(x) __##x##__\n#if ARCH(x86_64)\n#endif\n", "pastes a name"),
        ("\n#define Q(x) #x\n#define S(x) Q(x)\n*p = sizeof(S(CHAR_BIT));", "pastes or quotes"),
        ("*p = missing;", "clang cannot read it"),
    ],
)
def test_what_is_not_safe_is_refused(body, reason):
    with pytest.raises(Refusal, match=reason):
        coarsening.coarsen(parsed(f"__kernel void k(__global int *p) {{ {body} }}"), "k", Coarsening(2))


@pytest.mark.parametrize("option", ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"])
def test_options_that_let_results_change_are_refused(option):
    with pytest.raises(Refusal, match="reorder arithmetic"):
        coarsening.coarsen(parsed(PRODUCT, f"-DSTART=0 {option}"), "k", Coarsening(2))


def twins_of(tmp_path, source, device):
    seen = Seen("k", device, "OpenCL 1.2", "", str(tmp_path), "", source, "", "1 8 0 0 1 64 1 1 0 0 0", ",")
    return seen, Builds(toolchain.find("clang-19", False, ""), Store(str(tmp_path), 1 << 20)).twins(seen)


def test_where_the_compiler_is_unknown_nothing_is_coarsened_untimed_and_products_not_at_all(tmp_path):
    source, model = "__kernel void k(__global int *p) { p[get_global_id(0)] *= p[0]; }", Model(COARSENING)
    seen, twins = twins_of(tmp_path, source, "Other: device")
    suited, sure = twins.choices(seen, model)
    assert (len(suited), sure) == (8, None)
    seen, twins = twins_of(tmp_path, source.replace("int", "float"), "Other: device")
    with pytest.raises(Refusal, match="may fuse its products"):
        twins.choices(seen, model)


def test_the_layer_builds_no_kernel_that_would_grow_huge(tmp_path):
    loop = "\n#pragma unroll\nfor (int n = 0; n < 128; n++) if (p[n] > n) p[128 + get_global_id(0)] += n;"
    seen, twins = twins_of(tmp_path, f"__kernel void k(__global int *p) {{ {loop} }}", f"{POCL}device")
    assert {each.factor for each in twins.choices(seen, Model(COARSENING))[0]} == {2, 4}
    with pytest.raises(Refusal, match="minutes to build"):
        twins.source(seen, Coarsening(8))


@pytest.mark.parametrize("options", ["-Wp,-DSTART=1", "-imacros own.h", "-Xclang -DSTART=1"])
def test_macros_that_come_another_way_are_refused(options):
    with pytest.raises(Refusal, match="may change its macros"):
        parsed(PRODUCT, options)


def test_a_wrong_guess_at_the_devices_macros_fails_the_build():
    text = "#ifdef cl_khr_fp64\n#define V M_PI_F\n#else\n#define V 2\n#endif\n__kernel void k(__global float *p) { p[get_global_id(0)] = V; }"
    host = Host(queue(), text.encode(), "k", Launch((8,), None, 8, 1))
    right, wrong = (parsed(text, dialect=Dialect(120, each)) for each in (("cl_khr_fp64",), ()))
    assert "M_PI_F" in right.text and built(host.queue, coarsening.source(right, []))
    with pytest.raises(cl.RuntimeError, match="ccwrap assumed other macros"):
        built(host.queue, coarsening.source(wrong, []))


@pytest.mark.parametrize(
    ("uses_groups", "whole", "local", "expected"),
    [
        (False, (64, 3), None, ([16, 3], None)),
        (False, (64,), (16,), ([16], [4])),
        (False, (64,), (2,), ([16], [2])),
        (False, (60,), None, None),
        (True, (64,), None, None),
        (True, (64,), (4,), None),
        (True, (64,), (8,), ([16], [2])),
    ],
)
def test_the_launch_rule(uses_groups, whole, local, expected):
    assert Rule("k", Coarsening(4, 0, 2), uses_groups).launch(whole, local) == expected


def test_the_command_keeps_the_original_and_writes_the_rule(project):
    project.write("sub/start.h", "#define START 1\n")
    project.write("sub/p.cl", b"\xef\xbb\xbf" + f'#include "start.h"\n{PRODUCT}'.replace("\n", "\r\n").encode())
    assert "Launch k_f4_d1_s1" in project.ok(
        CCWRAP, "opencl", "coarsen", "sub/p.cl", "--factor", "4", "--dimension", "1", "-o", "c.cl"
    )
    rule = json.loads(project.read("c.cl.json"))["kernels"]["k"]
    assert (rule["kernel"], rule["coarsening"]["factor"], rule["uses_groups"]) == ("k_f4_d1_s1", 4, False)
    assert parsed(project.read("c.cl").decode()).kernels == ["k", "k_f4_d1_s1"]
    for arguments, message in {
        "sub/p.cl --factor 3": "one of 2, 4, 8, 16, 32",
        "sub/p.cl --factor 2 --kernel kk": "did you mean 'k'",
        "sub/p.cl --factor 2 -o sub/p.cl": "would replace",
        "c.cl --factor 2 --kernel k": "coarsened before",
        "absent.cl --factor 2": "absent.cl",
    }.items():
        done = project.run(CCWRAP, "opencl", "coarsen", *arguments.split())
        assert done.returncode == 1 and message in done.stderr.decode()


def test_a_compile_gives_clangs_output_and_on_request_the_kernels_beside_it(project):
    project.write("p.cl", PRODUCT + '__kernel void loud(void) { printf("!"); }')
    flags = "-O2", "--target=spir64", "-emit-llvm", "-D", "START=1", "p.cl"
    assert project.compile(*flags) == project.plain(*flags) and not list(project.root.glob("*.cl"))
    assert project.compile(*flags, CCWRAP_COARSEN=8) == project.plain(*flags)
    assert parsed((project.root / "object.coarsened.cl").read_text()).kernels == ["k", "k_f8_d0_s1", "loud"]
    rules = json.loads((project.root / "object.coarsened.cl.json").read_text())
    assert (list(rules["kernels"]), rules["refused"]) == (["k"], {"loud": "it calls printf"})
    project.assert_like_clang("$CC -c p.cl; $CC -E -DSTART=1 p.cl", CCWRAP_COARSEN=8)
