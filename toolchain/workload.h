/* The interface between a timed workload and ccwrap's paired timer.
 *
 * A workload defines workload_setup and workload_run and keeps all of its state in the arena.
 * The timer runs two builds on the same arena and compares every byte that they leave in it.
 */
#ifndef CCWRAP_WORKLOAD_H
#define CCWRAP_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

struct arena {
    /* Zeroed memory, aligned to 16 bytes like malloc's. It is never freed. */
    void *(*alloc)(struct arena *, size_t bytes);
    /* The next value of a seeded sequence, uniform in [0, 1). */
    double (*uniform)(struct arena *);
};

#define ARENA_NEW(arena, type, count) ((type *)(arena)->alloc((arena), sizeof(type) * (size_t)(count)))

/* Builds the input. `size` is the problem's linear extent, or 0 for the workload's usual one. */
void *workload_setup(struct arena *arena, int size);

/* Does the work once. The timer may call it many times in a row on one state. */
void workload_run(void *state);

#endif
