/* An in-order sum of squares for one channel after another. */
#include "trial.h"

KERNEL double energy(const double *in, const int *used, size_t channels, size_t n) {
    double total = 0;
    size_t c = 0;
#ifdef REWRITTEN
    for (; c + 2 <= channels && used[c] && used[c + 1]; c += 2) {
        __m128d sums = {0};
        for (size_t i = 0; i < n; i++)
            sums += _mm_loadu_pd(in + i * channels + c) * _mm_loadu_pd(in + i * channels + c);
        total = total + sums[0] + sums[1];
    }
#endif
    for (; c < channels; c++) {
        if (!used[c]) continue;
        double sum = 0;
        for (size_t i = 0; i < n; i++) sum += in[i * channels + c] * in[i * channels + c];
        total += sum;
    }
    return total;
}

static struct state prepare(struct arena *arena) {
    return (struct state){doubles(arena, 35280, -1, 1), ints(arena, 2, 1, 2), .out = ZEROS(double, 1)};
}

static void run(struct state *s) { *(double *)s->out = energy(s->in, s->more, 2, 17640); }
