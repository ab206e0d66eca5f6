/* A trial is a loop in the shape of a hot function and, under REWRITTEN, a form for AVX2 with the same results.
 * It defines `prepare` and `run`. Its kernels are external and never inlined, so no constant of `run` reaches them. */
#ifndef TRIAL_H
#define TRIAL_H

#include <math.h>
#include <string.h>

#include "workload.h"
#ifdef REWRITTEN
#include "lanes.h"
#endif

#define KERNEL __attribute__((noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct state {
    void *in, *more, *table, *out;
};

static struct state prepare(struct arena *arena);
static void run(struct state *s);

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    *s = prepare(arena);
    return s;
}

void workload_run(void *state) { run(state); }

#define DRAWN(name, type)                                                                                              \
    static KERNEL type *name(struct arena *arena, int count, double low, double high) {                                \
        type *array = ARENA_NEW(arena, type, count);                                                                   \
        for (int i = 0; i < count; i++) array[i] = (type)(low + (high - low) * arena->uniform(arena));                 \
        return array;                                                                                                  \
    }
DRAWN(doubles, double)
DRAWN(floats, float)
DRAWN(ints, int)
DRAWN(shorts, int16_t)
DRAWN(bytes, uint8_t)
#define ZEROS(type, count) ARENA_NEW(arena, type, count)

static KERNEL double **matrix(struct arena *arena, int n) {
    double **rows = ZEROS(double *, n), *cells = doubles(arena, n * n, -1, 1);
    for (int i = 0; i < n; i++) rows[i] = cells + i * n;
    return rows;
}

#endif
