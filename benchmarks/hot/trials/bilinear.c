/* A row of pixels, each mixed from four at a computed place, with a test for the edge. */
#include "trial.h"

/* Of scalars or of vectors. */
#define MIXED(shift)                                                                                                   \
    ((((a >> shift & 255) * (16 - across) + (b >> shift & 255) * across) * (16 - down) +                               \
      ((c >> shift & 255) * (16 - across) + (d >> shift & 255) * across) * down + 128) >>                              \
     8 << shift)

KERNEL void stretch(uint32_t *out, const uint32_t *in, int stride, int width, float step, uint32_t down, int n) {
    int j = 0;
#ifdef REWRITTEN
    for (; j + 8 <= n; j += 8) {
        __v8si places = __builtin_convertvector(
            step * __builtin_convertvector(j + (__v8si){0, 1, 2, 3, 4, 5, 6, 7}, __v8sf), __v8si);
        if (_mm256_movemask_ps((__m256)(places >> 4 > width - 2))) break;
        __v8su across = (__v8su)places & 15, a, b, c, d;
        for (int lane = 0; lane < 8; lane++) {
            const uint32_t *at = in + (places[lane] >> 4);
            a[lane] = at[0], b[lane] = at[1], c[lane] = at[stride], d[lane] = at[stride + 1];
        }
        _mm256_storeu_si256((__m256i *)(out + j), (__m256i)(MIXED(8) | MIXED(16) | MIXED(24)));
    }
#endif
    for (; j < n; j++) {
        int place = (int)(step * (float)j), x = place >> 4;
        uint32_t across = place & 15, a = in[x], b = a, c = in[x + stride], d = c;
        if (x <= width - 2) b = in[x + 1], d = in[x + stride + 1];
        out[j] = MIXED(8) | MIXED(16) | MIXED(24);
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 8192, 0, 256), .out = ZEROS(int, 1331)};
}

static void run(struct state *s) { stretch(s->out, s->in, 1024, 1024, 16.0f * 1024 / 1331, 5, 1331); }
