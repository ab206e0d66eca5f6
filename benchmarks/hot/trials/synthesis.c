/* 32 samples, each an alternating in-order sum of 16 products, rounded and clipped. */
#include "trial.h"

#define ROUNDER 12582912.0f /* adding it leaves a whole number in the low bits */

KERNEL int synthesise(int16_t *out, const float *window, const float *bands) {
    int clipped = 0;
#ifdef REWRITTEN
    for (int i = 0; i < 32; i += 8) {
        __m256 sum, terms[4];
        for (int k = 0; k < 16; k += 4) {
            for (int r = 0; r < 4; r++) {
                const float *w = window + 32 * (i + r) + k, *b = bands + 16 * (i + r) + k;
                terms[r] = _mm256_loadu2_m128(w + 128, w) * _mm256_loadu2_m128(b + 64, b);
            }
            transpose(terms);
            sum = (k ? sum + terms[0] : terms[0]) - terms[1] + terms[2] - terms[3];
        }
        clipped += __builtin_popcount(_mm256_movemask_ps((__m256)((sum > 32767) | (sum < -32768))));
        sum = _mm256_max_ps(_mm256_set1_ps(-32768), _mm256_min_ps(_mm256_set1_ps(32767), sum));
        __v8si whole = (__v8si)(sum + ROUNDER);
        for (int lane = 0; lane < 8; lane++) out[2 * (i + lane)] = (int16_t)whole[lane];
    }
#else
    for (int i = 0; i < 32; i++, window += 32, bands += 16) {
        float sum = window[0] * bands[0] - window[1] * bands[1];
        for (int k = 2; k < 16; k += 2) sum = sum + window[k] * bands[k] - window[k + 1] * bands[k + 1];
        if (sum > 32767)
            out[2 * i] = 32767, clipped++;
        else if (sum < -32768)
            out[2 * i] = -32768, clipped++;
        else
            out[2 * i] = (int16_t)(union {
                             float real;
                             int bits;
                         }){sum + ROUNDER}
                             .bits;
    }
#endif
    return clipped;
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 1040, -9e3, 9e3), floats(arena, 512, -1, 1), ZEROS(int, 16),
                          ZEROS(short, 1024)};
}

static void run(struct state *s) {
    for (int i = 0; i < 16; i++)
        ((int *)s->table)[i] = synthesise((int16_t *)s->out + 64 * i, (float *)s->in + i, s->more);
}
