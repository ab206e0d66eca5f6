/* A sparse row adds to the scores of the few classes that are still active. */
#include "trial.h"

struct entry {
    int index;
    double value;
};

static inline __attribute__((always_inline)) void gather(double *scores, const struct entry *row, const double *weights,
                                                         const int *active, int count, int classes) {
    for (; row->index >= 0; row++)
        for (int k = 0; k < count; k++) scores[k] += weights[row->index * classes + active[k]] * row->value;
}

KERNEL void score(double *scores, const struct entry *row, const double *weights, const int *active, int count,
                  int classes) {
#ifdef REWRITTEN
    if (count == 2) {
        double held[2] = {scores[0], scores[1]};
        gather(held, row, weights, active, 2, classes);
        scores[0] = held[0], scores[1] = held[1];
        return;
    }
#endif
    gather(scores, row, weights, active, count, classes);
}

static struct state prepare(struct arena *arena) {
    struct entry *rows = ZEROS(struct entry, 256 * 41);
    for (int i = 0; i < 256 * 41; i++)
        rows[i].index = i % 41 == 40 ? -1 : (int)(arena->uniform(arena) * 1000), rows[i].value = arena->uniform(arena);
    return (struct state){rows, doubles(arena, 2000, -1, 1), ints(arena, 257, 0, 2), ZEROS(double, 2 * 256)};
}

static void run(struct state *s) {
    for (int i = 0; i < 256; i++)
        score((double *)s->out + 2 * i, (struct entry *)s->in + 41 * i, s->more, (int *)s->table + i, 2, 2);
}
