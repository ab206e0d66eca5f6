/* A saturating sum of errors, each against the level that a ladder of thresholds picks, with a call beyond the last. */
#include "trial.h"

KERNEL int large_error(int size) { return (size & 1023) * (size & 1023) >> 8; }

static int added(int sum, int error) { return (int)MIN((long)sum + error, INT32_MAX); }

KERNEL int distortion(const int *lines, const int16_t *limits, const int16_t *levels, int shift, int n) {
    int sum = 0, i = 0;
#ifdef REWRITTEN
    /* No term is negative, so the sum may saturate at the end. */
    for (; i < n; i += 8) {
        __m256i there = first_lanes(n - i);
        __v8si size = (__v8si)_mm256_abs_epi32(_mm256_maskload_epi32(lines + i, there)) >> shift, level = {0};
        __v8si beyond = (__v8si)there;
        for (int k = 0; k < 3; k++) beyond &= size >= limits[k], level = (level & ~beyond) | (levels[k] & beyond);
        beyond &= size >= limits[3];
        sum = added(sum, __builtin_reduce_add(((size - level) * (size - level) >> 4) & ~beyond));
        for (int rest = _mm256_movemask_ps((__m256)beyond); rest; rest &= rest - 1)
            sum = added(sum, large_error(__builtin_abs(lines[i + __builtin_ctz(rest)]) >> shift));
    }
#endif
    for (; i < n; i++) {
        int size = __builtin_abs(lines[i]) >> shift, error;
        if (size < limits[0])
            error = size * size >> 4;
        else if (size < limits[1])
            error = (size - levels[0]) * (size - levels[0]) >> 4;
        else if (size < limits[2])
            error = (size - levels[1]) * (size - levels[1]) >> 4;
        else if (size < limits[3])
            error = (size - levels[2]) * (size - levels[2]) >> 4;
        else
            error = large_error(size);
        sum = added(sum, error);
    }
    return sum;
}

enum { BANDS = 4096 };

static struct state prepare(struct arena *arena) {
    static const int16_t ladder[7] = {500, 1800, 3500, 5500, 1000, 2500, 4300};
    int *lines = ints(arena, 32 * BANDS, -310, 310);
    for (int i = 0; i < 32 * BANDS; i++) lines[i] *= __builtin_abs(lines[i]);
    return (struct state){lines, memcpy(ZEROS(short, 7), ladder, sizeof ladder), .out = ZEROS(int, BANDS)};
}

static void run(struct state *s) {
    for (int i = 0; i < BANDS; i++)
        ((int *)s->out)[i] = distortion((int *)s->in + 32 * i, s->more, (int16_t *)s->more + 4, 4, 4 + i % 8 * 4);
}
