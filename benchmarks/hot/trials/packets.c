/* The inner kernel of a matrix product, which its source already spells out in vectors of 128 bits. */
#include "trial.h"

#ifdef REWRITTEN
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif
enum { PACKETS = 4 / LANES };
typedef double packet __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

KERNEL void multiply(double *c, const double *a, const double *b, int depth) {
    packet sums[4][PACKETS] = {0};
    for (int k = 0; k < depth; k++)
        for (int j = 0; j < 4; j++)
            for (int p = 0; p < PACKETS; p++) sums[j][p] += ((const packet *)(a + 4 * k))[p] * b[4 * k + j];
    for (int j = 0; j < 4; j++)
        for (int p = 0; p < PACKETS; p++) ((packet *)(c + 4 * j))[p] += sums[j][p];
}

static struct state prepare(struct arena *arena) {
    return (struct state){doubles(arena, 1024, -1, 1), doubles(arena, 16 * 1024, -1, 1), .out = ZEROS(double, 256)};
}

static void run(struct state *s) {
    for (int i = 0; i < 16; i++) multiply((double *)s->out + 16 * i, s->in, (double *)s->more + 1024 * i, 256);
}
