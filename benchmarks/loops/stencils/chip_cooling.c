/* Simulates the temperature of a chip with uneven power draw under a heat sink. */
#include "workload.h"

#define AMBIENT 25.0

struct state {
    int rows, cols;
    double *power, *temp, *next;
};

void thermal_step(int rows, int cols, double spread, double cooling, const double *power,
                  const double *temp, double *next) {
    for (int r = 1; r < rows - 1; r++) {
        for (int c = 1; c < cols - 1; c++) {
            double here = temp[r * cols + c];
            double flow = temp[(r - 1) * cols + c] + temp[(r + 1) * cols + c] +
                          temp[r * cols + c - 1] + temp[r * cols + c + 1] - 4.0 * here;
            next[r * cols + c] =
                here + spread * flow + power[r * cols + c] - cooling * (here - AMBIENT);
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->rows = size ? size : 420;
    s->cols = size ? size : 500;
    int cells = s->rows * s->cols;
    s->power = ARENA_NEW(arena, double, cells);
    s->temp = ARENA_NEW(arena, double, cells);
    s->next = ARENA_NEW(arena, double, cells);
    for (int i = 0; i < cells; i++) {
        s->power[i] = arena->uniform(arena);
        s->temp[i] = s->next[i] = AMBIENT;
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (int step = 0; step < 12; step++) {
        thermal_step(s->rows, s->cols, 0.2, 0.01, s->power, s->temp, s->next);
        thermal_step(s->rows, s->cols, 0.2, 0.01, s->power, s->next, s->temp);
    }
}
