// Counters in a file that `ccwrap opencl run` reads, also when the program has ended, however it ends.
// Their layout is that of ccwrap/opencl/record.py.
#include <fcntl.h>
#include <sys/mman.h>

enum { TRANSFER, MOVES, LARGEST, ALLOCATED, HABITS, WITHOUT_SOURCE, OPAQUE, FIRST_FREE, COUNTERS = 1 << 18 };
enum { LAUNCHES, OF_TWINS, UNSUITED, OF_A_SHAPE };  // the counters of each kind of launch
enum { ONE_PLATFORM = 1, UNSEEN = 2 };  // habits
static _Atomic uint64_t unread[COUNTERS], *tally = unread;

static void open_tally(void) {
    const char *path = getenv("CCWRAP_OPENCL_TALLY");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0) return;
    void *shared = mmap(NULL, sizeof unread, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared != MAP_FAILED) tally = shared;
    close(file);
}

static bool are_counters(size_t first, size_t count) { return first >= FIRST_FREE && first <= COUNTERS - count; }

static void count_move(size_t size) { tally[TRANSFER] += size, tally[MOVES]++; }

static void count_buffer(cl_mem_flags flags, size_t size) {
    if (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) count_move(size);
    tally[ALLOCATED] += size;
    for (uint64_t most = tally[LARGEST]; most < size && !atomic_compare_exchange_weak(&tally[LARGEST], &most, size);) {}
}

static size_t volume(const size_t *region) { return region ? region[0] * region[1] * region[2] : 0; }

// Each of these notes one thing, and then passes the call on.
#define NOTING(result, call, parameters, arguments, note) \
    static result noting_##call parameters { return (note), below->call arguments; }
#define WAITING cl_uint waits, const cl_event *list, cl_event *event
#define RECTANGLE const size_t *at, const size_t *to, const size_t *region, size_t a, size_t b, size_t c, size_t d

NOTING(cl_mem, clCreateBuffer, (cl_context c, cl_mem_flags flags, size_t size, void *host, cl_int *status),
       (c, flags, size, host, status), count_buffer(flags, size))
NOTING(cl_int, clEnqueueReadBuffer, (cl_command_queue q, cl_mem m, cl_bool now, size_t at, size_t size, void *host, WAITING),
       (q, m, now, at, size, host, waits, list, event), count_move(size))
NOTING(cl_int, clEnqueueWriteBuffer, (cl_command_queue q, cl_mem m, cl_bool now, size_t at, size_t size, const void *host, WAITING),
       (q, m, now, at, size, host, waits, list, event), count_move(size))
NOTING(cl_int, clEnqueueReadBufferRect, (cl_command_queue q, cl_mem m, cl_bool now, RECTANGLE, void *host, WAITING),
       (q, m, now, at, to, region, a, b, c, d, host, waits, list, event), count_move(volume(region)))
NOTING(cl_int, clEnqueueWriteBufferRect, (cl_command_queue q, cl_mem m, cl_bool now, RECTANGLE, const void *host, WAITING),
       (q, m, now, at, to, region, a, b, c, d, host, waits, list, event), count_move(volume(region)))
NOTING(void *, clEnqueueMapBuffer,
       (cl_command_queue q, cl_mem m, cl_bool now, cl_map_flags flags, size_t at, size_t size, WAITING, cl_int *status),
       (q, m, now, flags, at, size, waits, list, event, status), count_move(size))
NOTING(cl_mem, clCreateSubBuffer, (cl_mem m, cl_mem_flags flags, cl_buffer_create_type how, const void *part, cl_int *status),
       (m, flags, how, part, status), tally[HABITS] |= UNSEEN)
NOTING(cl_int, clCreateSubDevices, (cl_device_id d, const cl_device_partition_property *how, cl_uint room, cl_device_id *parts, cl_uint *count),
       (d, how, room, parts, count), tally[HABITS] |= UNSEEN)
NOTING(cl_int, clEnqueueTask, (cl_command_queue q, cl_kernel kernel, WAITING), (q, kernel, waits, list, event), tally[HABITS] |= UNSEEN)
NOTING(void *, clSVMAlloc, (cl_context c, cl_svm_mem_flags flags, size_t size, cl_uint alignment),
       (c, flags, size, alignment), tally[HABITS] |= UNSEEN)
NOTING(cl_mem, clCreateImage, (cl_context c, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *status),
       (c, flags, format, shape, host, status), tally[HABITS] |= UNSEEN)
NOTING(cl_program, clCreateProgramWithBinary,
       (cl_context c, cl_uint n, const cl_device_id *d, const size_t *sizes, const unsigned char **code, cl_int *each, cl_int *status),
       (c, n, d, sizes, code, each, status), tally[HABITS] |= UNSEEN)

static void start_tally(cl_icd_dispatch *ours) {
#define NOTE(call) ours->call = noting_##call
    open_tally();
    NOTE(clCreateBuffer), NOTE(clEnqueueReadBuffer), NOTE(clEnqueueWriteBuffer), NOTE(clEnqueueMapBuffer);
    NOTE(clEnqueueReadBufferRect), NOTE(clEnqueueWriteBufferRect), NOTE(clCreateSubBuffer), NOTE(clCreateSubDevices);
    NOTE(clEnqueueTask), NOTE(clSVMAlloc), NOTE(clCreateImage), NOTE(clCreateProgramWithBinary);
}
