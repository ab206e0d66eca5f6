/* The passes of a transform in radix 4, in place, with one set of twiddles for each block. */
#include "trial.h"

#ifndef REWRITTEN
static void put(float *to, float re, float im, float by_re, float by_im) {
    to[0] = re * by_re - im * by_im, to[1] = re * by_im + im * by_re;
}
#endif

KERNEL void pass(float *z, const float *twiddles, int n, int span) {
    for (int block = 0; block < n; block += 4 * span, twiddles += 6) {
        float w[6];
        memcpy(w, twiddles, sizeof w);
#ifdef REWRITTEN
        __m256 by[3];
        for (int i = 0; i < 3; i++) by[i] = (__m256)_mm256_broadcastq_epi64(load_part(w + 2 * i, 8));
        for (float *p = z + block; p < z + block + span; p += 8) {
            __m256 a = _mm256_loadu_ps(p), b = _mm256_loadu_ps(p + span);
            __m256 c = _mm256_loadu_ps(p + 2 * span), d = _mm256_loadu_ps(p + 3 * span);
            __m256 cross = _mm256_permute_ps(c - d, 0xb1);
            _mm256_storeu_ps(p, (a + b) + (c + d));
            _mm256_storeu_ps(p + span, turned(_mm256_addsub_ps(a - b, cross), by[0]));
            _mm256_storeu_ps(p + 2 * span, turned((a + b) - (c + d), by[1]));
            _mm256_storeu_ps(p + 3 * span, turned(_mm256_addsub_ps(a - b, -cross), by[2]));
        }
#else
        for (int j = block; j < block + span; j += 2) {
            float *a = z + j, *b = a + span, *c = b + span, *d = c + span;
            float near_re = a[0] + b[0], near_im = a[1] + b[1], gap_re = a[0] - b[0], gap_im = a[1] - b[1];
            float far_re = c[0] + d[0], far_im = c[1] + d[1], cross_re = c[0] - d[0], cross_im = c[1] - d[1];
            a[0] = near_re + far_re, a[1] = near_im + far_im;
            put(c, near_re - far_re, near_im - far_im, w[2], w[3]);
            put(b, gap_re - cross_im, gap_im + cross_re, w[0], w[1]);
            put(d, gap_re + cross_im, gap_im - cross_re, w[4], w[5]);
        }
#endif
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 2048, -1, 1), .table = floats(arena, 384, -1, 1), ZEROS(float, 2048)};
}

static void run(struct state *s) {
    memcpy(s->out, s->in, 2048 * sizeof(float));
    for (int span = 8; span <= 128; span *= 4) pass(s->out, s->table, 2048, span);
}
