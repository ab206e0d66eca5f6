/* A matrix times a vector, by a call of an in-order sum for each row. */
#include "trial.h"

KERNEL double dot(const double *a, const double *b, int n) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[k] * b[k];
    return sum;
}

KERNEL void apply(double *out, double **rows, const double *x, int n) {
#ifdef REWRITTEN
    dots(out, x, rows, n, n);
#else
    for (int i = 0; i < n; i++) out[i] = dot(rows[i], x, n);
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){matrix(arena, 30), matrix(arena, 100), matrix(arena, 250), doubles(arena, 1000, -1, 1)};
}

static void run(struct state *s) {
    double *out = s->out;
    for (int left = 20; left--;) apply(out + 250, s->in, out, 30);
    for (int left = 4; left--;) apply(out + 500, s->more, out, 100);
    apply(out + 750, s->table, out, 250);
}
