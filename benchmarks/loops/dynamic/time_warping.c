/* Compares two recorded gestures by dynamic time warping. */
#include "workload.h"
#include <float.h>

struct state {
    int n, m, axes;
    double *a, *b, *cost;
    double distance;
};

static double smaller(double a, double b) { return a < b ? a : b; }

static double squared_distance(const double *p, const double *q, int axes) {
    double sum = 0.0;
    for (int k = 0; k < axes; k++)
        sum += (p[k] - q[k]) * (p[k] - q[k]);
    return sum;
}

double warp_distance(int n, int m, int axes, const double *a, const double *b, double *cost) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) {
            double before = i == 0 && j == 0 ? 0.0 : DBL_MAX;
            if (i > 0)
                before = smaller(before, cost[(i - 1) * m + j]);
            if (j > 0)
                before = smaller(before, cost[i * m + j - 1]);
            if (i > 0 && j > 0)
                before = smaller(before, cost[(i - 1) * m + j - 1]);
            cost[i * m + j] = before + squared_distance(&a[i * axes], &b[j * axes], axes);
        }
    }
    return cost[n * m - 1];
}

static double *random_walk(struct arena *arena, int steps, int axes) {
    double *path = ARENA_NEW(arena, double, steps * axes);
    for (int i = axes; i < steps * axes; i++)
        path[i] = path[i - axes] + arena->uniform(arena) - 0.5;
    return path;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->n = size ? size : 900;
    s->m = size ? size : 1000;
    s->axes = 6;
    s->a = random_walk(arena, s->n, s->axes);
    s->b = random_walk(arena, s->m, s->axes);
    s->cost = ARENA_NEW(arena, double, s->n * s->m);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->distance = warp_distance(s->n, s->m, s->axes, s->a, s->b, s->cost);
}
