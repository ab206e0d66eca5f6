/* Blurs a floating-point image with a separable Gaussian, repeating the edge pixels. */
#include "workload.h"
#include <math.h>

struct state {
    int width, height, radius;
    float *kernel, *image, *scratch, *blurred;
};

static int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }

void blur(int width, int height, int radius, const float *kernel, const float *image,
          float *scratch, float *out) {
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float sum = 0.0f;
            for (int k = -radius; k <= radius; k++)
                sum += kernel[k + radius] * image[y * width + clamp(x + k, 0, width - 1)];
            scratch[y * width + x] = sum;
        }
    }
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float sum = 0.0f;
            for (int k = -radius; k <= radius; k++)
                sum += kernel[k + radius] * scratch[clamp(y + k, 0, height - 1) * width + x];
            out[y * width + x] = sum;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->width = size ? size : 640;
    s->height = size ? size : 360;
    s->radius = 5;
    int pixels = s->width * s->height, taps = 2 * s->radius + 1;
    s->kernel = ARENA_NEW(arena, float, taps);
    s->image = ARENA_NEW(arena, float, pixels);
    s->scratch = ARENA_NEW(arena, float, pixels);
    s->blurred = ARENA_NEW(arena, float, pixels);
    float total = 0.0f;
    for (int k = 0; k < taps; k++) {
        float d = (float)(k - s->radius);
        s->kernel[k] = expf(-d * d / 8.0f);
        total += s->kernel[k];
    }
    for (int k = 0; k < taps; k++)
        s->kernel[k] /= total;
    for (int i = 0; i < pixels; i++)
        s->image[i] = (float)arena->uniform(arena);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    blur(s->width, s->height, s->radius, s->kernel, s->image, s->scratch, s->blurred);
}
