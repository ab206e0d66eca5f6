/* Removes the high frequencies from a recording with a windowed-sinc filter. */
#include "workload.h"
#include <math.h>

#define PI 3.14159265358979323846

struct state {
    size_t length, taps;
    float *coefficients, *input, *output;
};

/* The input holds length + taps - 1 samples. */
void fir_filter(size_t length, size_t taps, const float *coefficients, const float *input,
                float *output) {
    for (size_t i = 0; i < length; i++) {
        float sum = 0.0f;
        for (size_t k = 0; k < taps; k++)
            sum += coefficients[k] * input[i + taps - 1 - k];
        output[i] = sum;
    }
}

static double sinc(double x) { return x == 0.0 ? 1.0 : sin(PI * x) / (PI * x); }

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->length = size ? size : 96000;
    s->taps = size ? size : 101;
    s->coefficients = ARENA_NEW(arena, float, s->taps);
    s->input = ARENA_NEW(arena, float, s->length + s->taps - 1);
    s->output = ARENA_NEW(arena, float, s->length);
    double last = (double)(s->taps - 1);
    for (size_t k = 0; k < s->taps; k++) {
        double window = 0.54 - 0.46 * cos(2.0 * PI * (double)k / last);
        s->coefficients[k] = (float)(0.23 * sinc(0.23 * ((double)k - last / 2.0)) * window);
    }
    for (size_t i = 0; i < s->length + s->taps - 1; i++)
        s->input[i] = (float)(2.0 * arena->uniform(arena) - 1.0);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    fir_filter(s->length, s->taps, s->coefficients, s->input, s->output);
}
