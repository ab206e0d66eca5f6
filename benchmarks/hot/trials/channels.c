/* Floats become bytes, in a row of 1 to 4 channels. */
#include "trial.h"

static uint8_t level(float x) { return (uint8_t)(int)((x < 0 ? 0 : x > 1 ? 1 : x) * 255.0f + 0.5); }

KERNEL void encode(uint8_t *out, const float *in, int width, int channels) {
#ifdef REWRITTEN
    for (int i = 0; i < width * channels; i++) out[i] = level(in[i]);
#else
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++) out[x * channels + c] = level(in[x * channels + c]);
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 1920, -0.01, 1.01), .out = ZEROS(uint8_t, 2560)};
}

static void run(struct state *s) { encode(s->out, s->in, 640, 1), encode((uint8_t *)s->out + 640, s->in, 640, 3); }
