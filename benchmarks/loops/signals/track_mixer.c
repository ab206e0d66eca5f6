/* Mixes mono 16-bit tracks down to clipped stereo, with a gain for each track and side. */
#include "workload.h"

struct state {
    size_t tracks, frames;
    int16_t *samples, *stereo;
    float *left_gain, *right_gain;
};

static int16_t clip(float v) {
    if (v > 32767.0f)
        return 32767;
    if (v < -32768.0f)
        return -32768;
    return (int16_t)v;
}

void mix_down(size_t tracks, size_t frames, const int16_t *samples, const float *left_gain,
              const float *right_gain, int16_t *stereo) {
    for (size_t i = 0; i < frames; i++) {
        float left = 0.0f, right = 0.0f;
        for (size_t t = 0; t < tracks; t++) {
            left += left_gain[t] * samples[t * frames + i];
            right += right_gain[t] * samples[t * frames + i];
        }
        stereo[2 * i] = clip(left);
        stereo[2 * i + 1] = clip(right);
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->tracks = size ? size : 24;
    s->frames = size ? size : 176400;
    s->samples = ARENA_NEW(arena, int16_t, s->tracks * s->frames);
    s->stereo = ARENA_NEW(arena, int16_t, 2 * s->frames);
    s->left_gain = ARENA_NEW(arena, float, s->tracks);
    s->right_gain = ARENA_NEW(arena, float, s->tracks);
    for (size_t t = 0; t < s->tracks; t++) {
        s->left_gain[t] = (float)arena->uniform(arena);
        s->right_gain[t] = 1.0f - s->left_gain[t];
    }
    for (size_t i = 0; i < s->tracks * s->frames; i++)
        s->samples[i] = (int16_t)(16000 * (arena->uniform(arena) - 0.5));
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    mix_down(s->tracks, s->frames, s->samples, s->left_gain, s->right_gain, s->stereo);
}
