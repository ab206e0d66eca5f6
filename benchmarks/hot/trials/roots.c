/* Two square roots for each value, beside a sum and a maximum that live in memory. */
#include "trial.h"

KERNEL void compress(float *out, const float *in, float *total, float *peak, int n) {
    int i = 0;
    *total = 0;
#ifdef REWRITTEN
    /* No root of a magnitude sets errno. */
    float sum = 0;
    __m128 peaks = _mm_set1_ps(*peak);
    for (; *peak > 0 && i + 4 <= n; i += 4) {
        __m128 size = __builtin_elementwise_abs(_mm_loadu_ps(in + i));
        sum = sum + size[0] + size[1] + size[2] + size[3];
        __m256d wide = _mm256_cvtps_pd(size);
        __m128 found = _mm256_cvtpd_ps(_mm256_sqrt_pd(wide * _mm256_sqrt_pd(wide)));
        _mm_storeu_ps(out + i, found), peaks = _mm_max_ps(found, peaks);
    }
    *total = sum, *peak = __builtin_reduce_max(peaks);
#endif
    for (; i < n; i++) {
        float size = fabsf(in[i]);
        *total += size;
        out[i] = (float)sqrt(size * sqrt(size));
        if (out[i] > *peak) *peak = out[i];
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 576, -9, 9), floats(arena, 2, 1, 2), .out = ZEROS(float, 576)};
}

static void run(struct state *s) { compress(s->out, s->in, s->more, (float *)s->more + 1, 576); }
