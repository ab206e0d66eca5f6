/* Runs a batch of feature vectors through a two-layer neural network. */
#include "workload.h"

struct state {
    int batch, inputs, hidden, outputs;
    float *x, *w1, *b1, *h, *w2, *b2, *y;
};

static float relu(float v) { return v > 0.0f ? v : 0.0f; }

void dense_layer(int batch, int inputs, int outputs, const float *x, const float *weights,
                 const float *bias, float *y) {
    for (int b = 0; b < batch; b++) {
        for (int o = 0; o < outputs; o++) {
            float sum = bias[o];
            for (int i = 0; i < inputs; i++)
                sum += x[b * inputs + i] * weights[i * outputs + o];
            y[b * outputs + o] = relu(sum);
        }
    }
}

static float *random_floats(struct arena *arena, int count) {
    float *v = ARENA_NEW(arena, float, count);
    for (int i = 0; i < count; i++)
        v[i] = (float)(arena->uniform(arena) - 0.5);
    return v;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->batch = size ? size : 64;
    s->inputs = size ? size : 400;
    s->hidden = size ? size : 300;
    s->outputs = size ? size : 50;
    s->x = random_floats(arena, s->batch * s->inputs);
    s->w1 = random_floats(arena, s->inputs * s->hidden);
    s->b1 = random_floats(arena, s->hidden);
    s->w2 = random_floats(arena, s->hidden * s->outputs);
    s->b2 = random_floats(arena, s->outputs);
    s->h = ARENA_NEW(arena, float, s->batch * s->hidden);
    s->y = ARENA_NEW(arena, float, s->batch * s->outputs);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    dense_layer(s->batch, s->inputs, s->hidden, s->x, s->w1, s->b1, s->h);
    dense_layer(s->batch, s->hidden, s->outputs, s->h, s->w2, s->b2, s->y);
}
