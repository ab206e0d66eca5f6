/* The sum of magnitudes of two 4×4 transforms of differences, which share the halves of 32-bit words. */
#include "trial.h"

#define MIX(type, a, b, c, d)                                                                                          \
    do {                                                                                                               \
        type p = a + b, q = a - b, r = c + d, t = c - d;                                                               \
        a = p + r, b = q + t, c = p - r, d = q - t;                                                                    \
    } while (0)
#define SIGNS(word) ((((word) >> 15) & 0x10001) * 0xffff)
#define MAGNITUDES(word) (((word) + SIGNS(word)) ^ SIGNS(word))

KERNEL int cost(const uint8_t *a, long a_stride, const uint8_t *b, long b_stride) {
    uint32_t sum = 0;
#ifdef REWRITTEN
    __v4su v[4], sums = {0};
    for (int y = 0; y < 4; y++) {
        __m128i order = _mm_setr_epi8(0, -1, 4, -1, 1, -1, 5, -1, 2, -1, 6, -1, 3, -1, 7, -1);
        v[y] = (__v4su)_mm_shuffle_epi8(load_part(a + y * a_stride, 8), order) -
               (__v4su)_mm_shuffle_epi8(load_part(b + y * b_stride, 8), order);
    }
    MIX(__v4su, v[0], v[1], v[2], v[3]); /* integer passes may come in either order */
    __m128 rows[4] = {(__m128)v[0], (__m128)v[1], (__m128)v[2], (__m128)v[3]};
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
    memcpy(v, rows, sizeof v);
    MIX(__v4su, v[0], v[1], v[2], v[3]);
    for (int i = 0; i < 4; i++) {
        __v4su signs = (__v4su)_mm_srai_epi16((__m128i)v[i], 15);
        sums += (v[i] + signs) ^ signs;
    }
    sum = __builtin_reduce_add(sums);
#else
    uint32_t v[4][4];
    for (int y = 0; y < 4; y++, a += a_stride, b += b_stride) {
        for (int x = 0; x < 4; x++) v[y][x] = (uint32_t)(a[x] - b[x]) + ((uint32_t)(a[x + 4] - b[x + 4]) << 16);
        MIX(uint32_t, v[y][0], v[y][1], v[y][2], v[y][3]);
    }
    for (int x = 0; x < 4; x++) {
        MIX(uint32_t, v[0][x], v[1][x], v[2][x], v[3][x]);
        for (int y = 0; y < 4; y++) sum += MAGNITUDES(v[y][x]);
    }
#endif
    return (int)((sum & 0xffff) + (sum >> 16));
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 1024, 0, 256), bytes(arena, 2048, 0, 256), .out = ZEROS(int, 256)};
}

static void run(struct state *s) {
    for (int i = 0; i < 256; i++) ((int *)s->out)[i] = cost((uint8_t *)s->in + i, 16, (uint8_t *)s->more + i, 416);
}
