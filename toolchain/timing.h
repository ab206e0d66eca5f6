/* What the timing programs share: the arena, a loaded workload, and the clock. */
#define _GNU_SOURCE
#include <dlfcn.h>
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

/* Lazily, since a function that is cut from a library may name others that it never calls. */
static struct build load(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) fail(dlerror());
    struct build build = {library, dlsym(library, "workload_setup"), dlsym(library, "workload_run")};
    if (!build.setup || !build.run) fail("workload_setup or workload_run is missing");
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
