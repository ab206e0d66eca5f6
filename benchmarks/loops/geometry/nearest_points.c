/* Matches each point of a laser scan to the closest point of a reference model. */
#include "workload.h"
#include <float.h>
#include <math.h>

struct state {
    size_t scan_count, model_count;
    float *scan, *model, *distance;
    size_t *match;
};

static float square(float v) { return v * v; }

void match_points(size_t scan_count, size_t model_count, const float *scan, const float *model,
                  size_t *match, float *distance) {
    for (size_t i = 0; i < scan_count; i++) {
        float best = FLT_MAX;
        size_t closest = 0;
        for (size_t j = 0; j < model_count; j++) {
            float d = square(scan[3 * i] - model[3 * j]) +
                      square(scan[3 * i + 1] - model[3 * j + 1]) +
                      square(scan[3 * i + 2] - model[3 * j + 2]);
            if (d < best) {
                best = d;
                closest = j;
            }
        }
        match[i] = closest;
        distance[i] = sqrtf(best);
    }
}

static float *random_cloud(struct arena *arena, size_t count) {
    float *points = ARENA_NEW(arena, float, 3 * count);
    for (size_t i = 0; i < 3 * count; i++)
        points[i] = (float)(10.0 * arena->uniform(arena));
    return points;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->scan_count = size ? size : 2200;
    s->model_count = size ? size : 1500;
    s->scan = random_cloud(arena, s->scan_count);
    s->model = random_cloud(arena, s->model_count);
    s->match = ARENA_NEW(arena, size_t, s->scan_count);
    s->distance = ARENA_NEW(arena, float, s->scan_count);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    match_points(s->scan_count, s->model_count, s->scan, s->model, s->match, s->distance);
}
