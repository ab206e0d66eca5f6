/* Animates a burst of sparks that fall, slow down in the air and bounce off the floor. */
#include "workload.h"

struct state {
    int count;
    float *launch_x, *launch_y, *x, *y, *vx, *vy;
};

void move_sparks(int count, float dt, float drag, float *x, float *y, float *vx, float *vy) {
    for (int i = 0; i < count; i++) {
        vx[i] -= drag * vx[i] * dt;
        vy[i] -= (9.81f + drag * vy[i]) * dt;
        x[i] += vx[i] * dt;
        y[i] += vy[i] * dt;
        if (y[i] < 0.0f) {
            y[i] = -y[i];
            vy[i] *= -0.6f;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->count = size ? size : 40000;
    s->launch_x = ARENA_NEW(arena, float, s->count);
    s->launch_y = ARENA_NEW(arena, float, s->count);
    s->x = ARENA_NEW(arena, float, s->count);
    s->y = ARENA_NEW(arena, float, s->count);
    s->vx = ARENA_NEW(arena, float, s->count);
    s->vy = ARENA_NEW(arena, float, s->count);
    for (int i = 0; i < s->count; i++) {
        s->launch_x[i] = (float)(8.0 * arena->uniform(arena) - 4.0);
        s->launch_y[i] = (float)(8.0 * arena->uniform(arena) - 3.0);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (int i = 0; i < s->count; i++) {
        s->x[i] = 0.0f;
        s->y[i] = 1.0f;
        s->vx[i] = s->launch_x[i];
        s->vy[i] = s->launch_y[i];
    }
    for (int frame = 0; frame < 90; frame++)
        move_sparks(s->count, 1.0f / 60.0f, 0.3f, s->x, s->y, s->vx, s->vy);
}
