// An OpenCL layer that launches a coarsened kernel in place of the program's own, wherever the sizes allow it, and
// times some launches so that the fastest can be kept.
// `ccwrap opencl run` loads it, and answers its questions. Whatever fails here, the original kernel runs.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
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
#include "table.h"
#include "tally.h"
#include "timing.h"
#include "unseen.h"
#include "steering.h"

enum { DEVICES = 32, SHAPES = 16 };  // with more shapes than this, launches of about the same length share one
enum { CHOICES = 16, TURNS = 32 };  // choice 0 is the original
typedef enum { COARSENED, UNDIVIDED, FAILED } Outcome;

typedef struct {
    cl_command_queue queue;
    cl_device_id device;
    cl_uint dimensions;
    struct { size_t whole[3], group[3], local_bytes; } sizes;  // a group that is not given is all 0
} Launch;

// A kind of launch, its counters, and what its next launches run, as `Plan` in ccwrap/opencl/race.py.
typedef struct Shape {
    struct Shape *next;
    Launch launch;
    size_t counter, best, rest, stopwatch, turn, turn_count;
    unsigned char turns[TURNS];
} Shape;

// One coarsening of a kernel.
typedef struct {
    bool is_asked;
    cl_program program;  // NULL where the original stands
    char *name;
    size_t factor, dimension, stride, uses_groups, required[3];
    _Atomic unsigned reported;  // a bit for each Outcome
} Twin;

// One kernel of a program on one device. It changes only under the program's lock.
typedef struct Variant {
    struct Variant *next;
    char *kernel;
    cl_device_id device;
    size_t most_local;
    Shape *shapes;
    Twin twins[CHOICES];
} Variant;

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
    bool is_set;
    unsigned passed_on;  // a bit for each twin that has this value
} Argument;

typedef struct {
    Entry entry;
    Program *program;
    cl_uint count;
    bool is_opaque;  // it has state that its twins would lack
    Variant *variant;
    cl_kernel twins[CHOICES];
    Argument arguments[];
} Kernel;

static cl_icd_dispatch ours;

