/* Bytes become floats, in a row of 1 to 4 channels whose ends are repeated. */
#include "trial.h"

KERNEL void decode(float *out, const uint8_t *in, int width, int margin, int channels) {
    for (int x = -margin; x < width + margin; x++) {
#ifdef REWRITTEN
        if (x == 0) { /* between the ends, the two loops are one */
            for (int i = 0; i < width * channels; i++) out[i] = in[i] / 255.0f;
            if (x = width, !margin) break;
        }
#endif
        int from = x < 0 ? 0 : x >= width ? width - 1 : x;
        for (int c = 0; c < channels; c++) out[x * channels + c] = in[from * channels + c] / 255.0f;
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 1920, 0, 256), .out = ZEROS(float, 2000)};
}

static void run(struct state *s) {
    decode((float *)s->out + 24, s->in, 640, 8, 1), decode((float *)s->out + 24, s->in, 640, 8, 3);
}
