/* The mean of two blocks of bytes, whose width is known only at run time. */
#include "trial.h"

#ifdef REWRITTEN
INLINE void of_width(uint8_t *out, const uint8_t *a, const uint8_t *b, long stride, int width, int height) {
    for (int y = 0; y < height; y++) {
        __m128i mean = _mm_avg_epu8(load_part(a + y * stride, width), load_part(b + y * stride, width));
        memcpy(out + 16 * y, &mean, width);
    }
}
#endif

KERNEL void average(uint8_t *out, const uint8_t *a, const uint8_t *b, long stride, int width, int height) {
#ifdef REWRITTEN
    if (width == 16) return of_width(out, a, b, stride, 16, height);
    if (width == 8) return of_width(out, a, b, stride, 8, height);
#endif
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) out[16 * y + x] = (uint8_t)((a[y * stride + x] + b[y * stride + x] + 1) >> 1);
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 6656, 0, 256), bytes(arena, 6656, 0, 256), .out = ZEROS(uint8_t, 4096)};
}

static void run(struct state *s) {
    for (int i = 0; i < 16; i++)
        average((uint8_t *)s->out + 256 * i, (uint8_t *)s->in + 7 * i, (uint8_t *)s->more + 5 * i, 416, 8 << i % 2,
                8 << i / 8);
}
