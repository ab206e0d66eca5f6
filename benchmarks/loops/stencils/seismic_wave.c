/* Propagates a pressure wave through layered rock with a fourth-order scheme. */
#include "workload.h"
#include <string.h>

struct state {
    size_t nz, nx;
    float *speed, *initial, *now, *before;
};

/* Overwrites the previous field with the next one. */
void wave_step(size_t nz, size_t nx, const float *speed, const float *now, float *before) {
    for (size_t z = 2; z < nz - 2; z++) {
        for (size_t x = 2; x < nx - 2; x++) {
            size_t i = z * nx + x;
            float near = now[i - 1] + now[i + 1] + now[i - nx] + now[i + nx];
            float far = now[i - 2] + now[i + 2] + now[i - 2 * nx] + now[i + 2 * nx];
            float curvature = (16.0f * near - far - 60.0f * now[i]) / 12.0f;
            before[i] = 2.0f * now[i] - before[i] + speed[i] * speed[i] * curvature;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    /* The scheme needs a border of two cells on every side. */
    s->nz = (size ? size : 400) + 4;
    s->nx = (size ? size : 650) + 4;
    size_t cells = s->nz * s->nx;
    s->speed = ARENA_NEW(arena, float, cells);
    s->initial = ARENA_NEW(arena, float, cells);
    s->now = ARENA_NEW(arena, float, cells);
    s->before = ARENA_NEW(arena, float, cells);
    for (size_t i = 0; i < cells; i++) {
        size_t layer = 5 * (i / s->nx) / s->nz;
        s->speed[i] = 0.2f + 0.06f * (float)layer;
        s->initial[i] = (float)(arena->uniform(arena) - 0.5);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    memcpy(s->now, s->initial, s->nz * s->nx * sizeof(float));
    memcpy(s->before, s->initial, s->nz * s->nx * sizeof(float));
    for (int step = 0; step < 10; step++) {
        wave_step(s->nz, s->nx, s->speed, s->now, s->before);
        wave_step(s->nz, s->nx, s->speed, s->before, s->now);
    }
}
