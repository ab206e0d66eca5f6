// An OpenCL layer that launches a coarsened kernel in place of the program's own, wherever the sizes allow it.
// `ccwrap opencl run` loads it, and answers its questions on the socket that CCWRAP_OPENCL_SOCKET names.
// Whatever fails here, the original kernel runs.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BUCKETS = 1024, PATIENCE = 300 };  // seconds to wait for an answer
typedef enum { COARSENED, UNDIVIDED, FAILED } Outcome;

// What was decided for one kernel of a program on one device. It does not change once it is in its list.
typedef struct Variant {
    struct Variant *next;
    char *kernel, name[512];
    cl_device_id device;
    cl_program program;  // NULL where the original stands
    size_t factor, dimension, stride, uses_groups, required[3], most_local;
    _Atomic unsigned reported;  // a bit for each Outcome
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

static const cl_icd_dispatch *below;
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

static void forget_variants(Program *program) {
    for (Variant *variant; (variant = program->variants); free(variant)) {
        program->variants = variant->next;
        if (variant->program) below->clReleaseProgram(variant->program);
        free(variant->kernel);
    }
}

static void drop_program(void *handle) {
    bool is_last;
    Program *program = find(handle, -1, &is_last);
    if (is_last) forget_variants(program), free(program);
}

static void enter_kernel(cl_kernel handle, cl_program owner) {
    cl_uint count;
    if (!handle || below->clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL)) return;
    Program *program = find(owner, 1, NULL);
    Kernel *kernel = program ? enter(handle, sizeof(Kernel) + count * sizeof(Argument)) : NULL;
    if (kernel) kernel->program = program, kernel->count = count, program->kernels++;
    else if (program) drop_program(owner);
}

// The answer to one question about an object, as a string that the caller frees.
#define TEXT(call, ...)                                                                    \
    ({                                                                                     \
        size_t size = 0;                                                                   \
        char *text = below->call(__VA_ARGS__, 0, NULL, &size) ? NULL : calloc(size + 1, 1); \
        if (text && below->call(__VA_ARGS__, size, text, NULL)) free(text), text = NULL;   \
        text;                                                                              \
    })

// Sends these strings, each with its terminator, and returns all that comes back.
static char *ask(const char *const *fields, size_t count) {
    struct sockaddr_un address = {AF_UNIX};
    const char *path = getenv("CCWRAP_OPENCL_SOCKET");
    int peer = path && strlen(path) < sizeof address.sun_path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (peer < 0) return NULL;
    strcpy(address.sun_path, path);
    setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE}, sizeof(struct timeval));
    bool is_well = !connect(peer, (struct sockaddr *)&address, sizeof address);
    for (size_t field = 0; field < count && (is_well = is_well && fields[field]); field++)
        for (ssize_t at = 0, size = strlen(fields[field]) + 1, sent; is_well && at < size; at += sent > 0 ? sent : 0)
            is_well = (sent = send(peer, fields[field] + at, size - at, MSG_NOSIGNAL)) >= 0 || errno == EINTR;
    shutdown(peer, SHUT_WR);
    char *answer = NULL, piece[4096];
    size_t length;
    FILE *kept = open_memstream(&answer, &length);
    for (ssize_t got; kept && is_well && (got = recv(peer, piece, sizeof piece, 0));)
        is_well = got > 0 ? fwrite(piece, 1, got, kept) == (size_t)got : errno == EINTR;
    if (kept) fclose(kept);
    close(peer);
    if (!is_well) free(answer);
    return is_well ? answer : NULL;
}

