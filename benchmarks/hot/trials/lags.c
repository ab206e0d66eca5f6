/* The best of 81 lags, unrolled in the source as nine in-order sums of 40 terms at a time. */
#include "trial.h"

KERNEL int best_lag(float *peak, const float *wanted, const float *past) {
    float most = 0;
    int best = 0;
#ifdef REWRITTEN
    __m256 sums[10] = {0};
    float found[81], last = 0;
#pragma nounroll
    for (int k = 0; k < 40; k++) {
        for (int v = 0; v < 10; v++) sums[v] += wanted[k] * _mm256_loadu_ps(past + k - 79 + 8 * v);
        last += wanted[k] * past[k - 80];
    }
    found[0] = last, memcpy(found + 1, sums, sizeof sums);
    for (int lag = 0; lag < 81; lag++)
        if (found[80 - lag] > most) most = found[80 - lag], best = lag;
#else
    for (int lag = 0; lag < 81; lag += 9) {
        float sums[9] = {0};
#pragma unroll
        for (int k = 0; k < 40; k++)
#pragma unroll
            for (int j = 0; j < 9; j++) sums[j] += wanted[k] * past[k - lag - j];
        for (int j = 0; j < 9; j++)
            if (sums[j] > most) most = sums[j], best = lag + j;
    }
#endif
    *peak = most;
    return best;
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 2560, -1, 1), floats(arena, 2700, -1, 1), ZEROS(int, 64), ZEROS(float, 64)};
}

static void run(struct state *s) {
    for (int i = 0; i < 64; i++)
        ((int *)s->table)[i] = best_lag((float *)s->out + i, (float *)s->in + 40 * i, (float *)s->more + 80 + 40 * i);
}
