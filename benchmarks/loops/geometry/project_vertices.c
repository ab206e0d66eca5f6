/* Projects a mesh's vertices to screen coordinates for each of several cameras. */
#include "workload.h"
#include <math.h>

struct vec3 {
    float x, y, z;
};

struct state {
    size_t count, cameras;
    float *matrices;
    struct vec3 *vertices, *screen;
};

static float apply_row(const float *row, struct vec3 v) {
    return row[0] * v.x + row[1] * v.y + row[2] * v.z + row[3];
}

void project(size_t count, float width, float height, const float *matrix,
             const struct vec3 *vertices, struct vec3 *screen) {
    for (size_t i = 0; i < count; i++) {
        struct vec3 v = vertices[i];
        float w = apply_row(&matrix[12], v);
        screen[i].x = (apply_row(&matrix[0], v) / w + 1.0f) * 0.5f * width;
        screen[i].y = (1.0f - apply_row(&matrix[4], v) / w) * 0.5f * height;
        screen[i].z = apply_row(&matrix[8], v) / w;
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->count = size ? size : 70000;
    s->cameras = size ? size : 18;
    s->matrices = ARENA_NEW(arena, float, 16 * s->cameras);
    s->vertices = ARENA_NEW(arena, struct vec3, s->count);
    s->screen = ARENA_NEW(arena, struct vec3, s->count * s->cameras);
    for (size_t c = 0; c < s->cameras; c++) {
        float sine = sinf(0.35f * (float)c), cosine = cosf(0.35f * (float)c);
        float orbit[16] = {cosine, 0, sine,   0,    0,     1.8f, 0,      0,
                           -sine,  0, cosine, 2.8f, -sine, 0,    cosine, 3};
        for (size_t k = 0; k < 16; k++)
            s->matrices[16 * c + k] = orbit[k];
    }
    for (size_t i = 0; i < s->count; i++) {
        s->vertices[i].x = (float)(2.0 * arena->uniform(arena) - 1.0);
        s->vertices[i].y = (float)(2.0 * arena->uniform(arena) - 1.0);
        s->vertices[i].z = (float)(2.0 * arena->uniform(arena) - 1.0);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (size_t c = 0; c < s->cameras; c++)
        project(s->count, 1920.0f, 1080.0f, &s->matrices[16 * c], s->vertices,
                &s->screen[c * s->count]);
}
