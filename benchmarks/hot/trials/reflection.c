/* A reflection of each column: an in-order sum, an update by it, and a rare call. */
#include "trial.h"

KERNEL double length(const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += x[i] * x[i];
    return sqrt(sum);
}

KERNEL void reflect(double *a, const double *axis, double *lengths, int n, int columns, int stride) {
#ifdef REWRITTEN
    double *group[8], sums[8];
#endif
    for (int k = 0; k < columns; k++) {
        double *column = a + k * stride, sum = 0;
#ifdef REWRITTEN
        if (k % 8 == 0) {
            for (int lane = 0; lane < MIN(8, columns - k); lane++) group[lane] = column + lane * stride;
            dots(sums, axis, group, MIN(8, columns - k), n);
        }
        sum = sums[k % 8];
#else
        for (int i = 0; i < n; i++) sum += axis[i] * column[i];
#endif
        double scale = sum / axis[0];
        for (int i = 0; i < n; i++) column[i] -= scale * axis[i];
        if (fabs(column[0]) < 1e-3) lengths[k] = length(column, n);
    }
}

static struct state prepare(struct arena *arena) {
    double *axis = doubles(arena, 300, -1, 1), size = length(axis, 300);
    for (int i = 0; i < 300; i++) axis[i] = axis[i] / size + !i;
    return (struct state){doubles(arena, 300 * 70, -1, 1), axis, .out = ZEROS(double, 70)};
}

static void run(struct state *s) { reflect(s->in, s->more, s->out, 300, 70, 300); }
