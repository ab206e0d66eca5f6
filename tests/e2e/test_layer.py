"""Programs that know nothing of ccwrap, under `ccwrap opencl run`."""

import sys

import pytest

from tests.support.opencl import LAUNCHES
from tests.support.project import CCWRAP

SCRIPT = '''
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, """
__kernel void turn(__global float *x, __local float *near) {
    near[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = GAIN * near[get_local_size(0) - 1 - get_local_id(0)] + get_group_id(0);
}
__kernel void count(__global int *n) { n[1 + atomic_inc(n) * 0] = 1; }
""").build(["-D", "GAIN=0.3f"])
other = cl.Program(context, """
__kernel void native(__global float *x) {
#if defined(__linux__) || __OPENCL_C_VERSION__ > 120
    x[get_global_id(0)] += __OPENCL_C_VERSION__;
#endif
}
""").build()
third = cl.Program(context, """
__kernel void empty(__global float *x) {
#ifdef inline
    x[get_global_id(0)] += 1;
#endif
}
""").build()
x = np.arange(96, dtype="f")
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
turn, count, native = cl.Kernel(program, "turn"), cl.Kernel(program, "count"), cl.Kernel(other, "native")
for local in 32, 6, 8:
    turn(queue, (96,), (local,), buffer, cl.LocalMemory(128))
native(queue, (96,), None, buffer)
count(queue, (8,), None, buffer)
cl.Kernel(third, "empty")(queue, (96,), None, buffer)
try:
    turn(queue, (1 << 20,), (1 << 14,), buffer, cl.LocalMemory(128))
except cl.Error as error:
    print(error.code)
cl.enqueue_copy(queue, x, buffer)
print(x.tobytes().hex())
'''
BUILDS = """
import os, numpy as np, pyopencl as cl
queue = cl.CommandQueue(context := cl.Context(cl.get_platforms()[0].get_devices()[:1]))
def header(path, value):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    open(path, "w").write(f"#define V {value}\\n")
def run(name, first, options, then=lambda: None):
    text = first + "\\n__kernel void %s(__global int *p) { p[get_global_id(0)] = V; }" % name
    program, out = cl.Program(context, text).build([options], cache_dir=False), np.zeros(8, np.int32)
    then()
    cl.Kernel(program, name)(queue, (8,), None, buffer := cl.Buffer(context, 0, 32))
    cl.enqueue_copy(queue, out, buffer)
    print(out[7])
header("a/v.h", 1), header("b/a/v.h", 2), header("b/v.h", 3)
run("quoted", "", "-DV='0'")
run("changed", "#include <v.h>", "-I a", lambda: header("a/v.h", 4))
run("moved", "#include <v.h>", "-I a -cl-denorms-are-zero", lambda: os.chdir("b"))
run("twice", "#include <v.h>", "-I a")
"""
STOPPED_AT_ONCE = """
import os, signal, subprocess
from ccwrap.opencl import layer
class Stopped(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        signal.raise_signal(signal.SIGTERM)
subprocess.Popen = Stopped
print(layer._wait_for(["sleep", "20"], os.environ))
"""
BLAS = """
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
int main(void) {
    enum { N = 256 };
    static float a[N * N], y[N];
    cl_platform_id platform; cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL), clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    for (int i = 0; i < N * N; i++) a[i] = 1.0f / (1 + i % 101);
    cl_mem m = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
    cl_mem v = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL);
    if (CLBlastSgemv(CLBlastLayoutColMajor, CLBlastTransposeNo, N, N, 0.7f, m, 0, N, m, 0, 1, 0, v, 0, 1, &queue, NULL)) return 1;
    clEnqueueReadBuffer(queue, v, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL);
    for (int i = 0; i < N; i++) printf("%a\\n", y[i]);
}
"""


@pytest.fixture(autouse=True)
def _own_folders(project):
    project.env |= {"XDG_DATA_HOME": str(project.root), "XDG_CACHE_HOME": str(project.root)}


def under_layer(project, *command, factor=4):
    done = project.run(CCWRAP, "opencl", "run", "--factor", factor, "--", *command)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(), done.stderr.decode()


def test_a_pyopencl_script(project):
    expected = project.ok(sys.executable, script := project.write("script.py", SCRIPT))
    for _ in "cold", "cached":
        printed, said = under_layer(project, sys.executable, script)
        assert printed == expected and printed.startswith("-54\n")
        assert "turn: runs coarsened" in said and "turn: the original runs where the sizes" in said
        assert "count: left alone: what atomic_inc gives" in said and "native: runs coarsened" in said
        assert "ccwrap assumed other macros: inline" in said and "3 of 6 launches ran coarsened" in said


