/* Blends a translucent RGBA overlay onto an RGBA video frame. */
#include "workload.h"

struct state {
    size_t width, height;
    uint8_t *frame, *overlay, *out;
};

static uint8_t mix(unsigned under, unsigned over, unsigned alpha) {
    return (uint8_t)((over * alpha + under * (255 - alpha) + 127) / 255);
}

void composite(size_t width, size_t height, unsigned opacity, const uint8_t *frame,
               const uint8_t *overlay, uint8_t *out) {
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t p = (y * width + x) * 4;
            unsigned alpha = overlay[p + 3] * opacity / 255;
            for (size_t c = 0; c < 3; c++)
                out[p + c] = mix(frame[p + c], overlay[p + c], alpha);
            out[p + 3] = 255;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->width = size ? size : 1280;
    s->height = size ? size : 720;
    size_t bytes = s->width * s->height * 4;
    s->frame = ARENA_NEW(arena, uint8_t, bytes);
    s->overlay = ARENA_NEW(arena, uint8_t, bytes);
    s->out = ARENA_NEW(arena, uint8_t, bytes);
    for (size_t i = 0; i < bytes; i++) {
        s->frame[i] = (uint8_t)(arena->uniform(arena) * 256);
        s->overlay[i] = (uint8_t)(arena->uniform(arena) * 256);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    composite(s->width, s->height, 200, s->frame, s->overlay, s->out);
}
