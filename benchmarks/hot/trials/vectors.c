/* A matrix times a vector, plain and transposed, with strides that are known only at run time. */
#include "trial.h"

KERNEL void apply(double *y, double *a, const double *x, int n, int x_step, int y_step, int transposed) {
#ifdef REWRITTEN
    if (x_step == 1 && y_step == 1) {
        double *rows[n], sums[n];
        for (int i = 0; i < n; i++) rows[i] = a + i * n;
        if (transposed) return updates(y, x, rows, n, n);
        dots(sums, x, rows, n, n);
        for (int i = 0; i < n; i++) y[i] += sums[i];
        return;
    }
#endif
    for (int i = 0; i < n; i++) {
        if (!transposed) {
            double sum = 0;
            for (int j = 0; j < n; j++) sum += x[j * x_step] * a[i * n + j];
            y[i * y_step] += sum;
        } else if (x[i * x_step] != 0) {
            double scale = x[i * x_step];
            for (int j = 0; j < n; j++) y[j * y_step] += scale * a[i * n + j];
        }
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){doubles(arena, 62500, -1, 1), doubles(arena, 250, -1, 1), .out = ZEROS(double, 250)};
}

static void run(struct state *s) {
    for (int turn = 0; turn < 50; turn++)
        apply(s->out, s->in, s->more, turn < 2 ? 250 : turn < 10 ? 100 : 30, 1, 1, turn % 2);
}
