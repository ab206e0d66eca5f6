/* A 4×4 integer transform, along the rows and then down the columns. */
#include "trial.h"

#define PASS(type, v, shift)                                                                                           \
    do {                                                                                                               \
        type outer = v[0] + v[3], inner = v[1] + v[2], wide = v[0] - v[3], narrow = v[1] - v[2];                       \
        v[0] = outer + inner, v[1] = (wide * 669 + narrow * 277 + 256) >> shift;                                       \
        v[2] = outer - inner, v[3] = (wide * 277 - narrow * 669 + 256) >> shift;                                       \
    } while (0)

#ifdef REWRITTEN
INLINE void transpose_ints(__v4si v[4]) {
    __m128 rows[4];
    memcpy(rows, v, sizeof rows);
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
    memcpy(v, rows, sizeof rows);
}
#endif

KERNEL void transform(int16_t *out, const int16_t *in, int stride) {
#ifdef REWRITTEN
    __v4si v[4];
    for (int y = 0; y < 4; y++) v[y] = (__v4si)_mm_cvtepi16_epi32(load_part(in + y * stride, 8));
    transpose_ints(v);
    PASS(__v4si, v, 9);
    for (int x = 0; x < 4; x++) v[x] = (__v4si)_mm_srai_epi32(_mm_slli_epi32((__m128i)v[x], 16), 16);
    transpose_ints(v);
    PASS(__v4si, v, 10);
    for (int y = 0; y < 4; y += 2) store_shorts(out + 4 * y, _mm256_set_m128i((__m128i)v[y + 1], (__m128i)v[y]));
#else
    for (int y = 0; y < 4; y++, in += stride) {
        int v[4] = {in[0], in[1], in[2], in[3]};
        PASS(int, v, 9);
        for (int x = 0; x < 4; x++) out[4 * y + x] = (int16_t)v[x];
    }
    for (int x = 0; x < 4; x++) {
        int v[4] = {out[x], out[x + 4], out[x + 8], out[x + 12]};
        PASS(int, v, 10);
        for (int y = 0; y < 4; y++) out[4 * y + x] = (int16_t)v[y];
    }
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 1100, -255, 256), .out = ZEROS(short, 4096)};
}

static void run(struct state *s) {
    for (int i = 0; i < 256; i++) transform((int16_t *)s->out + 16 * i, (int16_t *)s->in + 4 * i, 16);
}
