/* An 8×8 integer transform back to pixels, which skips columns that hold only their first coefficient. */
#include "trial.h"

/* Of scalars or of vectors. Eight equal results come from one coefficient. */
#define PASS(type, v)                                                                                                  \
    do {                                                                                                               \
        type turn = ((v[2] - v[6]) * 362 >> 8) - v[2] - v[6], cross = (v[1] - v[7] + v[5] - v[3]) * 473 >> 8;          \
        type even[4] = {v[0] + v[4] + v[2] + v[6], v[0] - v[4] + turn, v[0] - v[4] - turn, v[0] + v[4] - v[2] - v[6]}; \
        type odd[4] = {v[1] + v[3] + v[5] + v[7], cross - ((v[5] - v[3]) * 669 >> 8),                                  \
                       (v[1] + v[7] - v[3] - v[5]) * 362 >> 8, cross - ((v[1] - v[7]) * 277 >> 8)};                    \
        for (int k = 1; k < 4; k++) odd[k] -= odd[k - 1];                                                              \
        for (int k = 0; k < 4; k++) v[k] = even[k] + odd[k], v[7 - k] = even[k] - odd[k];                              \
    } while (0)

#ifdef REWRITTEN
INLINE void transpose_eight(__v8si v[8]) {
    __m256 rows[8];
    memcpy(rows, v, sizeof rows);
    transpose(rows), transpose(rows + 4);
    for (int k = 0; k < 4; k++) {
        v[k] = (__v8si)_mm256_permute2f128_ps(rows[k], rows[k + 4], 0x20);
        v[k + 4] = (__v8si)_mm256_permute2f128_ps(rows[k], rows[k + 4], 0x31);
    }
}
#endif

KERNEL void invert(uint8_t *out, const int16_t *in, const int16_t *steps, const uint8_t *limited) {
#ifdef REWRITTEN
    __v8si v[8];
    for (int y = 0; y < 8; y++) v[y] = (__v8si)widened(in + 8 * y) * (__v8si)widened(steps + 8 * y);
    PASS(__v8si, v);
    transpose_eight(v);
    PASS(__v8si, v);
    int places[8][8];
    for (int x = 0; x < 8; x++) _mm256_storeu_si256((__m256i *)places[x], (__m256i)(v[x] >> 5 & 1023));
#pragma nounroll
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) out[8 * y + x] = limited[places[x][y]];
#else
    int work[8][8];
    for (int x = 0; x < 8; x++) {
        int v[8], more = 0;
        for (int y = 1; y < 8; y++) more |= in[8 * y + x];
        for (int y = 0; y < 8; y++) v[y] = more ? in[8 * y + x] * steps[8 * y + x] : in[x] * steps[x];
        if (more) PASS(int, v);
        for (int y = 0; y < 8; y++) work[y][x] = v[y];
    }
    for (int y = 0; y < 8; y++) {
        PASS(int, work[y]);
        for (int x = 0; x < 8; x++) out[8 * y + x] = limited[work[y][x] >> 5 & 1023];
    }
#endif
}

enum { BLOCKS = 1024 };

static struct state prepare(struct arena *arena) {
    int16_t *in = shorts(arena, 64 * BLOCKS, -40, 40);
    for (int i = 0; i < 64 * BLOCKS; i++) in[i] /= 1 + 6 * (i % 8 + i / 8 % 8);
    return (struct state){in, shorts(arena, 64, 8, 90), bytes(arena, 1024, 0, 256), ZEROS(uint8_t, 64 * BLOCKS)};
}

static void run(struct state *s) {
    for (int i = 0; i < BLOCKS; i++) invert((uint8_t *)s->out + 64 * i, (int16_t *)s->in + 64 * i, s->more, s->table);
}
