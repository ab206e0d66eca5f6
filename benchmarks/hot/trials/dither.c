/* A repeating pattern is added to each pixel, which is clamped and rounded by lrintf. */
#include "trial.h"

KERNEL void dither(uint8_t *out, const float *in, const float *pattern, unsigned mask, float scale, float top,
                   unsigned n) {
    unsigned j = 0;
#ifdef REWRITTEN
    for (; mask % 8 == 7 && top < 256 && j + 8 <= n; j += 8) {
        __m256 x = _mm256_loadu_ps(in + j) * scale + _mm256_loadu_ps(pattern + (j & mask));
        if (_mm256_movemask_ps((__m256)(x != x))) break;
        x = _mm256_min_ps(_mm256_max_ps(x, _mm256_setzero_ps()), _mm256_set1_ps(top));
        __v8qi levels = __builtin_convertvector((__v8si)_mm256_cvtps_epi32(x), __v8qi);
        memcpy(out + j, &levels, 8);
    }
#endif
    for (; j < n; j++) {
        float x = in[j] * scale + pattern[j & mask];
        x = x < 0 ? 0 : x;
        out[j] = (uint8_t)lrintf(top < x ? top : x);
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 1920, -0.01, 1.01), floats(arena, 64, -0.5, 0.5), .out = ZEROS(uint8_t, 1920)};
}

static void run(struct state *s) { dither(s->out, s->in, s->more, 63, 255, 255, 1920); }
