"""Predicted coarsening and mapping: the command, the function, the header, and steering under `opencl run`."""

import json
import os
import sys

import pytest

from tests.support.project import CCWRAP

PRODUCT = """
__kernel void product(__global const float *a, __global const float *b, __global float *c, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}
"""
COPY = "__kernel void copy(__global const float *a, __global float *c) { c[get_global_id(0)] = a[get_global_id(0)]; }"
# host SIDE LOCAL HOW: multiplies on the first device, and prints that device and a sum. HOW is a, b, or f to fail.
HOST = r"""
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    static float a[256 * 256], c[256 * 256];
    const char *source = SOURCE;
    int n = atoi(argv[1]);
    size_t whole[] = {n, n}, local[] = {atoi(argv[2]), atoi(argv[2])};
    char name[256];
    cl_platform_id platforms[4]; cl_device_id devices[4]; cl_uint count; cl_context context;
    clGetPlatformIDs(4, platforms, &count);
    cl_platform_id platform = platforms[0];
    for (cl_uint p = 0; p < count; p++)
        if (!clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, 256, name, NULL) && strstr(name, "Oclgrind")) platform = platforms[p];
    cl_context_properties named[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    if (*argv[3] == 'b') {
        context = clCreateContextFromType(named, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
        clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
    } else {
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, devices, NULL);
        context = clCreateContext(named, 1, devices, NULL, NULL, NULL);
    }
    cl_command_queue queue = clCreateCommandQueue(context, devices[0], 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, devices, NULL, NULL, NULL)) return 2;
    cl_kernel kernel = clCreateKernel(program, "product", NULL);
    for (int i = 0; i < n * n; i++) a[i] = i % 7;
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * n * n, a, NULL), out = clCreateBuffer(context, 0, 4 * n * n, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof in, &in), clSetKernelArg(kernel, 1, sizeof in, &in);
    clSetKernelArg(kernel, 2, sizeof out, &out), clSetKernelArg(kernel, 3, sizeof n, &n);
    if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, whole, local, 0, NULL, NULL)) return 3;
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4 * n * n, c, 0, NULL, NULL);
    double sum = 0;
    for (int i = 0; i < n * n; i++) sum += c[i] * (i % 5);
    clGetDeviceInfo(devices[0], CL_DEVICE_NAME, 256, name, NULL);
    printf("%.5s %.0f\n", name, sum);
    return *argv[3] == 'f' && name[0] == 'p';
}
"""
ASKING = r"""
#define CL_TARGET_OPENCL_VERSION 120
#include <ccwrap_opencl.h>
int main(void) {
    size_t whole[] = {512, 512};
    char name[256];
    clGetDeviceInfo(ccwrap_predict_device(SOURCE, "product", NULL, "n=512", 2, whole, NULL, 1 << 20), CL_DEVICE_NAME, 256, name, NULL);
    printf("%s\n", name);
    return ccwrap_predict_device("nonsense", NULL, NULL, NULL, 1, whole, NULL, 0) != NULL;
}
"""
# So that no decision rests on timing, the kept profiles are typed.
PROFILES = """
from ccwrap.measure.roofline import Link, Profile
from ccwrap.opencl import devices
for name, handle in devices.handles("").items():
    speed, latency = (16, 3e-5) if "pthread" in name else (1, 2e-6) if "basic" in name else (1e-4, 1e-3)
    Profile(name, 9e10 * speed, 3e10 * speed, (), Link(2e10, 2e10, latency)).write(devices.path_of(handle))
"""


@pytest.fixture(autouse=True)
def _two_devices(project, tmp_path_factory):
    shared = str(tmp_path_factory.getbasetemp())  # which keeps the layer and PoCL's builds
    project.env |= {"XDG_DATA_HOME": shared, "XDG_CACHE_HOME": shared, "POCL_DEVICES": "pthread basic"}
    project.env |= {"POCL_MAX_PTHREAD_COUNT": "2", "PATH": f"{os.path.dirname(CCWRAP)}:{os.environ['PATH']}"}
    project.ok(sys.executable, "-c", PROFILES)


def built(project, program=HOST, kernel=PRODUCT):
    project.write("host.c", f"#define SOURCE {json.dumps(kernel)}\n{program}")
    include = project.ok(CCWRAP, "path", "include").strip()
    project.ok(project.clang, "-Wall", "-Werror", f"-I{include}", "host.c", "-lOpenCL", "-o", "host")


def run(project, *arguments, options=(), **env):
    done = project.run(CCWRAP, "opencl", "run", *options, "--", "./host", *arguments, **env)
    return done.returncode, done.stdout.decode().split(), done.stderr.decode()


