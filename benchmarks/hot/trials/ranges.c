/* A tile is copied, while its least and greatest values are found in an if-else, and repeats are counted. */
#include "trial.h"

struct summary {
    float low, high;
    int repeats;
};

KERNEL void summarise(struct summary *found, float *copy, const float *in, int stride, int step, int side) {
#ifdef REWRITTEN
    if (step == 1 && side == 8) {
        __m256 low = _mm256_set1_ps(in[0]), high = low, before = {0};
        int repeats = 0;
        for (int y = 0; y < 8; y++) {
            __m256 row = _mm256_loadu_ps(in + y * stride);
            _mm256_storeu_ps(copy + 8 * y, row);
            low = _mm256_min_ps(row, low), high = _mm256_max_ps(row, high);
            __m256 shifted = __builtin_shufflevector(before, row, 7, 8, 9, 10, 11, 12, 13, 14);
            repeats += __builtin_popcount(_mm256_movemask_ps((__m256)(row == shifted))), before = row;
        }
        *found = (struct summary){__builtin_reduce_min(low), __builtin_reduce_max(high), repeats};
        if (fabsf(found->low) > 0 && fabsf(found->high) > 0) return; /* which of two zeros came first is not known */
    }
#endif
    float before = 0;
    int repeats = 0;
    found->low = found->high = in[0];
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            float value = *copy++ = in[y * stride + x * step];
            if (value < found->low)
                found->low = value;
            else if (value > found->high)
                found->high = value;
            repeats += value == before, before = value;
        }
    found->repeats = repeats;
}

enum { TILES = 8192 }; /* too many for the processor to learn their branches */

static struct state prepare(struct arena *arena) {
    float *in = floats(arena, 64 * TILES, 1, 200);
    for (int i = 0; i < 64 * TILES; i++) in[i] = (float)(int)in[i];
    return (struct state){in, ZEROS(float, 64), .out = ZEROS(struct summary, TILES)};
}

static void run(struct state *s) {
    for (int i = 0; i < TILES; i++)
        summarise((struct summary *)s->out + i, s->more, (float *)s->in + i / 32 * 2048 + i % 32 * 8, 256, 1, 8);
}
