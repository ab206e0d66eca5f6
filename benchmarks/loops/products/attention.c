/* Computes one head of scaled dot-product attention over a sequence of tokens. */
#include "workload.h"
#include <math.h>

struct state {
    size_t tokens, dim;
    float *query, *key, *value, *weights, *out;
};

static void softmax(float *row, size_t n) {
    float top = row[0], total = 0.0f;
    for (size_t i = 1; i < n; i++)
        if (row[i] > top)
            top = row[i];
    for (size_t i = 0; i < n; i++) {
        row[i] = expf(row[i] - top);
        total += row[i];
    }
    for (size_t i = 0; i < n; i++)
        row[i] /= total;
}

void attend(size_t tokens, size_t dim, const float *query, const float *key, const float *value,
            float *weights, float *out) {
    float scale = 1.0f / sqrtf((float)dim);
    for (size_t i = 0; i < tokens; i++) {
        for (size_t j = 0; j < tokens; j++) {
            float score = 0.0f;
            for (size_t d = 0; d < dim; d++)
                score += query[i * dim + d] * key[j * dim + d];
            weights[i * tokens + j] = score * scale;
        }
        softmax(&weights[i * tokens], tokens);
    }
    for (size_t i = 0; i < tokens; i++) {
        for (size_t d = 0; d < dim; d++) {
            float sum = 0.0f;
            for (size_t j = 0; j < tokens; j++)
                sum += weights[i * tokens + j] * value[j * dim + d];
            out[i * dim + d] = sum;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->tokens = size ? size : 250;
    s->dim = size ? size : 64;
    size_t count = s->tokens * s->dim;
    s->query = ARENA_NEW(arena, float, count);
    s->key = ARENA_NEW(arena, float, count);
    s->value = ARENA_NEW(arena, float, count);
    s->out = ARENA_NEW(arena, float, count);
    s->weights = ARENA_NEW(arena, float, s->tokens * s->tokens);
    for (size_t i = 0; i < count; i++) {
        s->query[i] = (float)(2.0 * arena->uniform(arena) - 1.0);
        s->key[i] = (float)(2.0 * arena->uniform(arena) - 1.0);
        s->value[i] = (float)(2.0 * arena->uniform(arena) - 1.0);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    attend(s->tokens, s->dim, s->query, s->key, s->value, s->weights, s->out);
}