static void report(Variant *variant, Outcome outcome, const char *detail) {
    static const char *const words[] = {"coarsened", "undivided", "failed"};
    if (variant->reported >> outcome & 1) return;
    variant->reported |= 1u << outcome;
    free(ask((const char *[]){words[outcome], variant->kernel, detail ? detail : ""}, 3));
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

// The answer is empty, or a line with the rule, a line with the build options, and the source.
static void decide(Variant *v, cl_program program, cl_kernel original) {
    char *fields[] = {
        strdup("decide"),
        strdup(v->kernel),
        TEXT(clGetDeviceInfo, v->device, CL_DEVICE_VERSION),
        TEXT(clGetDeviceInfo, v->device, CL_DEVICE_EXTENSIONS),
        getcwd(NULL, 0),
        TEXT(clGetProgramBuildInfo, program, v->device, CL_PROGRAM_BUILD_OPTIONS),
        TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE),
    };
    size_t count = sizeof fields / sizeof *fields, *need = v->required;
    char *answer = ask((const char *const *)fields, count), *source = answer;
    char *rule = strsep(&source, "\n"), *options = strsep(&source, "\n");
    if (source && sscanf(rule, "%511s %zu %zu %zu %zu %zu %zu %zu", v->name, &v->factor, &v->dimension, &v->stride,
                         &v->uses_groups, need, need + 1, need + 2) == 8)
        build(v, original, source, options);
    free(answer);
    while (count--) free(fields[count]);
}

static Variant *variant_for(Kernel *kernel, cl_device_id device) {
    Program *program = kernel->program;
    char *name = TEXT(clGetKernelInfo, kernel->entry.handle, CL_KERNEL_FUNCTION_NAME);
    if (!name) return NULL;
    pthread_mutex_lock(&program->entry.lock);
    Variant *variant = program->variants;
    while (variant && (variant->device != device || strcmp(variant->kernel, name))) variant = variant->next;
    if (!variant && (variant = calloc(1, sizeof *variant))) {
        variant->next = program->variants, variant->kernel = name, variant->device = device, name = NULL;
        decide(variant, program->entry.handle, kernel->entry.handle);
        program->variants = variant;
    }
    pthread_mutex_unlock(&program->entry.lock);
    free(name);
    return variant;
}

// Gives the kernel a twin for this device, with the same arguments.
static bool prepare(Kernel *kernel, cl_device_id device) {
    if (!kernel->variant || kernel->variant->device != device) {
        if (kernel->twin) below->clReleaseKernel(kernel->twin);
        Variant *variant = kernel->variant = variant_for(kernel, device);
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
    cl_device_id device;
    bool is_done = false;
    if (kernel && !below->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL)) {
        size_t new_whole[] = {1, 1, 1}, group[] = {1, 1, 1}, *new_local = local ? group : NULL;
        memcpy(new_whole, whole, dimensions * sizeof *whole);
        if (local) memcpy(group, local, dimensions * sizeof *local);
        pthread_mutex_lock(&kernel->entry.lock);
        if (!kernel->is_opaque && prepare(kernel, device)) {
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

// A program that has a kernel cannot be built again.
static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                            void (*notify)(cl_program, void *), void *data) {
    Program *program = find(handle, 0, NULL);
    if (program && !program->kernels) forget_variants(program);
    return below->clBuildProgram(handle, count, devices, options, notify, data);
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
static cl_int start(cl_uint entries, const cl_icd_dispatch *target, cl_uint *count, const cl_icd_dispatch **dispatch) {
    cl_uint needed = offsetof(cl_icd_dispatch, clSetKernelExecInfo) / sizeof(void *) + 1;
    if (below || !target || !count || !dispatch || entries < needed) return CL_INVALID_VALUE;
    below = target;
    ours.clCreateProgramWithSource = create_program, ours.clBuildProgram = build_program;
    ours.clRetainProgram = retain_program, ours.clReleaseProgram = release_program;
    ours.clCreateKernel = create_kernel, ours.clCreateKernelsInProgram = create_kernels;
    ours.clRetainKernel = retain_kernel, ours.clReleaseKernel = release_kernel;
    ours.clSetKernelArg = set_argument, ours.clEnqueueNDRangeKernel = launch;
    ours.clSetKernelArgSVMPointer = set_shared_pointer, ours.clSetKernelExecInfo = set_execution;
    *dispatch = &ours, *count = needed;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *count, const cl_icd_dispatch **dispatch) {
    return start(entries, target, count, dispatch);
}

// Newer loaders skip a layer without this, though Debian's header lacks it.
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target, cl_uint *count,
                                 const cl_icd_dispatch **dispatch, const cl_properties *properties) {
    return start(entries, target, count, dispatch);
}