def test_the_second_build_reads_what_the_first_did(project):
    printed, said = under_layer(project, sys.executable, project.write("builds.py", BUILDS))
    assert printed.split() == ["48", "1", "4", "3"]
    assert "moved: runs coarsened" in said and said.count("left alone") == 3


def test_a_clblast_routine(project):
    project.ok(project.clang, project.write("blas.c", BLAS), "-lclblast", "-lOpenCL", "-o", "blas")
    printed, said = under_layer(project, "./blas", factor=2)
    assert printed == project.ok("./blas") and "XgemvFast: runs coarsened" in said


def test_clpeak(project):
    printed, said = under_layer(project, "clpeak", "--kernel-latency", factor=2)
    assert "Kernel launch latency" in printed and "global_bandwidth_v1_local_offset: runs coarsened" in said


def test_threads_that_share_a_program(project):
    project.ok(project.clang, "-O1", LAUNCHES, "-lOpenCL", "-o", "launches")
    assert "add: runs coarsened" in under_layer(project, "./launches", "6", "300")[1]


def test_the_programs_status_is_passed_on(project):
    run = CCWRAP, "opencl", "run", "--factor", "2", "--"
    done = project.run(*run, "sh", "-c", "cat; exit 7", stdin=b"in")
    assert (done.returncode, done.stdout) == (7, b"in") and b"no kernel" in done.stderr
    assert project.run(*run, "sh", "-c", "kill $$").returncode == 143
    assert b"absent" in project.run(*run, "./absent").stderr
    assert project.ok("nohup", *run, "sh", "-c", "kill -HUP $$; echo ignored") == "ignored\n"


def test_a_signal_that_comes_as_the_program_starts_reaches_it(project):
    assert project.ok(sys.executable, "-c", STOPPED_AT_ONCE) == "143\n"


HOST = r"""
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    cl_platform_id platform; cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL), clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const char *source = "kernel void k(global int *o) { int g = get_global_id(0), t[S];"
        "for (int i = 0; i < S; i++) t[i] = g * i + S; o[g] = t[(g + o[g]) % S]; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, argv[1], NULL, NULL);
    if (*argv[2] == 'r') printf("%d ", clBuildProgram(program, 1, NULL, "-DS=2", NULL, NULL));
    static int out[16384];
    size_t whole = 16384, local = 64;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof out, out, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (*argv[2] == 'e' && !clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgOwnEXT")) return 9;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &whole, *argv[2] == 'l' ? &local : NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
    printf("%d %d", out[5], out[16000]);
}
"""
# A layer below ours, which stands for a driver that has such an extension.
EXTENSION = r"""
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
static cl_icd_dispatch own;
static void *address(cl_platform_id platform, const char *name) { return &own; }
cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}
cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *count, const cl_icd_dispatch **dispatch) {
    own.clGetExtensionFunctionAddressForPlatform = address;
    return *dispatch = &own, *count = entries, CL_SUCCESS;
}
"""


@pytest.mark.parametrize(
    ("arguments", "env", "is_coarsened"),
    [
        ("-DS=1 any", {}, True),
        ("-DS=256 any", {}, False),
        ("-DS=256 local", {}, True),
        ("-DS=1 refused", {}, False),
        ("-DS=1 any", {"POCL_EXTRA_BUILD_FLAGS": "-cl-fast-relaxed-math"}, False),
    ],
)
def test_the_original_runs_where_a_group_would_outgrow_its_stack_or_options_are_unseen(
    project, arguments, env, is_coarsened
):
    project.env |= env
    project.ok(project.clang, project.write("host.c", HOST), "-lOpenCL", "-o", "host")
    printed, said = under_layer(project, "./host", *arguments.split())
    assert printed == project.ok("./host", *arguments.split()) and ("runs coarsened" in said) == is_coarsened


def test_the_original_runs_once_an_extension_could_set_its_arguments(project):
    project.ok(project.clang, project.write("host.c", HOST), "-lOpenCL", "-o", "host")
    project.ok(project.clang, "-shared", "-fPIC", project.write("below.c", EXTENSION), "-o", "below.so")
    below_ours = f'OPENCL_LAYERS={project.folder}/below.so:$OPENCL_LAYERS ./host -DS=1 "$0"'
    assert "runs coarsened" in under_layer(project, "sh", "-c", below_ours, "any")[1]
    assert "runs coarsened" not in under_layer(project, "sh", "-c", below_ours, "extension")[1]
