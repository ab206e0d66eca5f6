/* A stencil that its source already spells out in vectors of 128 bits. */
#include "trial.h"

#ifdef REWRITTEN
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef float packet __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
#define AT(pointer) (*(packet *)(pointer))

KERNEL void diffuse(float *out, const float *in, const float *source, long stride, long n) {
    for (long y = 1; y <= n; y++) {
        long at = y * stride + 1, end = at + n;
        for (; at + LANES <= end; at += LANES)
            AT(out + at) = 0.25f * (AT(in + at - 1) + AT(in + at + 1) + AT(in + at - stride) + AT(in + at + stride)) +
                           0.01f * AT(source + at);
        for (; at < end; at++)
            out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - stride] + in[at + stride]) + 0.01f * source[at];
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 65536, -1, 1), floats(arena, 65536, -1, 1), .out = ZEROS(float, 65536)};
}

static void run(struct state *s) { diffuse(s->out, s->in, s->more, 256, 254); }
