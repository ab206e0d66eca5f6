/* A vector times a matrix, by a call for each scaled row. */
#include "trial.h"

KERNEL void add_scaled(double *out, const double *row, double scale, int n) {
    for (int j = 0; j < n; j++) out[j] += scale * row[j];
}

KERNEL void apply(double *out, double **rows, const double *x, int n) {
    memset(out, 0, n * sizeof *out);
#ifdef REWRITTEN
    updates(out, x, rows, n, n);
#else
    for (int k = 0; k < n; k++)
        if (x[k] != 0) add_scaled(out, rows[k], x[k], n);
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
