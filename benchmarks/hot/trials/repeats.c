/* Each of 16 pixels looks for an earlier one of its colour. */
#include "trial.h"

KERNEL int distinct(int *places, const uint8_t *pixels) {
    int count = 0;
#ifdef REWRITTEN
    __v8si low = (__v8si)load256(pixels) & 0xffffff, high = (__v8si)load256(pixels + 32) & 0xffffff;
#endif
    for (int i = 0; i < 16; i++) {
#ifdef REWRITTEN
        int colour = _mm_cvtsi128_si32(load_part(pixels + 4 * i, 4)) & 0xffffff;
        int j = __builtin_ctz(_mm256_movemask_ps((__m256)(low == colour)) | _mm256_movemask_ps((__m256)(high == colour))
                                                                                << 8);
#else
        const uint8_t *own = pixels + 4 * i;
        int j = 0;
        while (j < i && !(own[0] == pixels[4 * j] && own[1] == pixels[4 * j + 1] && own[2] == pixels[4 * j + 2])) j++;
#endif
        places[i] = j < i ? places[j] : count++;
    }
    return count;
}

enum { BLOCKS = 4096 };

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 64 * BLOCKS, 100, 108), ZEROS(int, BLOCKS), .out = ZEROS(int, 16 * BLOCKS)};
}

static void run(struct state *s) {
    for (int i = 0; i < BLOCKS; i++) ((int *)s->more)[i] = distinct((int *)s->out + 16 * i, (uint8_t *)s->in + 64 * i);
}
