/* A recursive filter of order 4, for one channel after another, with its state behind a pointer. */
#include "trial.h"

KERNEL void filter(double *out, const int16_t *in, double (*state)[4], const double *taps, size_t channels, size_t n) {
    size_t c = 0;
#ifdef REWRITTEN
    for (; c + 2 <= channels; c += 2) {
        __m128d past[4];
        double held[9];
        memcpy(held, taps, sizeof held);
        for (int k = 0; k < 4; k++) past[k] = (__m128d){state[c][k], state[c + 1][k]};
        for (size_t i = 0; i < n; i++) {
            __m128d now = (__m128d){in[i * channels + c], in[i * channels + c + 1]} / 32768;
            for (int k = 0; k < 4; k++) now -= held[k] * past[k];
            __m128d sum = held[4] * now;
            for (int k = 0; k < 4; k++) sum += held[5 + k] * past[k];
            _mm_storeu_pd(out + i * channels + c, sum);
            past[3] = past[2], past[2] = past[1], past[1] = past[0], past[0] = now;
        }
        for (int k = 0; k < 4; k++) state[c][k] = past[k][0], state[c + 1][k] = past[k][1];
    }
#endif
    for (; c < channels; c++)
        for (size_t i = 0; i < n; i++) {
            double *past = state[c], now = in[i * channels + c] / 32768.0;
            for (int k = 0; k < 4; k++) now -= taps[k] * past[k];
            double sum = taps[4] * now;
            for (int k = 0; k < 4; k++) sum += taps[5 + k] * past[k];
            out[i * channels + c] = sum;
            past[3] = past[2], past[2] = past[1], past[1] = past[0], past[0] = now;
        }
}

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 8820, -2e4, 2e4), ZEROS(double, 8), doubles(arena, 9, -0.2, 0.2),
                          ZEROS(double, 8820)};
}

static void run(struct state *s) { filter(s->out, s->in, s->more, s->table, 2, 4410); }
