// launches THREADS COUNT: each thread makes its own kernel from one program, launches it COUNT times at sizes that
// divide and that do not, and checks the sums. It prints the median time of setting an argument and enqueueing.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIZE = 64, MOST = 20000 };
static const char *source = "__kernel void add(__global int *sums, int by) { sums[get_global_id(0)] += by; }";
static cl_context context;
static cl_device_id device;
static cl_program program;
static int count;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec * 1e-3;
}

static int earlier(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static void *work(void *median) {
    int sums[SIZE] = {0}, expected[SIZE] = {0};
    double *times = calloc(count, sizeof *times);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sums, sums, NULL);
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    for (int round = 0; round < count; round++) {
        size_t size = SIZE - (round % 8 == 7);
        cl_event gate = clCreateUserEvent(context, NULL);  // so that the driver's own threads wait meanwhile
        double start = now();
        if (clSetKernelArg(kernel, 1, sizeof round, &round) ||
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 1, &gate, NULL))
            exit(2);
        times[round] = now() - start;
        clSetUserEventStatus(gate, CL_COMPLETE), clFinish(queue), clReleaseEvent(gate);
        for (size_t at = 0; at < size; at++) expected[at] += round;
    }
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL);
    for (int at = 0; at < SIZE; at++)
        if (sums[at] != expected[at]) exit(3);
    qsort(times, count, sizeof *times, earlier);
    *(double *)median = times[count / 2];
    clReleaseKernel(kernel), clReleaseMemObject(buffer), clReleaseCommandQueue(queue), free(times);
    return NULL;
}

int main(int argc, char **argv) {
    int threads = argc == 3 ? atoi(argv[1]) : 0;
    cl_platform_id platform;
    if (threads < 1 || (count = atoi(argv[2])) < 1 || count > MOST || clGetPlatformIDs(1, &platform, NULL)) return 1;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL)) return 1;
    pthread_t each[threads];
    double medians[threads];
    for (int n = 0; n < threads; n++) pthread_create(each + n, NULL, work, medians + n);
    for (int n = 0; n < threads; n++) pthread_join(each[n], NULL);
    printf("%.3f\n", medians[0]);
    return clReleaseProgram(program) || clReleaseContext(context);
}
