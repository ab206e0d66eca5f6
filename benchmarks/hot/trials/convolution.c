/* A small filter in floats over bytes, which lie in reverse order within each word. */
#include "trial.h"

KERNEL void convolve(uint8_t *out, const uint8_t *in, int stride, float **weights, int height, int width, int n) {
    int j = 0;
#ifdef REWRITTEN
    for (; width <= 8 && j + 16 + 8 <= n; j += 16) {
        __m256 sums[2] = {0};
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                for (int v = 0; v < 2; v++) {
                    __v16qi order = ((__v16qi){0, 1, 2, 3, 4, 5, 6, 7} + (char)x) ^ 3;
                    __m128i pixels = _mm_shuffle_epi8(load128(in + y * stride + j + 8 * v), (__m128i)order);
                    sums[v] += _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(pixels)) * weights[y][x];
                }
        float found[16];
        memcpy(found, sums, sizeof found);
        for (int lane = 0; lane < 16; lane++) out[j + (lane ^ 3)] = (uint8_t)(int)(fabsf(found[lane]) + 0.5);
    }
#endif
    for (; j < n; j++) {
        float sum = 0;
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) sum += in[y * stride + ((j + x) ^ 3)] * weights[y][x];
        out[j ^ 3] = (uint8_t)(int)(fabsf(sum) + 0.5);
    }
}

static struct state prepare(struct arena *arena) {
    float **weights = ZEROS(float *, 3);
    for (int y = 0; y < 3; y++) weights[y] = floats(arena, 5, 0, 0.06);
    return (struct state){bytes(arena, 3 * 1032, 0, 256), weights, .out = ZEROS(uint8_t, 1024)};
}

static void run(struct state *s) { convolve(s->out, s->in, 1032, s->more, 3, 5, 1024); }
