/* Turns a Markov chain's quarterly transition matrix into the yearly one by squaring it twice. */
#include "workload.h"

struct state {
    int states;
    double *quarter, *half, *year;
};

void compose_transitions(int n, const double *first, const double *second, double *result) {
    for (int from = 0; from < n; from++) {
        for (int to = 0; to < n; to++) {
            result[from * n + to] = 0.0;
            for (int via = 0; via < n; via++)
                result[from * n + to] += first[from * n + via] * second[via * n + to];
        }
    }
}

static void random_distribution(struct arena *arena, double *p, int n) {
    double total = 0.0;
    for (int i = 0; i < n; i++) {
        p[i] = 0.01 + arena->uniform(arena);
        total += p[i];
    }
    for (int i = 0; i < n; i++)
        p[i] /= total;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    int n = s->states = size ? size : 150;
    s->quarter = ARENA_NEW(arena, double, n * n);
    s->half = ARENA_NEW(arena, double, n * n);
    s->year = ARENA_NEW(arena, double, n * n);
    for (int i = 0; i < n; i++)
        random_distribution(arena, &s->quarter[i * n], n);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    compose_transitions(s->states, s->quarter, s->quarter, s->half);
    compose_transitions(s->states, s->half, s->half, s->year);
}
