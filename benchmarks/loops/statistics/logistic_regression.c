/* Fits a logistic regression model by batch gradient descent. */
#include "workload.h"
#include <math.h>

struct state {
    int samples, features;
    float *x, *label, *weights, *gradient;
};

static float sigmoid(float z) { return 1.0f / (1.0f + expf(-z)); }

void descend(int samples, int features, float rate, const float *x, const float *label,
             float *weights, float *gradient) {
    for (int f = 0; f < features; f++)
        gradient[f] = 0.0f;
    for (int i = 0; i < samples; i++) {
        float z = 0.0f;
        for (int f = 0; f < features; f++)
            z += weights[f] * x[i * features + f];
        float error = sigmoid(z) - label[i];
        for (int f = 0; f < features; f++)
            gradient[f] += error * x[i * features + f];
    }
    for (int f = 0; f < features; f++)
        weights[f] -= rate * gradient[f] / (float)samples;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->samples = size ? size : 3000;
    s->features = size ? size : 120;
    s->x = ARENA_NEW(arena, float, s->samples * s->features);
    s->label = ARENA_NEW(arena, float, s->samples);
    s->weights = ARENA_NEW(arena, float, s->features);
    s->gradient = ARENA_NEW(arena, float, s->features);
    for (int i = 0; i < s->samples * s->features; i++)
        s->x[i] = (float)(2.0 * arena->uniform(arena) - 1.0);
    for (int i = 0; i < s->samples; i++)
        s->label[i] = s->x[i * s->features] + arena->uniform(arena) > 0.5 ? 1.0f : 0.0f;
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (int f = 0; f < s->features; f++)
        s->weights[f] = 0.0f;
    for (int epoch = 0; epoch < 15; epoch++)
        descend(s->samples, s->features, 0.5f, s->x, s->label, s->weights, s->gradient);
}
