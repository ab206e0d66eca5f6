/* Grows the bright regions of a 16-bit microscope image with a square maximum filter. */
#include "workload.h"

struct state {
    int width, height, radius;
    uint16_t *image, *out;
};

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }

void dilate(int width, int height, int radius, const uint16_t *image, uint16_t *out) {
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            int brightest = 0;
            for (int v = max(y - radius, 0); v <= min(y + radius, height - 1); v++)
                for (int u = max(x - radius, 0); u <= min(x + radius, width - 1); u++)
                    brightest = max(brightest, image[v * width + u]);
            out[y * width + x] = (uint16_t)brightest;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->width = size ? size : 512;
    s->height = size ? size : 384;
    s->radius = 2;
    s->image = ARENA_NEW(arena, uint16_t, s->width * s->height);
    s->out = ARENA_NEW(arena, uint16_t, s->width * s->height);
    for (int i = 0; i < s->width * s->height; i++) {
        double level = arena->uniform(arena);
        s->image[i] = (uint16_t)(level * level * level * 65535);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    dilate(s->width, s->height, s->radius, s->image, s->out);
}
