/* In-order sums and updates take turns, and each needs all of the one before. */
#include "trial.h"

KERNEL void project(double *x, const double *steps, const double *changes, int count, int n) {
#ifdef REWRITTEN
    /* Each update runs in the time that the next sum's additions leave free. */
    double sum = 0;
    for (int i = 0; i < n; i++) sum += steps[i] * x[i];
    for (int k = 1; k < count; k++, changes += n) {
        double scale = sum / n;
        int i = 0;
        for (steps += n, sum = 0; i + 4 <= n; i += 4) {
            __m256d moved = _mm256_loadu_pd(x + i) - scale * _mm256_loadu_pd(changes + i),
                    terms = _mm256_loadu_pd(steps + i) * moved;
            _mm256_storeu_pd(x + i, moved), sum = sum + terms[0] + terms[1] + terms[2] + terms[3];
        }
        for (; i < n; i++) x[i] -= scale * changes[i], sum += steps[i] * x[i];
    }
    for (int i = 0; i < n; i++) x[i] -= sum / n * changes[i];
#else
    for (int k = 0; k < count; k++, steps += n, changes += n) {
        double sum = 0;
        for (int i = 0; i < n; i++) sum += steps[i] * x[i];
        for (int i = 0; i < n; i++) x[i] -= sum / n * changes[i];
    }
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){doubles(arena, 12000, -1, 1), doubles(arena, 12000, -1, 1), doubles(arena, 2000, -1, 1),
                          ZEROS(double, 2000)};
}

static void run(struct state *s) { project(memcpy(s->out, s->table, 16000), s->in, s->more, 6, 2000); }
