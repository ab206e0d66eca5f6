/* A resampler. Each output is a short in-order sum, whose two operands start where a division says. */
#include "trial.h"

KERNEL void resample(float *restrict out, const float *in, const float *taps, int count, int n, int phases, int step) {
    int i = 0, at = 0;
#ifdef REWRITTEN
    for (; n >= 4 && i + 8 <= count; i += 8) {
        const float *x[8], *h[8];
        for (int lane = 0; lane < 8; lane++, at += step) x[lane] = in + at / phases, h[lane] = taps + at % phases * n;
        __m256 sum = {0}, terms[4];
        for (int k = 0; k < n; k += 4) {
            int from = MIN(k, n - 4); /* the last four overlap those before them */
            for (int r = 0; r < 4; r++)
                terms[r] =
                    _mm256_loadu2_m128(h[r + 4] + from, h[r] + from) * _mm256_loadu2_m128(x[r + 4] + from, x[r] + from);
            transpose(terms);
            for (int r = 0; r < 4; r++)
                if (from + r >= k) sum += terms[r];
        }
        _mm256_storeu_ps(out + i, sum);
    }
#endif
    for (; i < count; i++, at += step) {
        const float *x = in + at / phases, *h = taps + at % phases * n;
        float sum = 0;
        for (int k = 0; k < n; k++) sum += h[k] * x[k];
        out[i] = sum;
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 4000, -1, 1), floats(arena, 80 * 15, -1, 1), .out = ZEROS(float, 2003)};
}

static void run(struct state *s) { resample(s->out, s->in, s->more, 2003, 15, 80, 147); }
