/* Advances a star cluster by one time step under softened pairwise gravity. */
#include "workload.h"
#include <math.h>
#include <string.h>

struct star {
    double x, y, z, vx, vy, vz, mass;
};

struct state {
    int count;
    struct star *initial, *stars;
};

void advance(int count, double dt, double softening, struct star *stars) {
    for (int i = 0; i < count; i++) {
        double ax = 0.0, ay = 0.0, az = 0.0;
        for (int j = 0; j < count; j++) {
            if (j == i)
                continue;
            double dx = stars[j].x - stars[i].x;
            double dy = stars[j].y - stars[i].y;
            double dz = stars[j].z - stars[i].z;
            double r2 = dx * dx + dy * dy + dz * dz + softening;
            double pull = stars[j].mass / (r2 * sqrt(r2));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        stars[i].vx += ax * dt;
        stars[i].vy += ay * dt;
        stars[i].vz += az * dt;
    }
    for (int i = 0; i < count; i++) {
        stars[i].x += stars[i].vx * dt;
        stars[i].y += stars[i].vy * dt;
        stars[i].z += stars[i].vz * dt;
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->count = size ? size : 1100;
    s->initial = ARENA_NEW(arena, struct star, s->count);
    s->stars = ARENA_NEW(arena, struct star, s->count);
    for (int i = 0; i < s->count; i++) {
        struct star *star = &s->initial[i];
        star->x = arena->uniform(arena) - 0.5;
        star->y = arena->uniform(arena) - 0.5;
        star->z = arena->uniform(arena) - 0.5;
        star->vx = -star->y;
        star->vy = star->x;
        star->mass = (0.5 + arena->uniform(arena)) / s->count;
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    memcpy(s->stars, s->initial, sizeof(struct star) * s->count);
    advance(s->count, 0.01, 1e-4, s->stars);
}