static void forget_build(Program *program) {
    free(program->folder), free(program->options), free(program->headers);
    program->folder = program->options = program->headers = NULL;
    for (Variant *variant; (variant = program->variants); free(variant)) {
        program->variants = variant->next;
        for (Twin *twin = variant->twins; twin < variant->twins + CHOICES; free(twin++->name))
            if (twin->program) below->clReleaseProgram(twin->program);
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

static char *ask_about(const char *question, const Shape *shape, size_t choice, const char *detail) {
    char numbers[2][24];
    sprintf(numbers[0], "%zu", shape->counter), sprintf(numbers[1], "%zu", choice);
    return ask((const char *[]){question, numbers[0], numbers[1], detail ? detail : ""}, 4);
}

static void report(Variant *v, const Shape *shape, size_t choice, Outcome outcome) {
    static const char *const words[] = {"coarsened", "undivided", "failed"};
    if (v->twins[choice].reported >> outcome & 1) return;
    v->twins[choice].reported |= 1u << outcome;
    free(ask_about(words[outcome], shape, choice, outcome == FAILED ? "the driver refused its launch" : ""));
}

// The answer is empty, or a line with the rule, a line with the build options, and the source.
static void build(Variant *v, const Shape *shape, size_t choice, cl_kernel original) {
    Twin *twin = &v->twins[choice];
    cl_context context;
    size_t *need = twin->required;
    twin->is_asked = true;
    if (look_at_variables(), option_variable) return;
    char *answer = ask_about("source", shape, choice, ""), *source = answer;
    char *rule = strsep(&source, "\n"), *options = strsep(&source, "\n");
    bool is_given = source && sscanf(rule, "%ms %zu %zu %zu %zu %zu %zu %zu", &twin->name, &twin->factor, &twin->dimension,
                                     &twin->stride, &twin->uses_groups, need, need + 1, need + 2) == 8;
    cl_program program = NULL;
    if (is_given && !below->clGetKernelInfo(original, CL_KERNEL_CONTEXT, sizeof context, &context, NULL) &&
        !below->clGetKernelWorkGroupInfo(original, v->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &v->most_local, NULL))
        program = below->clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
    if (program && !below->clBuildProgram(program, 1, &v->device, options, NULL, NULL)) {
        twin->program = program;
    } else if (program) {
        char *log = TEXT(clGetProgramBuildInfo, program, v->device, CL_PROGRAM_BUILD_LOG);
        free(ask_about("failed", shape, choice, log));
        free(log), below->clReleaseProgram(program);
    }
    free(answer);
}

static char *numbers_of(const Launch *launch) {
    cl_device_type type = CL_DEVICE_TYPE_CPU;
    cl_command_queue_properties properties = 0;
    cl_uint units = 1;
    below->clGetDeviceInfo(launch->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    below->clGetDeviceInfo(launch->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    queue_info(launch->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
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

static bool are_near(const size_t *a, const size_t *b) {
    for (int d = 0; d < 3; d++)
        if (a[d] / 2 >= b[d] || b[d] / 2 >= a[d]) return false;
    return true;
}

static Shape *shape_of(Variant *v, const Kernel *kernel, const Launch *launch) {
    Shape *found = NULL;
    size_t known = 0, rest = sizeof launch->sizes - sizeof launch->sizes.whole;
    for (Shape *each = v->shapes; each; each = each->next, known++) {
        if (each->launch.dimensions != launch->dimensions || memcmp(each->launch.sizes.group, launch->sizes.group, rest)) continue;
        if (!memcmp(each->launch.sizes.whole, launch->sizes.whole, sizeof launch->sizes.whole)) return each;
        if (!found && are_near(each->launch.sizes.whole, launch->sizes.whole)) found = each;
    }
    if ((!found || known < SHAPES) && (found = malloc(sizeof *found))) {
        char *numbers = numbers_of(launch), *values = values_of(kernel);
        char *answer = ask_for("count", v->kernel, kernel->program, v->device, numbers, values);
        size_t counter = answer ? strtoul(answer, NULL, 10) : 0;
        *found = (Shape){v->shapes, *launch, are_counters(counter, OF_A_SHAPE) ? counter : 0};
        v->shapes = found;
        free(numbers), free(values), free(answer);
    }
    return found && found->counter ? found : NULL;
}

// The answer is the best choice, how often it runs untimed, the first stopwatch, and the choices that are timed before.
static void plan(Shape *shape) {
    char *answer = ask_about("plan", shape, 0, option_variable ? "a variable of the driver's adds build options" : "");
    int at = 0, length;
    shape->turn = shape->turn_count = 0;
    if (!answer || sscanf(answer, "%zu %zu %zu%n", &shape->best, &shape->rest, &shape->stopwatch, &at) < 3 || shape->best >= CHOICES)
        shape->best = 0, shape->rest = SIZE_MAX, at = 0;
    for (unsigned choice; at && shape->turn_count < TURNS && sscanf(answer + at, "%u%n", &choice, &length) == 1; at += length)
        if (choice < CHOICES && are_counters(shape->stopwatch, shape->turn_count + 1)) shape->turns[shape->turn_count++] = choice;
    free(answer);
}

// It never waits for a time. While one is missing, the best choice so far runs.
static size_t next_choice(Shape *shape, size_t *stopwatch) {
    if (!shape->rest && shape->turn == shape->turn_count && have_stopped(shape->stopwatch, shape->turn_count)) plan(shape);
    if (shape->turn < shape->turn_count) return *stopwatch = shape->stopwatch + shape->turn, shape->turns[shape->turn++];
    return shape->rest -= shape->rest > 0, shape->best;
}

static void drop_twins(Kernel *kernel) {
    for (cl_kernel *twin = kernel->twins; twin < kernel->twins + CHOICES; *twin++ = NULL)
        if (*twin) below->clReleaseKernel(*twin);
    for (cl_uint n = 0; n < kernel->count; n++) kernel->arguments[n].passed_on = 0;
}

static Variant *variant_for(Kernel *kernel, cl_device_id device) {
    if (kernel->variant && kernel->variant->device == device) return kernel->variant;
    Program *program = kernel->program;
    char *name = TEXT(clGetKernelInfo, kernel->entry.handle, CL_KERNEL_FUNCTION_NAME);
    if (!name) return NULL;
    Variant *variant = program->variants;
    while (variant && (variant->device != device || strcmp(variant->kernel, name))) variant = variant->next;
    if (!variant && (variant = calloc(1, sizeof *variant))) {
        variant->next = program->variants, variant->kernel = name, variant->device = device, name = NULL;
        program->variants = variant;
    }
    free(name), drop_twins(kernel);
    return kernel->variant = variant;
}

// Says what the launch runs. The shape is NULL if there is no room to count it.
static Shape *choose(Kernel *kernel, const Launch *launch, size_t *choice, size_t *best, size_t *stopwatch) {
    pthread_mutex_lock(&kernel->program->entry.lock);
    Variant *v = variant_for(kernel, launch->device);
    Shape *shape = v ? shape_of(v, kernel, launch) : NULL;
    if (shape) {
        *choice = next_choice(shape, stopwatch), *best = shape->best;
        if (*choice && !v->twins[*choice].is_asked) build(v, shape, *choice, kernel->entry.handle);
    }
    pthread_mutex_unlock(&kernel->program->entry.lock);
    return shape;
}

// The kernel's twin for this choice, with the same arguments.
static cl_kernel prepared(Kernel *kernel, size_t choice) {
    const Twin *built = &kernel->variant->twins[choice];
    cl_kernel *twin = &kernel->twins[choice];
    if (!*twin && built->program) *twin = below->clCreateKernel(built->program, built->name, NULL);
    for (cl_uint n = 0; *twin && n < kernel->count; n++) {
        Argument *each = &kernel->arguments[n];
        if (each->passed_on >> choice & 1) continue;
        if (!each->is_set || below->clSetKernelArg(*twin, n, each->size, each->value)) return NULL;
        each->passed_on |= 1u << choice;
    }
    return *twin;
}

// As Rule.launch in ccwrap/opencl/rule.py. A launch that the original would refuse is left for it to refuse.
static bool resize(const Twin *v, size_t most_local, cl_uint dimensions, size_t *whole, size_t **local) {
    size_t along = v->dimension, span = v->factor * v->stride, items = 1, *group = *local;
    if (along >= dimensions || whole[along] % span) return false;
    for (cl_uint d = 0; d < 3; d++) {
        if (!whole[d] || (group && (!group[d] || whole[d] % group[d]))) return false;
        if (v->required[0] && (!group || group[d] != v->required[d])) return false;
        items *= group ? group[d] : 1;
    }
    if (items > most_local || (v->uses_groups && (!group || group[along] % span))) return false;
    whole[along] /= v->factor;
    if (group && group[along] % v->factor == 0) group[along] /= v->factor;
    else if (group && whole[along] % group[along]) *local = NULL;
    return true;
}

static cl_int launch(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t *offset,
                     const size_t *whole, const size_t *local, cl_uint waits, const cl_event *list, cl_event *event) {
    Kernel *kernel = whole && dimensions - 1 < 3 ? find(handle, 0, NULL) : NULL;
    Launch own = {queue, NULL, dimensions};
    size_t choice = 0, best = 0, stopwatch = 0, part = LAUNCHES;
    cl_event own_event, *timed = event ? event : &own_event;
    cl_int status = CL_INVALID_KERNEL;
    Shape *shape = NULL;
    Variant *refused = NULL;
    if (!kernel) tally[HABITS] |= UNSEEN, tally[WITHOUT_SOURCE]++;
    if (kernel && !below->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof own.device, &own.device, NULL)) {
        size_t new_whole[] = {1, 1, 1}, group[] = {1, 1, 1}, *new_local = local ? group : NULL;
        memcpy(own.sizes.whole, memcpy(new_whole, whole, dimensions * sizeof *whole), sizeof new_whole);
        if (local) memcpy(own.sizes.group, memcpy(group, local, dimensions * sizeof *local), sizeof group);
        pthread_mutex_lock(&kernel->entry.lock);
        for (Argument *each = kernel->arguments; each < kernel->arguments + kernel->count; each++)
            own.sizes.local_bytes += each->value ? 0 : each->size;
        bool is_opaque = kernel->is_opaque || kernel->program->is_outdated || sets_arguments_unseen;
        shape = !is_opaque && volume(new_whole) ? choose(kernel, &own, &choice, &best, &stopwatch) : NULL;
        if (!shape && volume(new_whole)) tally[HABITS] |= UNSEEN, tally[OPAQUE]++;
        if (option_variable) tally[HABITS] |= UNSEEN;
        cl_kernel twin = choice ? prepared(kernel, choice) : NULL;
        if (twin) {
            Variant *v = kernel->variant;
            bool fits = resize(&v->twins[choice], v->most_local, dimensions, new_whole, &new_local);
            if (fits) status = below->clEnqueueNDRangeKernel(queue, twin, dimensions, offset, new_whole, new_local, waits,
                                                             list, stopwatch ? timed : event);
            part = !status ? OF_TWINS : fits ? LAUNCHES : UNSUITED;
            if (fits && status) refused = v;
            else if (choice == best) report(v, shape, choice, fits ? COARSENED : UNDIVIDED);
        }
        pthread_mutex_unlock(&kernel->entry.lock);
    }
    if (status)
        status = below->clEnqueueNDRangeKernel(queue, handle, dimensions, offset, whole, local, waits, list, stopwatch ? timed : event);
    if (shape && !status) tally[shape->counter + LAUNCHES]++, tally[shape->counter + part] += part != LAUNCHES;
    if (refused && !status) report(refused, shape, choice, FAILED);
    if (stopwatch) start_stopwatch(stopwatch, status ? NULL : *timed);
    if (stopwatch && !status && !event) below->clReleaseEvent(own_event);
    return status;
}

static cl_int set_argument(cl_kernel handle, cl_uint number, size_t size, const void *value) {
    cl_int status = below->clSetKernelArg(handle, number, size, value);
    Kernel *kernel = status ? NULL : find(handle, 0, NULL);
    if (kernel && number < kernel->count) {
        pthread_mutex_lock(&kernel->entry.lock);
        Argument *own = &kernel->arguments[number];
        void *copy = value ? malloc(size) : NULL;
        free(own->value);
        *own = (Argument){size, copy ? memcpy(copy, value, size) : NULL, copy || !value, 0};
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
        drop_twins(kernel);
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
    start_tally(&ours), start_timing(&ours), start_unseen(&ours), start_steering(&ours);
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
