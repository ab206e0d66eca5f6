// An OpenCL layer that launches a coarsened kernel in place of the program's own, wherever the sizes allow it.
// `ccwrap opencl run` loads it, and answers its questions. Whatever fails here, the original kernel runs.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_layer.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "questions.h"
#include "tally.h"
#include "unseen.h"
#include "steering.h"

enum { BUCKETS = 1024, DEVICES = 32, SHAPES = 16 };  // with more shapes than this, launches that differ only in length share one
typedef enum { COARSENED, UNDIVIDED, FAILED } Outcome;

typedef struct {
    cl_command_queue queue;
    cl_device_id device;
    cl_uint dimensions;
    struct { size_t whole[3], group[3], local_bytes; } sizes;  // a group that is not given is all 0
} Launch;

// A kind of launch, and its counter.
typedef struct Shape {
    struct Shape *next;
    Launch launch;
    size_t counter;
} Shape;

// What was decided for one kernel of a program on one device. That does not change once it is in its list.
typedef struct Variant {
    struct Variant *next;
    char *kernel, name[512];
    cl_device_id device;
    cl_program program;  // NULL where the original stands
    size_t factor, dimension, stride, uses_groups, required[3], most_local;
    _Atomic unsigned reported;  // a bit for each Outcome
    Shape *_Atomic shapes;
} Variant;

// The start of a Program and of a Kernel. The driver's own counts include its launches, so the layer keeps its own.
typedef struct Entry {
    struct Entry *next;
    void *handle;
    unsigned references;
    pthread_mutex_t lock;
} Entry;

typedef struct {
    Entry entry;
    Variant *variants;
    _Atomic unsigned kernels;
    char *folder, *options, *headers;  // as they were when it was built
    bool is_mixed;  // its devices were built with different options, so it is left alone
    _Atomic bool is_outdated;  // it was built again while it had kernels, and its variants are of the build before
} Program;

typedef struct {
    size_t size;
    void *value;  // NULL for local memory
    bool is_set, is_passed_on;
} Argument;

typedef struct {
    Entry entry;
    Program *program;
    cl_uint count;
    bool is_opaque;  // it has state that its twin would lack
    Variant *variant;
    cl_kernel twin;
    Argument arguments[];
} Kernel;

static cl_icd_dispatch ours;
static Entry *table[BUCKETS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static Entry **slot(void *handle) {
    Entry **at = &table[((uintptr_t)handle >> 4) * 2654435761u % BUCKETS];
    while (*at && (*at)->handle != handle) at = &(*at)->next;
    return at;
}

static void *enter(void *handle, size_t size) {
    Entry *entry = handle ? calloc(1, size) : NULL;
    if (!entry) return NULL;
    *entry = (Entry){NULL, handle, 1, PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&table_lock);
    Entry **at = slot(handle);
    entry->next = *at ? (*at)->next : NULL;
    *at = entry;
    pthread_mutex_unlock(&table_lock);
    return entry;
}

// Adds to its references, and takes it out of the table with the last.
static void *find(void *handle, int change, bool *is_last) {
    pthread_mutex_lock(&table_lock);
    Entry **at = slot(handle), *entry = *at;
    bool last = entry && !(entry->references += change);
    if (last) *at = entry->next;
    pthread_mutex_unlock(&table_lock);
    if (is_last) *is_last = last;
    return entry;
}

static void forget_build(Program *program) {
    free(program->folder), free(program->options), free(program->headers);
    program->folder = program->options = program->headers = NULL;
    for (Variant *variant; (variant = program->variants); free(variant)) {
        program->variants = variant->next;
        if (variant->program) below->clReleaseProgram(variant->program);
        for (Shape *shape; (shape = variant->shapes); free(shape)) variant->shapes = shape->next;
        free(variant->kernel);
    }
}

static void drop_program(void *handle) {
    bool is_last;
    Program *program = find(handle, -1, &is_last);
    if (is_last) forget_build(program), free(program);
}

static void enter_kernel(cl_kernel handle, cl_program owner) {
    cl_uint count;
    if (!handle || below->clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL)) return;
    Program *program = find(owner, 1, NULL);
    Kernel *kernel = program ? enter(handle, sizeof(Kernel) + count * sizeof(Argument)) : NULL;
    if (kernel) kernel->program = program, kernel->count = count, program->kernels++;
    else if (program) drop_program(owner);
}

