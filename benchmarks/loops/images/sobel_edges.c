/* Converts an RGB photograph to grey and measures its edges with the Sobel operator. */
#include "workload.h"
#include <stdlib.h>

struct state {
    int width, height;
    uint8_t *rgb, *grey, *edges;
};

void to_grey(int pixels, const uint8_t *rgb, uint8_t *grey) {
    for (int i = 0; i < pixels; i++)
        grey[i] = (uint8_t)((77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8);
}

void sobel(int w, int h, const uint8_t *grey, uint8_t *edges) {
    for (int y = 1; y < h - 1; y++) {
        for (int x = 1; x < w - 1; x++) {
            int i = y * w + x;
            int gx = grey[i - w + 1] + 2 * grey[i + 1] + grey[i + w + 1] - grey[i - w - 1] -
                     2 * grey[i - 1] - grey[i + w - 1];
            int gy = grey[i + w - 1] + 2 * grey[i + w] + grey[i + w + 1] - grey[i - w - 1] -
                     2 * grey[i - w] - grey[i - w + 1];
            int strength = abs(gx) + abs(gy);
            edges[i] = (uint8_t)(strength > 255 ? 255 : strength);
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->width = size ? size : 1920;
    s->height = size ? size : 1080;
    int pixels = s->width * s->height;
    s->rgb = ARENA_NEW(arena, uint8_t, 3 * pixels);
    s->grey = ARENA_NEW(arena, uint8_t, pixels);
    s->edges = ARENA_NEW(arena, uint8_t, pixels);
    for (int i = 0; i < 3 * pixels; i++)
        s->rgb[i] = (uint8_t)(i / 3 % s->width % 200 + arena->uniform(arena) * 40);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    to_grey(s->width * s->height, s->rgb, s->grey);
    sobel(s->width, s->height, s->grey, s->edges);
}
