/* An interpolator by 4 over a ring for each channel, whose taps are found through a table. */
#include "trial.h"

struct phase {
    int count, ages[12];
    double weights[12];
};

KERNEL void interpolate(float *out, const float *in, float **rings, const struct phase *phases, int size, int channels,
                        int n) {
    for (int i = 0, now = 0; i < n; i++, now = now + 1 == size ? 0 : now + 1) {
        int c = 0;
#ifdef REWRITTEN
        for (; c + 2 <= channels; c += 2) {
            float *left = rings[c], *right = rings[c + 1];
            left[now] = in[i * channels + c], right[now] = in[i * channels + c + 1];
            for (int p = 0; p < 4; p++) {
                __m128d sums = {0};
                for (int k = 0; k < phases[p].count; k++) {
                    int at = now - phases[p].ages[k];
                    at += at < 0 ? size : 0;
                    sums += _mm_cvtps_pd((__m128){left[at], right[at]}) * phases[p].weights[k];
                }
                _mm_storel_pi((__m64 *)(out + (4 * i + p) * channels + c), _mm_cvtpd_ps(sums));
            }
        }
#endif
        for (; c < channels; c++) {
            rings[c][now] = in[i * channels + c];
            for (int p = 0; p < 4; p++) {
                double sum = 0;
                for (int k = 0; k < phases[p].count; k++) {
                    int at = now - phases[p].ages[k];
                    sum += rings[c][at < 0 ? at + size : at] * phases[p].weights[k];
                }
                out[(4 * i + p) * channels + c] = (float)sum;
            }
        }
    }
}

static struct state prepare(struct arena *arena) {
    float **rings = ZEROS(float *, 2);
    struct phase *phases = ZEROS(struct phase, 4);
    rings[0] = ZEROS(float, 13), rings[1] = ZEROS(float, 13);
    for (int p = 0; p < 4; p++) {
        phases[p].count = p ? 12 : 1;
        for (int k = 0; k < 12; k++) phases[p].ages[k] = p ? k : 6, phases[p].weights[k] = arena->uniform(arena);
    }
    return (struct state){floats(arena, 1024, -1, 1), rings, phases, ZEROS(float, 4096)};
}

static void run(struct state *s) { interpolate(s->out, s->in, s->more, s->table, 13, 2, 512); }