def predicted(project, source, *arguments):
    project.write("k.cl", source)
    return json.loads(project.ok(CCWRAP, "opencl", "predict", "k.cl", "--json", *arguments))["devices"]


@pytest.mark.parametrize("how", "ab")
def test_a_program_is_coarsened_at_once_and_steered_from_its_second_run(project, how):
    built(project)
    expected = project.ok("./host", 256, 16, how).split()
    status, printed, said = run(project, 256, 16, how)
    assert (status, printed) == (0, expected) and printed[0] == "basic" and "product: runs coarsened" in said
    status, printed, said = run(project, 256, 16, how)
    assert (status, printed) == (0, expected) and "floating point" in said and "--steer allows" in said
    for _ in "decided", "cached":
        status, printed, said = run(project, 256, 16, how, options=["--steer"])
        assert (status, printed) == (0, ["pthre", expected[1]]) and "steered to" in said
    assert run(project, 256, 16, how, options=["--no-steer"])[1] == expected


def test_a_short_launch_stays_as_and_where_it_is(project):
    built(project)
    assert "0 of 1 launches ran coarsened" in run(project, 4, 2, "a")[2]
    _, printed, said = run(project, 4, 2, "a")
    assert printed[0] == "basic" and "stays on" in said


def test_integers_are_steered_by_default_and_not_again_after_a_failure(project):
    built(project, kernel=PRODUCT.replace("float", "uint"))
    assert [run(project, 256, 16, "f")[0] for _ in range(3)] == [0, 1, 0]


def test_steering_crosses_platforms_unless_the_device_lacks_something(project):
    project.write("vendors/pocl.icd", open("/etc/OpenCL/vendors/pocl.icd").read())
    project.write("vendors/oclgrind.icd", "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n")
    project.env |= {"OCL_ICD_VENDORS": str(project.folder / "vendors")}
    project.ok(sys.executable, "-c", PROFILES)
    built(project)
    first, second = (run(project, 16, 16, "a", options=["--steer"]) for _ in range(2))
    assert first[1][0] == "Oclgr" and second[1][0] in ("basic", "pthre") and first[1][1] == second[1][1]
    project.env["POCL_MAX_WORK_GROUP_SIZE"] = "64"
    built(project, kernel=PRODUCT + "\n")
    _, (status, printed, said) = (run(project, 16, 16, "a", options=["--steer"]) for _ in range(2))
    assert (status, printed) == (0, first[1]) and "takes no groups of 16 x 16" in said


def test_predict_ranks_devices_and_abstains_on_a_gpu(project):
    large = predicted(project, PRODUCT, "--global", "512x512", "--arguments", "n=512")
    assert "pthread" in large[0]["device"] and large[0]["coarsening"] and large[0]["basis"] == "measured on PoCL"
    project.write("gpu.toml", 'compute = "10 TFLOPS"\nmemory = "500 GB/s"\nlink = "8 GB/s"\nlatency = "10 us"\n')
    project.write("cpu.toml", 'compute = "100 GFLOPS"\nmemory = "30 GB/s"\n')
    typed = "--profile", "cpu.toml", "--profile", "gpu.toml"
    gpu, _ = predicted(project, PRODUCT, "--global", "1024x1024", "--arguments", "n=1024", "--transfer", "12MB", *typed)
    assert (gpu["device"], gpu["basis"], gpu["coarsening"]) == ("gpu", "simulated", None) and "calibrate" in gpu["note"]
    assert predicted(project, COPY, "--global", "4096", "--transfer", "32 KiB", *typed)[0]["device"] == "cpu"


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--global", "lots"], "'lots' is not a size"),
        (["--global", "8x8", "--local", "8"], "dimensions"),
        (["--global", "8", "--kernel", "produce"], "did you mean 'product'"),
        (["--global", "8", "--arguments", "m=3"], "unknown parameter 'm'"),
        (["--global", "16384", "--local", "16384"], "takes no groups of 16384"),
    ],
)
def test_predict_names_what_is_wrong(project, arguments, cause):
    done = project.run(CCWRAP, "opencl", "predict", project.write("k.cl", PRODUCT), *arguments)
    assert done.returncode == 1 and cause in done.stderr.decode()


def test_the_function_and_the_header(project):
    call = f"from ccwrap.opencl.mapping import predict; print(predict({COPY!r}, 'copy', [64])[0].device)"
    assert "basic" in project.ok(sys.executable, "-c", call)
    built(project, ASKING)
    assert project.ok("./host").startswith("pthread")
    project.ok(project.clang, "-xc++", "-fsyntax-only", f"-I{sys.prefix}/include", "host.c")
