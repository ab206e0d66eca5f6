/* Grows a spotted texture from two chemicals that react and diffuse (the Gray-Scott model). */
#include "workload.h"

struct state {
    int n;
    float *seed, *u, *v, *u2, *v2;
};

static float laplacian(const float *f, int n, int y, int x) {
    float sides = f[(y - 1) * n + x] + f[(y + 1) * n + x] + f[y * n + x - 1] + f[y * n + x + 1];
    float corners = f[(y - 1) * n + x - 1] + f[(y - 1) * n + x + 1] + f[(y + 1) * n + x - 1] +
                    f[(y + 1) * n + x + 1];
    return 0.2f * sides + 0.05f * corners - f[y * n + x];
}

void react(int n, float feed, float kill, const float *u, const float *v, float *u_next,
           float *v_next) {
    for (int y = 1; y < n - 1; y++) {
        for (int x = 1; x < n - 1; x++) {
            float a = u[y * n + x], b = v[y * n + x];
            float reaction = a * b * b;
            u_next[y * n + x] = a + laplacian(u, n, y, x) - reaction + feed * (1.0f - a);
            v_next[y * n + x] = b + 0.5f * laplacian(v, n, y, x) + reaction - (feed + kill) * b;
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    int n = s->n = size ? size : 300;
    s->seed = ARENA_NEW(arena, float, n * n);
    s->u = ARENA_NEW(arena, float, n * n);
    s->v = ARENA_NEW(arena, float, n * n);
    s->u2 = ARENA_NEW(arena, float, n * n);
    s->v2 = ARENA_NEW(arena, float, n * n);
    for (int i = 0; i < n * n; i++)
        s->seed[i] = (float)(0.05 + 0.3 * arena->uniform(arena));
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    for (int i = 0; i < s->n * s->n; i++) {
        s->u[i] = s->u2[i] = 1.0f - s->seed[i];
        s->v[i] = s->v2[i] = s->seed[i];
    }
    for (int step = 0; step < 20; step++) {
        react(s->n, 0.035f, 0.062f, s->u, s->v, s->u2, s->v2);
        react(s->n, 0.035f, 0.062f, s->u2, s->v2, s->u, s->v);
    }
}