static void report(Variant *variant, Outcome outcome, const char *detail) {
    static const char *const words[] = {"coarsened", "undivided", "failed"};
    if (variant->reported >> outcome & 1) return;
    variant->reported |= 1u << outcome;
    char rule[128];
    snprintf(rule, sizeof rule, "factor %zu, dimension %zu, stride %zu", variant->factor, variant->dimension, variant->stride);
    free(ask((const char *[]){words[outcome], variant->kernel, outcome != FAILED ? rule : detail ? detail : ""}, 3));
}

static void build(Variant *variant, cl_kernel original, const char *source, const char *options) {
    cl_context context;
    cl_device_id device = variant->device;
    if (below->clGetKernelInfo(original, CL_KERNEL_CONTEXT, sizeof context, &context, NULL) ||
        below->clGetKernelWorkGroupInfo(original, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &variant->most_local, NULL))
        return;
    cl_program program = below->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (program && !below->clBuildProgram(program, 1, &device, options, NULL, NULL)) {
        variant->program = program;
    } else if (program) {
        char *log = TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
        report(variant, FAILED, log);
        free(log), below->clReleaseProgram(program);
    }
}

static char *numbers_of(const Launch *launch) {
    cl_device_type type = CL_DEVICE_TYPE_CPU;
    cl_command_queue_properties properties = 0;
    cl_uint units = 1;
    below->clGetDeviceInfo(launch->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    below->clGetDeviceInfo(launch->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    below->clGetCommandQueueInfo(launch->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    const size_t *whole = launch->sizes.whole, *group = launch->sizes.group;
    char text[256];
    snprintf(text, sizeof text, "%d %u %u %zu %u %zu %zu %zu %zu %zu %zu", !(type & CL_DEVICE_TYPE_CPU), units,
             (unsigned)properties, launch->sizes.local_bytes, launch->dimensions, whole[0], whole[1], whole[2],
             group[0], group[1], group[2]);
    return strdup(text);
}

static char *values_of(const Kernel *kernel) {
    char *text = calloc(kernel->count + 1, 17), *at = text;
    for (const Argument *each = kernel->arguments; text && each < kernel->arguments + kernel->count; each++) {
        for (size_t n = 0; each->value && each->size <= 8 && n < each->size; n++)
            at += sprintf(at, "%02x", ((unsigned char *)each->value)[n]);
        *at++ = ',';
    }
    return text;
}

// Sends the fields of `Seen` in ccwrap/opencl/record.py.
static char *ask_for(const char *question, const char *name, const Program *program, cl_device_id device,
                     const char *numbers, const char *values) {
    char *own = device_name(device), *source = TEXT(clGetProgramInfo, program->entry.handle, CL_PROGRAM_SOURCE);
    char *version = TEXT(clGetDeviceInfo, device, CL_DEVICE_VERSION);
    char *extensions = TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    const char *fields[] = {question, name, own, version, extensions, program->folder, program->options, source,
                            program->headers, numbers, values};
    char *answer = ask(fields, sizeof fields / sizeof *fields);
    return free(own), free(source), free(version), free(extensions), answer;
}

static char *ask_about(const char *question, const Variant *v, const Kernel *kernel, const Launch *launch) {
    char *numbers = numbers_of(launch), *values = values_of(kernel);
    char *answer = ask_for(question, v->kernel, kernel->program, v->device, numbers, values);
    return free(numbers), free(values), answer;
}

static void count_launch(Variant *v, const Kernel *kernel, const Launch *launch) {
    Shape *found = NULL;
    size_t known = 0, rest = sizeof launch->sizes - sizeof launch->sizes.whole;
    for (Shape *each = v->shapes; each; each = each->next, known++) {
        if (memcmp(each->launch.sizes.group, launch->sizes.group, rest)) continue;
        found = found ? found : each;
        if (memcmp(each->launch.sizes.whole, launch->sizes.whole, sizeof launch->sizes.whole)) continue;
        found = each, known = SHAPES;
        break;
    }
    if ((!found || known < SHAPES) && (found = malloc(sizeof *found))) {
        char *answer = ask_about("count", v, kernel, launch);
        *found = (Shape){v->shapes, *launch, answer ? strtoul(answer, NULL, 10) : 0};
        while (!atomic_compare_exchange_weak(&v->shapes, &found->next, found)) {}
        free(answer);
    }
    if (found && found->counter >= FIRST_LAUNCH && found->counter < COUNTERS) tally[found->counter]++;
    else tally[HABITS] |= UNSEEN;
}

// The answer is empty, or a line with the rule, a line with the build options, and the source.
static void decide(Variant *v, const Kernel *kernel, const Launch *launch) {
    if (option_variable) return report(v, FAILED, "a variable of the driver's adds build options");
    size_t *need = v->required;
    char *answer = ask_about("decide", v, kernel, launch), *source = answer;
    char *rule = strsep(&source, "\n"), *options = strsep(&source, "\n");
    if (source && sscanf(rule, "%511s %zu %zu %zu %zu %zu %zu %zu", v->name, &v->factor, &v->dimension, &v->stride,
                         &v->uses_groups, need, need + 1, need + 2) == 8)
        build(v, kernel->entry.handle, source, options);
    free(answer);
}

static Variant *variant_for(Kernel *kernel, const Launch *launch) {
    cl_device_id device = launch->device;
    Program *program = kernel->program;
    char *name = TEXT(clGetKernelInfo, kernel->entry.handle, CL_KERNEL_FUNCTION_NAME);
    if (!name) return NULL;
    pthread_mutex_lock(&program->entry.lock);
    Variant *variant = program->variants;
    while (variant && (variant->device != device || strcmp(variant->kernel, name))) variant = variant->next;
    if (!variant && (variant = calloc(1, sizeof *variant))) {
        variant->next = program->variants, variant->kernel = name, variant->device = device, name = NULL;
        decide(variant, kernel, launch);
        program->variants = variant;
    }
    pthread_mutex_unlock(&program->entry.lock);
    free(name);
    return variant;
}

// Gives the kernel a twin for this device, with the same arguments.
static bool prepare(Kernel *kernel, const Launch *launch) {
    if (!kernel->variant || kernel->variant->device != launch->device) {
        if (kernel->twin) below->clReleaseKernel(kernel->twin);
        Variant *variant = kernel->variant = variant_for(kernel, launch);
        kernel->twin = variant && variant->program ? below->clCreateKernel(variant->program, variant->name, NULL) : NULL;
        for (cl_uint n = 0; n < kernel->count; n++) kernel->arguments[n].is_passed_on = false;
    }
    for (cl_uint n = 0; kernel->twin && n < kernel->count; n++) {
        Argument *each = &kernel->arguments[n];
        if (!each->is_set || (!each->is_passed_on && below->clSetKernelArg(kernel->twin, n, each->size, each->value)))
            return false;
        each->is_passed_on = true;
    }
    return kernel->twin;
}

// As Rule.launch in ccwrap/opencl/rule.py. A launch that the original would refuse is left for it to refuse.
static bool resize(const Variant *v, cl_uint dimensions, size_t *whole, size_t **local) {
    size_t along = v->dimension, span = v->factor * v->stride, items = 1, *group = *local;
    if (along >= dimensions || whole[along] % span) return false;
    for (cl_uint d = 0; d < 3; d++) {
        if (!whole[d] || (group && (!group[d] || whole[d] % group[d]))) return false;
        if (v->required[0] && (!group || group[d] != v->required[d])) return false;
        items *= group ? group[d] : 1;
    }
    if (items > v->most_local || (v->uses_groups && (!group || group[along] % span))) return false;
    whole[along] /= v->factor;
    if (group && group[along] % v->factor == 0) group[along] /= v->factor;
    else if (group && whole[along] % group[along]) *local = NULL;
    return true;
}

static cl_int launch(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t *offset,
                     const size_t *whole, const size_t *local, cl_uint waits, const cl_event *list, cl_event *event) {
    Kernel *kernel = whole && dimensions - 1 < 3 ? find(handle, 0, NULL) : NULL;
    Launch own = {queue, NULL, dimensions};
    bool is_done = false;
    if (!kernel) tally[HABITS] |= UNSEEN;
    if (kernel && !below->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof own.device, &own.device, NULL)) {
        size_t new_whole[] = {1, 1, 1}, group[] = {1, 1, 1}, *new_local = local ? group : NULL;
        memcpy(own.sizes.whole, memcpy(new_whole, whole, dimensions * sizeof *whole), sizeof new_whole);
        if (local) memcpy(own.sizes.group, memcpy(group, local, dimensions * sizeof *local), sizeof group);
        pthread_mutex_lock(&kernel->entry.lock);
        for (Argument *each = kernel->arguments; each < kernel->arguments + kernel->count; each++)
            own.sizes.local_bytes += each->value ? 0 : each->size;
        bool is_opaque = kernel->is_opaque || kernel->program->is_outdated || sets_arguments_unseen;
        bool is_seen = !is_opaque && volume(new_whole), has_twin = is_seen && prepare(kernel, &own);
        if (is_seen && kernel->variant) count_launch(kernel->variant, kernel, &own);
        if (is_opaque || option_variable) tally[HABITS] |= UNSEEN;
        if (has_twin) {
            bool fits = resize(kernel->variant, dimensions, new_whole, &new_local);
            is_done = fits && !below->clEnqueueNDRangeKernel(queue, kernel->twin, dimensions, offset, new_whole,
                                                             new_local, waits, list, event);
            report(kernel->variant, is_done ? COARSENED : fits ? FAILED : UNDIVIDED, "the driver refused its launch");
        }
        pthread_mutex_unlock(&kernel->entry.lock);
    }
    return is_done ? CL_SUCCESS
                   : below->clEnqueueNDRangeKernel(queue, handle, dimensions, offset, whole, local, waits, list, event);
}

static cl_int set_argument(cl_kernel handle, cl_uint number, size_t size, const void *value) {
    cl_int status = below->clSetKernelArg(handle, number, size, value);
    Kernel *kernel = status ? NULL : find(handle, 0, NULL);
    if (kernel && number < kernel->count) {
        pthread_mutex_lock(&kernel->entry.lock);
        Argument *own = &kernel->arguments[number];
        void *copy = value ? malloc(size) : NULL;
        free(own->value);
        *own = (Argument){size, copy ? memcpy(copy, value, size) : NULL, copy || !value, false};
        pthread_mutex_unlock(&kernel->entry.lock);
    }
    return status;
}

static void make_opaque(cl_kernel handle) {
    Kernel *kernel = find(handle, 0, NULL);
    if (!kernel) return;
    pthread_mutex_lock(&kernel->entry.lock);
    kernel->is_opaque = true;
    pthread_mutex_unlock(&kernel->entry.lock);
}

static cl_int set_shared_pointer(cl_kernel handle, cl_uint number, const void *value) {
    return make_opaque(handle), below->clSetKernelArgSVMPointer(handle, number, value);
}

static cl_int set_execution(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value) {
    return make_opaque(handle), below->clSetKernelExecInfo(handle, name, size, value);
}

static cl_program create_program(cl_context context, cl_uint count, const char **texts, const size_t *sizes, cl_int *status) {
    cl_program handle = below->clCreateProgramWithSource(context, count, texts, sizes, status);
    return enter(handle, sizeof(Program)), handle;
}

static bool has_several_devices(cl_program handle) {
    cl_uint count;
    return below->clGetProgramInfo(handle, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL) || count > 1;
}

// The headers may change before the first launch, so they are read now too. "?" matches no fingerprint.
static void note_headers(Program *program) {
    cl_device_id devices[DEVICES];
    size_t size = 0, length;
    char *source = TEXT(clGetProgramInfo, program->entry.handle, CL_PROGRAM_SOURCE), *found = NULL;
    bool includes = !source || !program->options || strstr(source, "include") || strstr(program->options, "include");
    FILE *kept = includes ? open_memstream(&found, &length) : NULL;
    if (kept && !below->clGetProgramInfo(program->entry.handle, CL_PROGRAM_DEVICES, sizeof devices, devices, &size))
        for (size_t n = 0; n < size / sizeof *devices; n++) {
            char *answer = ask_for("built", "", program, devices[n], "", "");
            fputs(answer ? answer : "", kept), free(answer);
        }
    if (kept) fputs("?", kept), fclose(kept);
    if (includes) free(program->headers), program->headers = found;
    free(source);
}

// A program that has a kernel cannot be built again. A driver may report other options than it was given.
static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                            void (*notify)(cl_program, void *), void *data) {
    Program *program = find(handle, 0, NULL);
    bool is_noted = program && !program->kernels;
    look_at_variables();
    if (is_noted) {
        const char *given = options ? options : "";
        program->is_mixed |= count && program->options && strcmp(program->options, given) && has_several_devices(handle);
        forget_build(program);
        program->folder = getcwd(NULL, 0), program->headers = strdup("");
        program->options = program->is_mixed ? NULL : strdup(given);
        note_headers(program);
    }
    cl_int status = below->clBuildProgram(handle, count, devices, options, notify, data);
    if (program && !is_noted && !status) program->is_outdated = true;
    if (is_noted && status && !program->kernels) {  // the build before may still stand, and its options are forgotten
        program->is_mixed |= has_several_devices(handle) && status != CL_BUILD_PROGRAM_FAILURE;
        forget_build(program);
    }
    return status;
}

static cl_int retain_program(cl_program handle) { return find(handle, 1, NULL), below->clRetainProgram(handle); }
static cl_int release_program(cl_program handle) { return drop_program(handle), below->clReleaseProgram(handle); }
static cl_int retain_kernel(cl_kernel handle) { return find(handle, 1, NULL), below->clRetainKernel(handle); }

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
    cl_kernel handle = below->clCreateKernel(program, name, status);
    return enter_kernel(handle, program), handle;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *handles, cl_uint *count) {
    cl_uint made = 0;
    cl_int status = below->clCreateKernelsInProgram(program, room, handles, &made);
    for (cl_uint n = 0; !status && handles && n < made; n++) enter_kernel(handles[n], program);
    if (count && !status) *count = made;
    return status;
}

