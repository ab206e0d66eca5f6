/* Ranks the nodes of a dense influence network by its dominant eigenvector. */
#include "workload.h"
#include <math.h>

struct state {
    int n;
    double *matrix, *vector, *next;
    double eigenvalue;
};

static double norm(const double *v, int n) {
    double sum = 0.0;
    for (int i = 0; i < n; i++)
        sum += v[i] * v[i];
    return sqrt(sum);
}

double dominant_eigenvector(int n, int steps, const double *matrix, double *vector, double *next) {
    double length = 0.0;
    for (int i = 0; i < n; i++)
        vector[i] = 1.0;
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < n; i++) {
            double sum = 0.0;
            for (int j = 0; j < n; j++)
                sum += matrix[i * n + j] * vector[j];
            next[i] = sum;
        }
        length = norm(next, n);
        for (int i = 0; i < n; i++)
            vector[i] = next[i] / length;
    }
    return length;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    int n = s->n = size ? size : 600;
    s->matrix = ARENA_NEW(arena, double, n * n);
    s->vector = ARENA_NEW(arena, double, n);
    s->next = ARENA_NEW(arena, double, n);
    for (int i = 0; i < n * n; i++)
        s->matrix[i] = 0.01 + arena->uniform(arena);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->eigenvalue = dominant_eigenvector(s->n, 20, s->matrix, s->vector, s->next);
}
