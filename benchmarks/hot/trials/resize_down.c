/* Each pixel is a weighted sum down a few rows of a ring. */
#include "trial.h"

struct ring {
    const uint16_t *pixels;
    long stride;
    unsigned mask;
};

KERNEL void blend_rows(uint16_t *out, const struct ring *in, const int16_t *weights, unsigned top, unsigned taps,
                       unsigned n) {
    unsigned j = 0;
#ifdef REWRITTEN
    for (; j + 32 <= n; j += 32) {
        __v8si sums[4] = {0};
        for (unsigned k = 0; k < taps; k++) {
            const uint16_t *row = in->pixels + ((top + k) & in->mask) * in->stride + j;
            for (int v = 0; v < 4; v++)
                sums[v] += weights[k] * ((__v8si)_mm256_cvtepu16_epi32(load128(row + 8 * v)) - 32768);
        }
        for (int v = 0; v < 4; v++) {
            __m256i level = _mm256_max_epi32((__m256i)(((sums[v] + 8192) >> 14) + 32768), _mm256_setzero_si256());
            store_shorts(out + j + 8 * v, _mm256_min_epi32(level, _mm256_set1_epi32(1023)));
        }
    }
#endif
    for (; j < n; j++) {
        int sum = 0;
        for (unsigned k = 0; k < taps; k++)
            sum += weights[k] * (in->pixels[((top + k) & in->mask) * in->stride + j] - 32768);
        int level = ((sum + 8192) >> 14) + 32768;
        out[j] = (uint16_t)MIN(MAX(level, 0), 1023);
    }
}

static struct state prepare(struct arena *arena) {
    struct ring *ring = ZEROS(struct ring, 1);
    *ring = (struct ring){(uint16_t *)shorts(arena, 16 * 1280, 0, 1024), 1280, 15};
    int16_t *weights = ZEROS(int16_t, 30);
    for (int i = 0; i < 3; i++)
        for (int k = 0, taps = 4 + 2 * i; k < taps; k++) weights[10 * i + k] = (int16_t)((16384 + k) / taps);
    return (struct state){ring, weights, .out = ZEROS(uint16_t, 3 * 1280)};
}

static void run(struct state *s) {
    for (int i = 0; i < 3; i++)
        blend_rows((uint16_t *)s->out + 1280 * i, s->in, (int16_t *)s->more + 10 * i, 11, 4 + 2 * i, 1280);
}
