/* Three planes come from a row of pixels, each value as the sum of three look-ups. */
#include "trial.h"

KERNEL void convert(uint8_t *planes, const uint8_t *in, const int (*tables)[256], int n) {
    int x = 0;
#ifdef REWRITTEN
    /* That the tables hold products is not known here, so they are gathered. */
    for (; x + 8 <= n; x += 8) {
        __v8si colour[3];
        for (int i = 0; i < 24; i++) colour[i % 3][i / 3] = in[3 * x + i];
        for (int p = 0; p < 3; p++) {
            __v8si sum = {0};
            for (int c = 0; c < 3; c++) sum += (__v8si)_mm256_i32gather_epi32(tables[3 * p + c], (__m256i)colour[c], 4);
            __v8qi narrow = __builtin_convertvector(sum >> 16, __v8qi);
            memcpy(planes + p * n + x, &narrow, 8);
        }
    }
#endif
    for (; x < n; x++) {
        int r = in[3 * x], g = in[3 * x + 1], b = in[3 * x + 2];
        for (int p = 0; p < 3; p++)
            planes[p * n + x] = (uint8_t)((tables[3 * p][r] + tables[3 * p + 1][g] + tables[3 * p + 2][b]) >> 16);
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 3072, 0, 256), .table = ints(arena, 9 * 256, 0, 5e6), ZEROS(uint8_t, 3072)};
}

static void run(struct state *s) { convert(s->out, s->in, s->table, 1024); }
