/* One row of pixels is laid over another, two at a time: a record of eight bytes. */
#include "trial.h"

KERNEL void overlay(uint8_t *out, const uint8_t *front, const uint8_t *back, int n) {
    int x = 0;
#ifdef REWRITTEN
    for (; x + 8 <= n; x += 8) {
        __m256i near = load256(front + 4 * x), far = load256(back + 4 * x);
        __v8su alpha = (__v8su)near >> 24;
        __v16hu rest = 256 - (__v16hu)(alpha | alpha << 16);
        __v16hu shown = (((__v16hu)far & 255) * rest >> 8) | (((__v16hu)far >> 8) * rest & 0xff00);
        _mm256_storeu_si256((__m256i *)(out + 4 * x),
                            _mm256_adds_epu8(near, (__m256i)shown) | _mm256_set1_epi32(-16777216));
    }
#endif
    for (; x + 2 <= n; x += 2)
        for (int at = 4 * x; at < 4 * x + 8; at += 4) {
            int rest = 256 - front[at + 3], mixed[3];
            for (int c = 0; c < 3; c++) mixed[c] = front[at + c] + (rest * back[at + c] >> 8);
            for (int c = 0; c < 3; c++) out[at + c] = (uint8_t)MIN(mixed[c], 255);
            out[at + 3] = 255;
        }
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 4096, 0, 256), bytes(arena, 4096, 0, 256), .out = ZEROS(uint8_t, 4096)};
}

static void run(struct state *s) { overlay(s->out, s->in, s->more, 1024); }
