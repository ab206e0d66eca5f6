/* Finds the pitch period of each frame of 16-bit speech from its mean magnitude differences. */
#include "workload.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>

struct state {
    int frames, window, min_lag, max_lag;
    int16_t *speech;
    int *periods;
};

static int mismatch(const int16_t *samples, int window, int lag) {
    int sum = 0;
    for (int i = 0; i < window; i++)
        sum += abs(samples[i] - samples[i + lag]);
    return sum;
}

void track_pitch(int frames, int window, int min_lag, int max_lag, const int16_t *speech,
                 int *periods) {
    for (int f = 0; f < frames; f++) {
        int best = INT_MAX;
        for (int lag = min_lag; lag <= max_lag; lag++) {
            int score = mismatch(&speech[f * window], window, lag);
            if (score < best) {
                best = score;
                periods[f] = lag;
            }
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->frames = size ? size : 200;
    s->window = size ? size : 400;
    s->max_lag = size ? size : 320;
    s->min_lag = 1 + s->max_lag / 8;
    int length = s->frames * s->window + s->max_lag;
    s->speech = ARENA_NEW(arena, int16_t, length);
    s->periods = ARENA_NEW(arena, int, s->frames);
    for (int i = 0; i < length; i++) {
        double voice = sin(0.06 * i + 40.0 * sin(0.0004 * i));
        s->speech[i] = (int16_t)(9000 * voice + 2000 * (arena->uniform(arena) - 0.5));
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    track_pitch(s->frames, s->window, s->min_lag, s->max_lag, s->speech, s->periods);
}
