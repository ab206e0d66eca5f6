/* Tests which vehicle positions lie inside a polygonal zone, by counting edge crossings. */
#include "workload.h"
#include <math.h>

struct state {
    int points, corners, total;
    double *px, *py, *zone_x, *zone_y;
    uint8_t *inside;
};

static int contains(int corners, const double *xs, const double *ys, double x, double y) {
    int crossings = 0;
    for (int a = 0; a < corners; a++) {
        int b = a + 1 < corners ? a + 1 : 0;
        if ((ys[a] <= y && y < ys[b]) || (ys[b] <= y && y < ys[a])) {
            double along = (y - ys[a]) / (ys[b] - ys[a]);
            if (xs[a] + along * (xs[b] - xs[a]) > x)
                crossings++;
        }
    }
    return crossings % 2;
}

int mark_inside(int points, int corners, const double *px, const double *py, const double *zone_x,
                const double *zone_y, uint8_t *inside) {
    int total = 0;
    for (int i = 0; i < points; i++) {
        inside[i] = (uint8_t)contains(corners, zone_x, zone_y, px[i], py[i]);
        total += inside[i];
    }
    return total;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->points = size ? size : 15000;
    s->corners = size ? size : 180;
    s->px = ARENA_NEW(arena, double, s->points);
    s->py = ARENA_NEW(arena, double, s->points);
    s->inside = ARENA_NEW(arena, uint8_t, s->points);
    s->zone_x = ARENA_NEW(arena, double, s->corners);
    s->zone_y = ARENA_NEW(arena, double, s->corners);
    for (int i = 0; i < s->corners; i++) {
        double angle = 6.283185307179586 * i / s->corners;
        double radius = 8.0 + arena->uniform(arena);
        s->zone_x[i] = radius * cos(angle);
        s->zone_y[i] = radius * sin(angle);
    }
    for (int i = 0; i < s->points; i++) {
        s->px[i] = 20.0 * arena->uniform(arena) - 10.0;
        s->py[i] = 20.0 * arena->uniform(arena) - 10.0;
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->total = mark_inside(s->points, s->corners, s->px, s->py, s->zone_x, s->zone_y, s->inside);
}
