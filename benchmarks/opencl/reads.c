// A layer that adds a hash of all that a program reads back from a buffer to the file that READS names, a line a read.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>

static const cl_icd_dispatch *below;
static cl_icd_dispatch own;
static int has_gate;  // once there is a user event, a read that is made to wait might never end

static cl_event create_gate(cl_context context, cl_int *status) { return has_gate = 1, below->clCreateUserEvent(context, status); }

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t at, size_t size, void *host,
                          cl_uint count, const cl_event *list, cl_event *event) {
    cl_int status = below->clEnqueueReadBuffer(queue, buffer, waits |= !has_gate, at, size, host, count, list, event);
    FILE *file = !status && waits ? fopen(getenv("READS"), "a") : NULL;
    unsigned long hash = size;
    for (size_t n = 0; file && n < size; n++) hash = (hash ^ ((unsigned char *)host)[n]) * 0x100000001b3;
    if (file) fprintf(file, "%lx\n", hash), fclose(file);
    return status;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *count, const cl_icd_dispatch **dispatch) {
    if (below) return CL_INVALID_VALUE;
    below = driver, own.clEnqueueReadBuffer = read_buffer, own.clCreateUserEvent = create_gate;
    return *dispatch = &own, *count = entries < sizeof own / sizeof(void *) ? entries : sizeof own / sizeof(void *), CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *count,
                                 const cl_icd_dispatch **dispatch, const cl_properties *properties) {
    return clInitLayer(entries, driver, count, dispatch);
}
