/* The noise of a quantiser: two look-ups for each value, and a sum that takes four squares at a time. */
#include "trial.h"

#define ROUNDER 8388608.0 /* adding it leaves a whole number in a float's low bits */

KERNEL float noise(const float *exact, const float *in, const float *nudges, const float *powers, float scale,
                   float step, int n) {
    float sum = 0;
    for (int i = 0; i < n; i += 4) {
#ifdef REWRITTEN
        __m256d x = _mm256_cvtps_pd(scale * _mm_loadu_ps(in + i)) + ROUNDER;
        __v4si at = (__v4si)_mm256_cvtpd_ps(x) - 0x4b000000;
        x += _mm256_cvtps_pd((__m128){nudges[at[0]], nudges[at[1]], nudges[at[2]], nudges[at[3]]});
        at = (__v4si)_mm256_cvtpd_ps(x) - 0x4b000000;
        __m128 restored = step * (__m128){powers[at[0]], powers[at[1]], powers[at[2]], powers[at[3]]};
        __m256d error = _mm256_cvtps_pd(__builtin_elementwise_abs(_mm_loadu_ps(exact + i)) - restored);
#else
        double error[4];
        for (int k = 0; k < 4; k++) {
            double x = scale * in[i + k] + ROUNDER;
            union {
                float real;
                int bits;
            } whole = {(float)x};
            whole.real = (float)(x + nudges[whole.bits - 0x4b000000]);
            error[k] = fabsf(exact[i + k]) - step * powers[whole.bits - 0x4b000000];
        }
#endif
        sum += (error[0] * error[0] + error[1] * error[1]) + (error[2] * error[2] + error[3] * error[3]);
    }
    return sum;
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 576, -1, 1), floats(arena, 576, 0, 1), floats(arena, 64, 0, 0.4),
                          ZEROS(float, 15)};
}

static void run(struct state *s) {
    for (int band = 0, at = 0; band < 15; at += 4 * ++band)
        ((float *)s->out)[band] =
            noise((float *)s->in + at, (float *)s->more + at, s->table, (float *)s->table + 32, 20, 2, 4 * band + 4);
}