static cl_int release_kernel(cl_kernel handle) {
    bool is_last;
    Kernel *kernel = find(handle, -1, &is_last);
    if (is_last) {
        if (kernel->twin) below->clReleaseKernel(kernel->twin);
        for (cl_uint n = 0; n < kernel->count; n++) free(kernel->arguments[n].value);
        kernel->program->kernels--;
        drop_program(kernel->program->entry.handle);
        free(kernel);
    }
    return below->clReleaseKernel(handle);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    size_t length = name == CL_LAYER_NAME ? sizeof "ccwrap" : sizeof version;
    if ((name != CL_LAYER_NAME && name != CL_LAYER_API_VERSION) || (value && room < length)) return CL_INVALID_VALUE;
    if (value) memcpy(value, name == CL_LAYER_NAME ? "ccwrap" : (const void *)&version, length);
    if (size) *size = length;
    return CL_SUCCESS;
}

// A process may hold two loaders, such as pyopencl's own and the system's. The layer serves only the first.
static cl_int start(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *count, const cl_icd_dispatch **dispatch) {
    cl_uint needed = offsetof(cl_icd_dispatch, clSetKernelExecInfo) / sizeof(void *) + 1;
    if (below || !driver || !count || !dispatch || entries < needed) return CL_INVALID_VALUE;
    below = driver;
    start_tally(&ours), start_unseen(&ours), start_steering(&ours);
    ours.clCreateProgramWithSource = create_program, ours.clBuildProgram = build_program;
    ours.clRetainProgram = retain_program, ours.clReleaseProgram = release_program;
    ours.clCreateKernel = create_kernel, ours.clCreateKernelsInProgram = create_kernels;
    ours.clRetainKernel = retain_kernel, ours.clReleaseKernel = release_kernel;
    ours.clSetKernelArg = set_argument, ours.clEnqueueNDRangeKernel = launch;
    ours.clSetKernelArgSVMPointer = set_shared_pointer, ours.clSetKernelExecInfo = set_execution;
    *dispatch = &ours, *count = needed;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *count, const cl_icd_dispatch **dispatch) {
    return start(entries, driver, count, dispatch);
}

// Newer loaders skip a layer without this, though Debian's header lacks it.
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *count,
                                 const cl_icd_dispatch **dispatch, const cl_properties *properties) {
    return start(entries, driver, count, dispatch);
}
