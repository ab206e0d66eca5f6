/* Each pixel's error of rounding goes to the next pixel, and to the row below. */
#include "trial.h"

KERNEL void diffuse(uint8_t *out, const uint16_t *in, const float *above, float *errors, float scale, float top,
                    int n) {
    int j = 0;
#ifdef REWRITTEN
    /* The chain stays in one register, and the clamp, which seldom acts, leaves it for a branch. */
    for (float left = errors[0]; top == 255 && j < n; j++) {
        float x =
            in[j] * scale + (0 + left * 0.4375f + above[j + 2] * 0.1875f + above[j + 1] * 0.3125f + above[j] * 0.0625f);
        if (__builtin_expect(!(x > 0 && x <= top), 0)) {
            if (x != x || x == 0) break;
            x = x < 0 ? 0 : top;
        }
        float level = __builtin_rintf(x);
        out[j] = (uint8_t)level, errors[j + 1] = left = x - level;
    }
#endif
    for (; j < n; j++) {
        float x = in[j] * scale +
                  (0 + errors[j] * 0.4375f + above[j + 2] * 0.1875f + above[j + 1] * 0.3125f + above[j] * 0.0625f);
        x = x < 0 ? 0 : x;
        x = top < x ? top : x;
        out[j] = (uint8_t)lrintf(x);
        errors[j + 1] = x - out[j];
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 1920, 0, 1024), floats(arena, 1922, -0.5, 0.5), ZEROS(float, 1922),
                          ZEROS(uint8_t, 1920)};
}

static void run(struct state *s) { diffuse(s->out, s->in, s->more, s->table, 0.25f, 255, 1920); }
