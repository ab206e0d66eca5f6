/* Enlarges an interleaved colour image by bilinear interpolation. */
#include "workload.h"

struct state {
    int src_w, src_h, dst_w, dst_h, channels;
    uint8_t *src, *dst;
};

static float lerp(float a, float b, float t) { return a + (b - a) * t; }

void resize(int src_w, int src_h, int dst_w, int dst_h, int channels, const uint8_t *src,
            uint8_t *dst) {
    float step_x = (float)(src_w - 1) / (float)dst_w, step_y = (float)(src_h - 1) / (float)dst_h;
    for (int y = 0; y < dst_h; y++) {
        for (int x = 0; x < dst_w; x++) {
            float fx = (float)x * step_x, fy = (float)y * step_y;
            int x0 = (int)fx, y0 = (int)fy;
            float tx = fx - (float)x0, ty = fy - (float)y0;
            for (int c = 0; c < channels; c++) {
                int above = (y0 * src_w + x0) * channels + c, below = above + src_w * channels;
                float top = lerp(src[above], src[above + channels], tx);
                float bottom = lerp(src[below], src[below + channels], tx);
                dst[(y * dst_w + x) * channels + c] = (uint8_t)(lerp(top, bottom, ty) + 0.5f);
            }
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->src_w = size ? size : 500;
    s->src_h = size ? size : 375;
    s->dst_w = s->src_w * 3 / 2;
    s->dst_h = s->src_h * 3 / 2;
    s->channels = 3;
    s->src = ARENA_NEW(arena, uint8_t, s->src_w * s->src_h * s->channels);
    s->dst = ARENA_NEW(arena, uint8_t, s->dst_w * s->dst_h * s->channels);
    for (int i = 0; i < s->src_w * s->src_h * s->channels; i++)
        s->src[i] = (uint8_t)(arena->uniform(arena) * 256);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    resize(s->src_w, s->src_h, s->dst_w, s->dst_h, s->channels, s->src, s->dst);
}
