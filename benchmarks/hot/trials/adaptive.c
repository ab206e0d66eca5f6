/* Two channels are each predicted from their past, by a weight that follows the sign of the error. */
#include "trial.h"

struct predictor {
    int weights[2], last[2], older[2], pace;
};

KERNEL void restore(int *samples, struct predictor *p, int n) {
#ifdef REWRITTEN
    __v4si weights = (__v4si)load_part(p->weights, 8), last = (__v4si)load_part(p->last, 8);
    __v4si older = (__v4si)load_part(p->older, 8), pace = (__v4si){0} + p->pace;
    for (int i = 0; i < n; i++) {
        __v4si guess = 2 * last - older, error = (__v4si)load_part(samples + 2 * i, 8);
        older = last, last = ((weights * guess + 512) >> 10) + error;
        weights += (__v4si)_mm_sign_epi32(_mm_sign_epi32((__m128i)pace, (__m128i)error), (__m128i)guess);
        memcpy(samples + 2 * i, &last, 8);
    }
    memcpy(p->weights, &weights, 8), memcpy(p->last, &last, 8), memcpy(p->older, &older, 8);
#else
    for (int i = 0; i < n; i++)
        for (int c = 0; c < 2; c++) {
            int guess = 2 * p->last[c] - p->older[c], error = samples[2 * i + c];
            p->older[c] = p->last[c];
            samples[2 * i + c] = p->last[c] = ((p->weights[c] * guess + 512) >> 10) + error;
            if (guess && error) p->weights[c] += (guess ^ error) < 0 ? -p->pace : p->pace;
        }
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){ints(arena, 8192, -300, 300), ZEROS(struct predictor, 1), .out = ZEROS(int, 8192)};
}

static void run(struct state *s) {
    *(struct predictor *)s->more = (struct predictor){.pace = 2};
    restore(memcpy(s->out, s->in, 8192 * sizeof(int)), s->more, 4096);
}
