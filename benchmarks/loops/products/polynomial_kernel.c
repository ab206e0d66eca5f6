/* Builds the cubic kernel matrix of a training set for a support vector machine. */
#include "workload.h"

struct state {
    size_t samples, features;
    double *x, *kernel;
};

static double dot(const double *a, const double *b, size_t n) {
    double sum = 0.0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

void kernel_matrix(size_t samples, size_t features, double gamma, const double *x, double *kernel) {
    for (size_t i = 0; i < samples; i++) {
        for (size_t j = 0; j <= i; j++) {
            double t = gamma * dot(&x[i * features], &x[j * features], features) + 1.0;
            kernel[i * samples + j] = t * t * t;
            kernel[j * samples + i] = t * t * t;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->samples = size ? size : 350;
    s->features = size ? size : 180;
    s->x = ARENA_NEW(arena, double, s->samples * s->features);
    s->kernel = ARENA_NEW(arena, double, s->samples * s->samples);
    for (size_t i = 0; i < s->samples * s->features; i++)
        s->x[i] = 2.0 * arena->uniform(arena) - 1.0;
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    kernel_matrix(s->samples, s->features, 1.0 / (double)s->features, s->x, s->kernel);
}
