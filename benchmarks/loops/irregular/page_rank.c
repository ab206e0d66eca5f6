/* Ranks web pages by iterating over a sparse link matrix in compressed row form. */
#include "workload.h"

enum { MAX_LINKS = 20 };

struct state {
    int pages;
    int *row_start, *source;
    double *weight, *rank, *next;
};

void spread_rank(int pages, double damping, const int *row_start, const int *source,
                 const double *weight, const double *rank, double *next) {
    for (int p = 0; p < pages; p++) {
        double sum = 0.0;
        for (int k = row_start[p]; k < row_start[p + 1]; k++)
            sum += weight[k] * rank[source[k]];
        next[p] = (1.0 - damping) / pages + damping * sum;
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    int pages = s->pages = size ? size : 30000, links = 0;
    int *outgoing = ARENA_NEW(arena, int, pages);
    s->row_start = ARENA_NEW(arena, int, pages + 1);
    s->source = ARENA_NEW(arena, int, pages * MAX_LINKS);
    s->weight = ARENA_NEW(arena, double, pages * MAX_LINKS);
    s->rank = ARENA_NEW(arena, double, pages);
    s->next = ARENA_NEW(arena, double, pages);
    for (int p = 0; p < pages; p++) {
        int incoming = 1 + (int)(arena->uniform(arena) * MAX_LINKS);
        for (int k = 0; k < incoming; k++) {
            int from = (int)(arena->uniform(arena) * pages);
            s->source[links++] = from;
            outgoing[from]++;
        }
        s->row_start[p + 1] = links;
    }
    for (int k = 0; k < links; k++)
        s->weight[k] = 1.0 / outgoing[s->source[k]];
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (int p = 0; p < s->pages; p++)
        s->rank[p] = 1.0 / s->pages;
    for (int step = 0; step < 4; step++) {
        spread_rank(s->pages, 0.85, s->row_start, s->source, s->weight, s->rank, s->next);
        spread_rank(s->pages, 0.85, s->row_start, s->source, s->weight, s->next, s->rank);
    }
}
