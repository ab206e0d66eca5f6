/* Matrix products: by scaled rows, with the shared index outermost, and by in-order sums. */
#include "trial.h"

KERNEL void by_rows(double *c, const double *a, double *b, int n, int stride) {
#ifdef REWRITTEN
    double *rows[n];
    for (int k = 0; k < n; k++) rows[k] = b + k * stride;
    for (int i = 0; i < n; i++) updates(c + i * stride, a + i * stride, rows, n, n);
#else
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++) {
            double scale = a[i * stride + k];
            if (scale != 0)
                for (int j = 0; j < n; j++) c[i * stride + j] += scale * b[k * stride + j];
        }
#endif
}

KERNEL void by_sums(double *c, const double *a, double *b, int n, int stride) {
#ifdef REWRITTEN
    double *rows[n], sums[n];
    for (int j = 0; j < n; j++) rows[j] = b + j * stride;
    for (int i = 0; i < n; i++) {
        dots(sums, a + i * stride, rows, n, n);
        for (int j = 0; j < n; j++) c[i * stride + j] += sums[j];
    }
#else
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * stride + k] * b[j * stride + k];
            c[i * stride + j] += sum;
        }
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){doubles(arena, 10000, -1, 1), doubles(arena, 10000, -1, 1), .out = ZEROS(double, 10000)};
}

static void run(struct state *s) {
    for (int turn = 0; turn < 16; turn++) {
        int n = turn ? 30 : 100;
        by_rows(s->out, s->in, s->more, n, n), by_rows(s->out, s->more, s->in, n, n);
        by_sums(s->out, s->in, s->more, n, n);
    }
}
