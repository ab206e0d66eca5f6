/* Each band gathers its neighbours' energies, by a sum that branches on the ratio of its two terms. */
#include "trial.h"

enum { BANDS = 64, REACH = 12 };

KERNEL void spread(float *out, const float *energies, const float *weights, const float *boosts, int near) {
#ifdef REWRITTEN
    /* Each lane is a band, and all the vectors advance together. */
    __m256 sums[BANDS / 8] = {0}, zero = {0};
    for (int k = 0; k < 2 * REACH; k++)
        for (int v = 0; v < BANDS / 8; v++) {
            __m256 term;
            for (int lane = 0; lane < 8; lane++) term[lane] = weights[(8 * v + lane) * 2 * REACH + k];
            term = _mm256_max_ps(zero, term * _mm256_loadu_ps(energies + 8 * v + k));
            __m256 high = _mm256_max_ps(term, sums[v]), ratio = high / _mm256_min_ps(term, sums[v]);
            __m256 both = sums[v] + term, close = _mm256_blendv_ps(high, both, (__m256)(ratio < 32));
            if (__builtin_abs(k - REACH) <= near) {
                __m256 boost = _mm256_permutevar8x32_ps(_mm256_loadu_ps(boosts), _mm256_srli_epi32((__m256i)ratio, 21));
                close = _mm256_blendv_ps(both, both * boost, (__m256)(ratio < 4));
            }
            close = _mm256_blendv_ps(close, sums[v], (__m256)(term <= 0));
            sums[v] = _mm256_blendv_ps(close, term, (__m256)(sums[v] <= 0));
        }
    memcpy(out, sums, sizeof sums);
#else
    for (int band = 0; band < BANDS; band++) {
        float sum = 0;
        for (int k = 0; k < 2 * REACH; k++) {
            float term = *weights++ * energies[band + k];
            if (term < 0) term = 0;
            if (sum <= 0)
                sum = term;
            else if (term > 0) {
                union {
                    float real;
                    unsigned bits;
                } ratio = {term > sum ? term / sum : sum / term};
                if (__builtin_abs(k - REACH) > near)
                    sum = ratio.real < 32 ? sum + term : MAX(term, sum);
                else
                    sum = ratio.real < 4 ? (sum + term) * boosts[ratio.bits >> 21 & 7] : sum + term;
            }
        }
        out[band] = sum;
    }
#endif
}

enum { FRAMES = 128 };

static struct state prepare(struct arena *arena) {
    float *energies = floats(arena, (BANDS + 1) * FRAMES, 0, 6), *weights = ZEROS(float, BANDS * 2 * REACH);
    for (int i = 0; i < (BANDS + 1) * FRAMES; i++) energies[i] = exp2f(energies[i]);
    for (int i = 0; i < BANDS * 2 * REACH; i++) weights[i] = exp2f(-(float)__builtin_abs(i % (2 * REACH) - REACH));
    return (struct state){energies, weights, floats(arena, 8, 1, 2), ZEROS(float, BANDS *FRAMES)};
}

static void run(struct state *s) {
    for (int i = 0; i < FRAMES; i++)
        spread((float *)s->out + BANDS * i, (float *)s->in + BANDS * i, s->more, s->table, 1);
}
