/* Each pixel is a weighted sum of 4 to 8 neighbours, from a start that a table holds. */
#include "trial.h"

#ifdef REWRITTEN
INLINE unsigned in_fours(uint16_t *out, const uint16_t *in, const int *starts, const int16_t *weights, int taps,
                         unsigned n) {
    unsigned j = 0;
    for (; j + 4 <= n; j += 4) {
        __m128i parts[4];
        for (int lane = 0; lane < 4; lane++) {
            __m128i pixels = load_part(in + starts[j + lane], 2 * taps) ^ _mm_set1_epi16(-32768);
            parts[lane] = _mm_madd_epi16(pixels, load_part(weights + 16 * (j + lane), 2 * taps));
        }
        __v4si sums = (__v4si)_mm_hadd_epi32(_mm_hadd_epi32(parts[0], parts[1]), _mm_hadd_epi32(parts[2], parts[3]));
        __m128i levels = (__m128i)(((sums + 8192) >> 14) + 32768);
        _mm_storel_epi64((__m128i *)(out + j), _mm_min_epu16(_mm_packus_epi32(levels, levels), _mm_set1_epi16(1023)));
    }
    return j;
}
#endif

KERNEL void resize(uint16_t *out, const uint16_t *in, const int *starts, const int16_t *weights, unsigned taps,
                   unsigned n) {
    unsigned j = 0;
#ifdef REWRITTEN
    if (taps == 4) j = in_fours(out, in, starts, weights, 4, n);
    if (taps == 6) j = in_fours(out, in, starts, weights, 6, n);
    if (taps == 8) j = in_fours(out, in, starts, weights, 8, n);
#endif
    for (; j < n; j++) {
        int sum = 0;
        for (unsigned k = 0; k < taps; k++) sum += weights[16 * j + k] * (in[starts[j] + k] - 32768);
        int level = ((sum + 8192) >> 14) + 32768;
        out[j] = (uint16_t)MIN(MAX(level, 0), 1023);
    }
}

static struct state prepare(struct arena *arena) {
    int *starts = ZEROS(int, 640);
    int16_t *weights = ZEROS(int16_t, 3 * 16 * 640);
    for (int j = 0; j < 3 * 640; j++) {
        starts[j % 640] = j % 640 * 3 / 2;
        for (int k = 0, taps = 4 + j / 640 * 2; k < taps; k++)
            weights[16 * j + k] = (int16_t)((16384 + k) / taps + (k % 2 ? j : -j));
    }
    return (struct state){shorts(arena, 1000, 0, 1024), starts, weights, ZEROS(uint16_t, 3 * 640)};
}

static void run(struct state *s) {
    for (int i = 0; i < 3; i++)
        resize((uint16_t *)s->out + 640 * i, s->in, s->more, (int16_t *)s->table + 16 * 640 * i, 4 + 2 * i, 640);
}
