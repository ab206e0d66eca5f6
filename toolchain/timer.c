/* Times builds of one workload in turn, in one process and on the same buffers.
 *
 * usage: timer SIZE ROUNDS SAMPLE_NANOSECONDS BASELINES BUILD...
 * A BUILD is LIBRARY.so, or LIBRARY.so+OFFSET for the function at that address, which the workload then calls through
 * the pointer `ccwrap_kernel`. The first few are baselines. Prints "output DIGEST", and then "BUILD NANOSECONDS" for
 * each sample in the order that they were taken, or "differ BUILD" if one leaves other bytes than the first.
 *
 * usage: timer SIZE LIBRARY.so
 * Runs its `kernel` once, and prints the `ccwrap_loops` numbers in `ccwrap_counts`.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "workload.h"

#define CAPACITY ((size_t)1 << 30)
#define GAP 80 /* between buffers: catches a short overrun, and keeps them off one cache set */

struct build {
    void *library;
    void *(*setup)(struct arena *, int);
    void (*run)(void *);
    void **kernel, *entry; /* the pointer that the workload calls through, if any, and its value */
};

static char *memory;
static size_t used;
static uint64_t seed;

static void fail(const char *why) {
    fprintf(stderr, "timer: %s\n", why);
    exit(2);
}

static void *allocate(struct arena *arena, size_t bytes) {
    (void)arena;
    if (bytes > CAPACITY - used - 2 * GAP) fail("the workload needs over 1 GiB");
    void *start = memory + used;
    used += (bytes + 15) / 16 * 16 + GAP;
    return start;
}

static double uniform(struct arena *arena) {
    (void)arena;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(seed >> 11) * 0x1p-53;
}

static void *symbol(void *library, const char *name) {
    void *address = dlsym(library, name);
    if (!address) fail(dlerror());
    return address;
}

/* Lazily, since a function that is cut from a library may name others that it never calls. */
static struct build load(char *name) {
    char *offset = strrchr(name, '+');
    if (offset && offset[1 + strspn(offset + 1, "0123456789")]) offset = NULL;
    if (offset) *offset++ = 0;
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map)) fail(dlerror());
    struct build build = {library, symbol(library, "workload_setup"), symbol(library, "workload_run")};
    if (offset) build.kernel = symbol(library, "ccwrap_kernel"), build.entry = (char *)map->l_addr + atol(offset);
    return build;
}

static void *set_up(struct build build, int size) {
    static struct arena arena = {allocate, uniform};
    memset(memory, 0, used);
    used = GAP;
    seed = 1;
    return build.setup(&arena, size);
}

static char *snapshot(void) {
    char *copy = malloc(used);
    if (!copy) fail("out of memory");
    return memcpy(copy, memory, used);
}

/* This thread's own CPU time, which does not advance while another process has the core. */
static double sample(struct build build, void *state, long runs) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (long i = 0; i < runs; i++) build.run(state);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / (double)runs;
}

static void map_arena(void) {
    memory = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) fail("cannot map the arena");
}

#define BETWEEN_BASELINES 4

static void *state;
static char *initial, *expected;
static size_t extent;
static long runs = 1;

static void start(struct build build) {
    if (build.kernel) *build.kernel = build.entry;
    memcpy(memory, initial, used);
}

static void compare(int number) {
    if (used != extent || memcmp(memory, expected, used)) exit(printf("differ %d\n", number) < 0);
}

/* A run that is long enough to be a sample is checked as well. A shorter one is checked apart, which warms it up.
 * So is one from another library, whose own set-up is a part of the build. */
static void take(const struct build *builds, int number, int size, int checked) {
    struct build build = builds[number];
    int is_foreign = build.library != builds[0].library, is_apart = checked && (runs > 1 || is_foreign);
    start(build);
    if (is_apart) {
        build.run(is_foreign ? set_up(build, size) : state);
        compare(number);
        start(build);
    }
    double time = sample(build, state, runs);
    if (checked && !is_apart) compare(number);
    printf("%d %.1f\n", number, time);
}

static unsigned long long digest(void) {
    uint64_t hash = 14695981039346656037u, word;
    for (size_t i = 0; i < used; i += 8) {
        memcpy(&word, memory + i, 8);
        if (word - (uintptr_t)memory >= CAPACITY) hash = (hash ^ word ^ word >> 32) * 1099511628211u;
    }
    return hash;
}

static int count(struct build build, int size) {
    const uint64_t *counts = symbol(build.library, "ccwrap_counts");
    *(void **)symbol(build.library, "ccwrap_kernel") = symbol(build.library, "kernel");
    build.run(set_up(build, size));
    for (int loop = 0; loop < *(int *)symbol(build.library, "ccwrap_loops"); loop++)
        printf("%llu\n", (unsigned long long)counts[loop]);
    return 0;
}

int main(int argc, char **argv) {
    map_arena();
    if (argc == 3) return count(load(argv[2]), atoi(argv[1]));
    int baselines = argc > 4 ? atoi(argv[4]) : 0, others = argc - 5 - baselines;
    if (baselines < 1 || others < 1) fail("usage: timer SIZE ROUNDS SAMPLE_NANOSECONDS BASELINES BUILD...");
    int size = atoi(argv[1]), taken = 0;
    struct build builds[argc - 5];
    for (int i = 5; i < argc; i++) builds[i - 5] = load(argv[i]);

    state = set_up(builds[0], size);
    initial = snapshot();
    start(builds[0]);
    builds[0].run(state);
    expected = snapshot();
    extent = used;
    printf("output %016llx\n", digest());
    for (start(builds[0]); sample(builds[0], state, runs) * (double)runs < atof(argv[3]) / 1.5; start(builds[0])) runs *= 2;

    for (int round = 0; round < atoi(argv[2]); round++)
        for (int turn = 0; turn < others; turn++) {
            if (turn % BETWEEN_BASELINES == 0) take(builds, taken % baselines, size, taken < baselines), taken++;
            take(builds, baselines + (turn + 3 * round) % others, size, round == 0);
        }
    take(builds, taken % baselines, size, taken < baselines);
    return 0;
}
