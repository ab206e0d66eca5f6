/* Applies a cascade of peaking biquad filters to interleaved multichannel audio. */
#include "workload.h"
#include <math.h>
#include <string.h>

struct biquad {
    double b0, b1, b2, a1, a2;
};

struct state {
    int frames, channels, bands;
    struct biquad *filters;
    double *input, *output;
};

void equalize(int frames, int channels, int bands, const struct biquad *filters, double *audio) {
    for (int c = 0; c < channels; c++) {
        for (int b = 0; b < bands; b++) {
            const struct biquad *f = &filters[b];
            double z1 = 0.0, z2 = 0.0;
            for (int t = 0; t < frames; t++) {
                double x = audio[t * channels + c];
                double y = f->b0 * x + z1;
                z1 = f->b1 * x - f->a1 * y + z2;
                z2 = f->b2 * x - f->a2 * y;
                audio[t * channels + c] = y;
            }
        }
    }
}

static struct biquad peak(double angle, double gain) {
    double width = sin(angle) / 2.0, scale = 1.0 / (1.0 + width / gain);
    double middle = -2.0 * cos(angle) * scale;
    return (struct biquad){(1.0 + width * gain) * scale, middle, (1.0 - width * gain) * scale,
                           middle, (1.0 - width / gain) * scale};
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->frames = size ? size : 44100;
    s->channels = size ? size : 6;
    s->bands = 5;
    s->filters = ARENA_NEW(arena, struct biquad, s->bands);
    s->input = ARENA_NEW(arena, double, s->frames * s->channels);
    s->output = ARENA_NEW(arena, double, s->frames * s->channels);
    for (int b = 0; b < s->bands; b++)
        s->filters[b] = peak(0.02 * pow(3.0, b), 0.7 + 0.6 * arena->uniform(arena));
    for (int i = 0; i < s->frames * s->channels; i++)
        s->input[i] = arena->uniform(arena) - 0.5;
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    memcpy(s->output, s->input, sizeof(double) * s->frames * s->channels);
    equalize(s->frames, s->channels, s->bands, s->filters, s->output);
}
