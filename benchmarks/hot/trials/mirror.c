/* The step between a real and a complex transform, which walks in from both ends of one array. */
#include "trial.h"

KERNEL void untangle(float *z, const float *cosines, int n, int stride) {
    int j = 1;
#ifdef REWRITTEN
    for (; j + 4 <= n / 2; j += 4) {
        __m256 by, conjugate = {0, -0.f, 0, -0.f, 0, -0.f, 0, -0.f};
        for (int lane = 0; lane < 4; lane++)
            by[2 * lane] = 0.5f - cosines[(n / 2 - j - lane) * stride], by[2 * lane + 1] = cosines[(j + lane) * stride];
        float *far = z + 2 * (n - j - 3);
        __m256 front = _mm256_loadu_ps(z + 2 * j),
               back = (__m256)_mm256_permute4x64_pd((__m256d)_mm256_loadu_ps(far), 0x1b);
        __m256 change = turned(by, _mm256_addsub_ps(front, back));
        _mm256_storeu_ps(z + 2 * j, front - change);
        _mm256_storeu_ps(far, (__m256)_mm256_permute4x64_pd((__m256d)(back + _mm256_xor_ps(change, conjugate)), 0x1b));
    }
#endif
    for (; j < n / 2; j++) {
        float *front = z + 2 * j, *back = z + 2 * (n - j), re = front[0] - back[0], im = front[1] + back[1];
        float by_re = 0.5f - cosines[(n / 2 - j) * stride], by_im = cosines[j * stride];
        float change_re = by_re * re - by_im * im, change_im = by_re * im + by_im * re;
        front[0] -= change_re, front[1] -= change_im, back[0] += change_re, back[1] -= change_im;
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 2048, -1, 1), .table = floats(arena, 512, 0, 0.5), ZEROS(float, 2048)};
}

static void run(struct state *s) { untangle(memcpy(s->out, s->in, 2048 * sizeof(float)), s->table, 1024, 1); }
