/* The best of many offsets. Each is scored by one in-order sum, behind a call through a pointer. */
#include "trial.h"

typedef double scorer(const float *at, const float *wanted, int n, int step, double *energy);

static double normalised(float sum, const float *at, int n, int step, double *energy) {
    for (int c = 1; c <= step; c++) *energy -= at[-c] * at[-c];
    for (int c = 1; c <= step; c++) *energy += at[n - c] * at[n - c];
    return sum / sqrt(MAX(*energy, 1e-9));
}

KERNEL double score(const float *at, const float *wanted, int n, int step, double *energy) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += at[k] * wanted[k];
    return normalised(sum, at, n, step, energy);
}

KERNEL int best_offset(double *scores, const float *in, const float *wanted, int offsets, int n, int step, scorer *of) {
    double energy = n, most = -INFINITY;
    int best = 0, i = 0;
#ifdef REWRITTEN
    /* Lanes are neighbouring samples, of which every `step`th is an offset. */
    for (; of == score && 64 % step == 0 && i + 64 / step < offsets;) {
        __m256 sums[8] = {0};
        for (int k = 0; k < n; k++)
            for (int v = 0; v < 8; v++) sums[v] += _mm256_loadu_ps(in + i * step + 8 * v + k) * wanted[k];
        float found[64];
        memcpy(found, sums, sizeof found);
        for (int lane = 0; lane < 64; lane += step, i++)
            if ((scores[i] = normalised(found[lane], in + i * step, n, step, &energy)) > most)
                most = scores[i], best = i;
    }
#endif
    for (; i < offsets; i++)
        if ((scores[i] = of(in + i * step, wanted, n, step, &energy)) > most) most = scores[i], best = i;
    return best;
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 2400, -1, 1), floats(arena, 704, -1, 1), ZEROS(int, 1), ZEROS(double, 780)};
}

static void run(struct state *s) {
    *(int *)s->table = best_offset(s->out, (float *)s->in + 2, s->more, 780, 704, 2, score);
}
