/* Makes a program of a workload, for `ccwrap tune`: runs it ROUNDS times, at any SIZE that follows,
 * and prints a hash of its arena. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "workload.h"

static char *memory;
static size_t used;
static uint64_t seed = 1;

static void *allocate(struct arena *arena, size_t bytes) {
    (void)arena;
    used += (bytes + 15) / 16 * 16 + 80;
    return memory + used - (bytes + 15) / 16 * 16;
}

static double uniform(struct arena *arena) {
    (void)arena;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(seed >> 11) * 0x1p-53;
}

int main(int argc, char **argv) {
    /* At a fixed address, since the arena holds pointers into itself. */
    memory = mmap((void *)0x200000000, (size_t)1 << 30, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (argc < 2 || memory == MAP_FAILED) return 2;
    struct arena arena = {allocate, uniform};
    void *state = workload_setup(&arena, argc > 2 ? atoi(argv[2]) : 0);
    for (int round = atoi(argv[1]); round > 0; round--) workload_run(state);
    uint64_t hash = 0;
    for (size_t i = 0; i < used / 8; i++) hash = (hash ^ hash >> 29) * 31 + ((uint64_t *)memory)[i];
    printf("%llx\n", (unsigned long long)hash);
}
