/* Sixteen coefficients are scaled in the order of a constant table, and the last that is not zero is noted. */
#include "trial.h"

KERNEL int quantise(int16_t *levels, int16_t *restored, const int16_t *in, const int16_t *biases, const int16_t *scales,
                    const int16_t *steps) {
#ifdef REWRITTEN
    static const int16_t ranks[16] = {1, 2, 6, 7, 3, 5, 8, 13, 4, 9, 12, 14, 10, 11, 15, 16};
    __m256i ends = {0};
    for (int i = 0; i < 16; i += 8) {
        __v8si x = (__v8si)widened(in + i), sign = x >> 31;
        __v8si size = ((x ^ sign) - sign + (__v8si)widened(biases + i)) * (__v8si)widened(scales + i) >> 16;
        __v8si level = (size ^ sign) - sign;
        store_shorts(levels + i, (__m256i)level),
            store_shorts(restored + i, (__m256i)(level * (__v8si)widened(steps + i)));
        ends = _mm256_max_epi32(ends, widened(ranks + i) & (__m256i)(size != 0));
    }
    return __builtin_reduce_max((__v8si)ends);
#else
    static const int order[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};
    int end = 0;
    for (int rank = 0; rank < 16; rank++) {
        int i = order[rank], sign = in[i] >> 31;
        int size = ((in[i] ^ sign) - sign + biases[i]) * scales[i] >> 16, level = (size ^ sign) - sign;
        levels[i] = (int16_t)level, restored[i] = (int16_t)(level * steps[i]);
        if (size) end = rank + 1;
    }
    return end;
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 2048, -60, 60), shorts(arena, 48, 9, 400), ZEROS(int, 128), ZEROS(short, 4096)};
}

static void run(struct state *s) {
    int16_t *in = s->in, *out = s->out, *tables = s->more;
    for (int i = 0; i < 128; i++)
        ((int *)s->table)[i] = quantise(out + 32 * i, out + 32 * i + 16, in + 16 * i, tables, tables + 16, tables + 32);
}
