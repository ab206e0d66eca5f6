/* Sixteen coefficients are scaled in place, in two branches by their sign. */
#include "trial.h"

KERNEL int quantise(int16_t *block, const uint16_t *scales, const uint16_t *biases) {
#ifdef REWRITTEN
    __m128i any = {0};
    for (int i = 0; i < 16; i += 8) {
        __m256i x = widened(block + i);
        __v8su size = (__v8su)_mm256_abs_epi32(x) + (__v8su)_mm256_cvtepu16_epi32(load128(biases + i));
        __v8si level = (__v8si)(size * (__v8su)_mm256_cvtepu16_epi32(load128(scales + i)) >> 16), flip = (__v8si)x <= 0;
        store_shorts(block + i, (__m256i)((level ^ flip) - flip));
        any |= load128(block + i);
    }
    return !_mm_testz_si128(any, any);
#else
    int any = 0;
    for (int i = 0; i < 16; i++) {
        if (block[i] > 0)
            block[i] = (int16_t)((biases[i] + (uint32_t)block[i]) * scales[i] >> 16);
        else
            block[i] = (int16_t)-((biases[i] - (uint32_t)block[i]) * scales[i] >> 16);
        any |= block[i];
    }
    return any != 0;
#endif
}

enum { BLOCKS = 8192 }; /* too many for the processor to learn their signs */

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 16 * BLOCKS, -60, 60), shorts(arena, 32, 9, 2000), ZEROS(char, BLOCKS),
                          ZEROS(short, 16 * BLOCKS)};
}

static void run(struct state *s) {
    int16_t *blocks = memcpy(s->out, s->in, 32 * BLOCKS);
    for (int i = 0; i < BLOCKS; i++)
        ((char *)s->table)[i] = (char)quantise(blocks + 16 * i, s->more, (uint16_t *)s->more + 16);
}
