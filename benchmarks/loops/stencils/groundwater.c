/* Relaxes the water pressure in a three-dimensional aquifer in place, by over-relaxation. */
#include "workload.h"
#include <math.h>
#include <string.h>

struct state {
    size_t nx, ny, nz;
    double *guess, *head, *recharge;
    double change;
};

double relax(size_t nx, size_t ny, size_t nz, double omega, const double *recharge, double *head) {
    double largest = 0.0;
    for (size_t z = 1; z < nz - 1; z++) {
        for (size_t y = 1; y < ny - 1; y++) {
            for (size_t x = 1; x < nx - 1; x++) {
                size_t i = (z * ny + y) * nx + x;
                double level = head[i - 1] + head[i + 1] + head[i - nx] + head[i + nx];
                double vertical = head[i - nx * ny] + head[i + nx * ny];
                double change = (level + 0.25 * vertical + recharge[i]) / 4.5 - head[i];
                head[i] += omega * change;
                if (fabs(change) > largest)
                    largest = fabs(change);
            }
        }
    }
    return largest;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->nx = size ? size : 90;
    s->ny = size ? size : 70;
    s->nz = size ? size : 30;
    size_t cells = s->nx * s->ny * s->nz;
    s->guess = ARENA_NEW(arena, double, cells);
    s->head = ARENA_NEW(arena, double, cells);
    s->recharge = ARENA_NEW(arena, double, cells);
    for (size_t i = 0; i < cells; i++) {
        s->guess[i] = 50.0 + 5.0 * arena->uniform(arena);
        s->recharge[i] = 0.1 * (arena->uniform(arena) - 0.5);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    memcpy(s->head, s->guess, s->nx * s->ny * s->nz * sizeof(double));
    for (int sweep = 0; sweep < 3; sweep++)
        s->change = relax(s->nx, s->ny, s->nz, 1.5, s->recharge, s->head);
}
