/* Finds the most valuable load of parcels that fits a van's weight limit. */
#include "workload.h"

struct state {
    int parcels, capacity;
    int *weight, *value, *best;
    int answer;
};

int best_load(int parcels, int capacity, const int *weight, const int *value, int *best) {
    for (int c = 0; c <= capacity; c++)
        best[c] = 0;
    for (int p = 0; p < parcels; p++) {
        for (int c = capacity; c >= weight[p]; c--) {
            int with = best[c - weight[p]] + value[p];
            if (with > best[c])
                best[c] = with;
        }
    }
    return best[capacity];
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->parcels = size ? size : 450;
    s->capacity = size ? size : 10000;
    s->weight = ARENA_NEW(arena, int, s->parcels);
    s->value = ARENA_NEW(arena, int, s->parcels);
    s->best = ARENA_NEW(arena, int, s->capacity + 1);
    int heaviest = 3 + s->capacity / 40;
    for (int p = 0; p < s->parcels; p++) {
        s->weight[p] = 1 + (int)(arena->uniform(arena) * heaviest);
        s->value[p] = 1 + (int)(arena->uniform(arena) * 1000);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->answer = best_load(s->parcels, s->capacity, s->weight, s->value, s->best);
}
