/* What a loop program finds as workload.h when it is a single file. It comes before the program, and
 * single_file_main.c after it. Every function is inlined into `main`, whose local variable the state is, so that the
 * sizes in the state reach the loops as constants.
 */
#ifndef SINGLE_FILE_H
#define SINGLE_FILE_H

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma clang attribute push(__attribute__((always_inline, internal_linkage)), apply_to = function)

struct state;
struct arena {
    struct state *state;
    double (*uniform)(void);
};

static struct array {
    unsigned char *bytes;
    size_t size;
} arrays[32], *arrays_end = arrays;

static void *new_array(size_t count, size_t size) {
    void *bytes = calloc(count, size);
    if (!bytes || arrays_end == arrays + sizeof arrays / sizeof *arrays) abort();
    *arrays_end++ = (struct array){bytes, count * size};
    return bytes;
}

/* No call gets the arena's address, or the state would have to stay in memory. */
#define uniform(arena) uniform()
#define ARENA_NEW(arena, type, count) \
    _Generic((type *)0, struct state *: (arena)->state, default: (type *)new_array((count), sizeof(type)))

#endif
