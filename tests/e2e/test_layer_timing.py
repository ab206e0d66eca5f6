"""The layer times a program's own launches. A layer below it makes their times up, so nothing here is timed."""

import json
import re

import pytest

from tests.support.project import CCWRAP

# It refuses an offset, crashes on a kernel whose name holds CRASH, and prints each kernel that is launched.
# The original takes 0.3 s, one whose name ends as FAST 0.1 s, and others 0.6 s.
CLOCK = r"""
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static const cl_icd_dispatch *below;
static cl_icd_dispatch own;
static struct { cl_event event; cl_ulong time; } launches[1000];
static _Atomic int count;
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *whole,
                     const size_t *local, cl_uint waits, const cl_event *list, cl_event *event) {
    char name[99];
    if (offset) return CL_INVALID_GLOBAL_OFFSET;
    below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (strstr(name, getenv("CRASH"))) abort();
    cl_int status = below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, whole, local, waits, list, event);
    if (!status) fprintf(stderr, "[%s]\n", name);
    if (status || !event) return status;
    launches[count].event = *event, launches[count].time = !strchr(name, '_') ? 3e8 : strstr(name, getenv("FAST")) ? 1e8 : 6e8;
    return count++, status;
}
static cl_int time_of(cl_event event, cl_profiling_info name, size_t room, void *value, size_t *size) {
    cl_int status = below->clGetEventProfilingInfo(event, name, room, value, size);
    for (int n = 0; n < count && !status; n++)
        if (launches[n].event == event) *(cl_ulong *)value = name == CL_PROFILING_COMMAND_END ? launches[n].time : 0;
    return status;
}
cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}
cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *size, const cl_icd_dispatch **dispatch) {
    below = driver, own.clEnqueueNDRangeKernel = launch, own.clGetEventProfilingInfo = time_of;
    return *dispatch = &own, *size = entries, CL_SUCCESS;
}
"""
# host COUNT HOW: launches a kernel that changes its own input. HOW is "waits", or "gated" to enqueue all behind a user event.
HOST = r"""
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    cl_platform_id platform; cl_device_id device; cl_event gate, event;
    clGetPlatformIDs(1, &platform, NULL), clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    int is_gated = *argv[2] == 'g';  // Oclgrind hangs in the newer call
    cl_command_queue queue = is_gated || getenv("OCL_ICD_VENDORS") ? clCreateCommandQueue(context, device, 0, NULL) : clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const char *source = "kernel void k(global uint *o, uint n) { o[get_global_id(0)] = o[get_global_id(0)] * 3 + n + get_global_id(0); }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    unsigned out[8] = {0};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof out, out, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (is_gated) gate = clCreateUserEvent(context, NULL);
    for (int n = 0, count = atoi(argv[1]); n < count; n++) {
        clSetKernelArg(kernel, 1, sizeof n, &n);
        if (n % 7 == 5 && getenv("FAST") && clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){1}, &(size_t){8}, NULL, 0, NULL, NULL) != CL_INVALID_GLOBAL_OFFSET) return 2;
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){8}, NULL, is_gated, is_gated ? &gate : NULL, n % 2 ? NULL : &event)) return 3;
        if (!is_gated) clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
    }
    if (is_gated) clSetUserEventStatus(gate, CL_COMPLETE);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
    cl_ulong properties, time;
    size_t size = 9;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size);
    int refusal = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
    printf("%u %u %lu %zu %d\n", out[1], out[7], properties, size, getenv("OCL_ICD_VENDORS") ? 0 : refusal);
}
"""


@pytest.fixture(autouse=True)
def _built(project, tmp_path_factory):
    shared = str(tmp_path_factory.getbasetemp())  # which keeps the layer and PoCL's builds
    project.env |= {"XDG_DATA_HOME": shared, "XDG_CACHE_HOME": shared}
    project.ok(project.clang, "-w", project.write("host.c", HOST), "-lOpenCL", "-o", "host")
    project.ok(project.clang, "-shared", "-fPIC", project.write("clock.c", CLOCK), "-o", "clock.so")


def launched(project, count, fast, *options, how="waits", crash="none"):
    env = {"FAST": fast, "CRASH": crash, "OPENCL_LAYERS": f"{project.folder}/clock.so"}
    command = f"OPENCL_LAYERS={project.folder}/clock.so:${{OPENCL_LAYERS%%:*}} exec ./host {count} {how}"
    done = project.run(CCWRAP, "opencl", "run", "--no-steer", *options, "--", "sh", "-c", command, **env)
    assert (done.returncode, done.stdout.decode()) == (0, project.ok("./host", count, how)), done.stderr
    names = re.findall(r"\[(k\w*)\]", said := done.stderr.decode())
    assert len(names) == count
    return names, said


@pytest.mark.parametrize("device", ["PoCL", "one without labels"])
def test_the_fastest_is_kept_and_remembered(project, device):
    if device != "PoCL":
        project.write("vendors/oclgrind.icd", "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n")
        project.env["OCL_ICD_VENDORS"] = str(project.folder / "vendors")
    names, said = launched(project, 160, "_f4_", "--eager")
    assert set(names) == {"k", "k_f2_d0_s1", "k_f4_d0_s1", "k_f8_d0_s1"}
    assert "k: timing keeps factor 4, dimension 0, stride 1, at 3.00x; choices left to time: 0" in said
    names, said = launched(project, 1, "_f4_", "--report", "report.json")
    assert names == ["k_f4_d0_s1"] and "1 of 1 launches ran coarsened" in said
    assert json.loads(project.read("report.json"))["launches"] == [
        {"kernel": "k", "launches": 1, "coarsened": True, "why": ""}
    ]


def test_by_default_two_choices_are_timed_once_it_has_run_a_while_and_the_original_may_win(project):
    names, said = launched(project, 50, "none")
    assert names[0] == "k" and len(set(names)) == 3 and set(names[-15:]) == {"k"}
    assert "k: timing keeps the original; choices left to time: 1" in said


def test_no_launch_waits_for_a_time(project):
    names, said = launched(project, 40, "_f", "--eager", how="gated")
    assert set(names[-20:]) == {"k"} and "timing keeps" not in said


def test_a_choice_that_crashes_the_driver_never_reaches_the_program(project):
    names, said = launched(project, 80, "_f", "--eager", crash="_f8_")
    assert "k: goes without factor 8, dimension 0, stride 1: the driver's compiler crashes" in said
    assert names[-1] in ("k_f2_d0_s1", "k_f4_d0_s1")
    names, said = launched(project, 1, "_f", "--factor=8", crash="_f8_")
    assert names == ["k"] and "k: left alone: the driver's compiler crashes" in said
