/* Times two builds of one workload against each other, in one process and on the same buffers.
 *
 * usage: timer BASELINE.so CANDIDATE.so SIZE PAIRS SAMPLE_NANOSECONDS
 * Prints "differ OFFSET" if the builds leave different bytes; otherwise "same DIGEST", and then for
 * each pair the nanoseconds that one run of the baseline and of the candidate took.
 */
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

static struct build load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fail(dlerror());
    struct build build = {dlsym(library, "workload_setup"), dlsym(library, "workload_run")};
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

int main(int argc, char **argv) {
    if (argc != 6) fail("usage: timer BASELINE.so CANDIDATE.so SIZE PAIRS SAMPLE_NANOSECONDS");
    struct build builds[2] = {load(argv[1]), load(argv[2])};
    int size = atoi(argv[3]), pairs = atoi(argv[4]);
    memory = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) fail("cannot map the arena");

    builds[0].run(set_up(builds[0], size));
    char *expected = snapshot();
    size_t extent = used;
    void *state = set_up(builds[1], size);
    char *initial = snapshot();
    builds[1].run(state);
    uint64_t digest = 14695981039346656037u;
    for (size_t i = 0; i < extent; i += 8) {
        uint64_t word;
        memcpy(&word, expected + i, 8);
        if (used != extent || memcmp(memory + i, &word, 8)) return printf("differ %zu\n", i) < 0;
        if (word - (uintptr_t)memory >= CAPACITY) digest = (digest ^ word ^ word >> 32) * 1099511628211u;
    }
    printf("same %016llx\n", (unsigned long long)digest);

    long runs = 1;
    while (pairs && sample(builds[0], state, runs) * (double)runs < atof(argv[5]) / 1.5) runs *= 2;
    for (int pair = 0; pair < pairs; pair++) {
        double time[2];
        for (int turn = 0; turn < 2; turn++) {
            int side = (pair + turn) % 2;
            memcpy(memory, initial, used);
            time[side] = sample(builds[side], state, runs);
        }
        printf("%.1f %.1f\n", time[0], time[1]);
    }
    return 0;
}
