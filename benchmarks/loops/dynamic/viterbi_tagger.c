/* Finds the likeliest sequence of tags for a text under a hidden Markov model. */
#include "workload.h"
#include <math.h>

struct state {
    int words, tags;
    float *transition, *emission, *score;
    int *previous, *path;
};

void viterbi(int words, int tags, const float *transition, const float *emission, float *score,
             int *previous, int *path) {
    for (int t = 0; t < tags; t++)
        score[t] = emission[t];
    for (int w = 1; w < words; w++) {
        for (int to = 0; to < tags; to++) {
            float best = -1e30f;
            int best_from = 0;
            for (int from = 0; from < tags; from++) {
                float candidate = score[(w - 1) * tags + from] + transition[from * tags + to];
                if (candidate > best) {
                    best = candidate;
                    best_from = from;
                }
            }
            score[w * tags + to] = best + emission[w * tags + to];
            previous[w * tags + to] = best_from;
        }
    }
    int tag = 0;
    for (int t = 1; t < tags; t++)
        if (score[(words - 1) * tags + t] > score[(words - 1) * tags + tag])
            tag = t;
    for (int w = words - 1; w >= 0; w--) {
        path[w] = tag;
        tag = previous[w * tags + tag];
    }
}

static float *log_likelihoods(struct arena *arena, int count) {
    float *v = ARENA_NEW(arena, float, count);
    for (int i = 0; i < count; i++)
        v[i] = (float)log(0.001 + 0.1 * arena->uniform(arena));
    return v;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->words = size ? size : 2500;
    s->tags = size ? size : 45;
    s->transition = log_likelihoods(arena, s->tags * s->tags);
    s->emission = log_likelihoods(arena, s->words * s->tags);
    s->score = ARENA_NEW(arena, float, s->words * s->tags);
    s->previous = ARENA_NEW(arena, int, s->words * s->tags);
    s->path = ARENA_NEW(arena, int, s->words);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    viterbi(s->words, s->tags, s->transition, s->emission, s->score, s->previous, s->path);
}
