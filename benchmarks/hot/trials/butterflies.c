/* A recursive transform in radix 4, whose twiddles lie at a stride. */
#include "trial.h"

typedef struct {
    float re, im;
} pair;

static pair plus(pair a, pair b) { return (pair){a.re + b.re, a.im + b.im}; }
static pair minus(pair a, pair b) { return (pair){a.re - b.re, a.im - b.im}; }
static pair times(pair a, pair b) { return (pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

#ifdef REWRITTEN
INLINE __m256 four(const pair *from, size_t stride) {
    __m256d pairs;
    for (int lane = 0; lane < 4; lane++) pairs[lane] = ((__m128d)load_part(from + lane * stride, 8))[0];
    return (__m256)pairs;
}

INLINE __m256 quarter_turn(__m256 z) {
    return _mm256_xor_ps(_mm256_permute_ps(z, 0xb1), (__m256){0, -0.f, 0, -0.f, 0, -0.f, 0, -0.f});
}
#endif

KERNEL void transform(pair *out, const pair *in, const pair *twiddles, size_t stride, size_t m) {
#ifdef REWRITTEN
    if (m == 1) {
        __m256 z = four(in, stride);
        z = _mm256_blend_ps(turned(z, four(twiddles, 0)), z, 3);
        __m128 low = _mm256_castps256_ps128(z), high = _mm256_extractf128_ps(z, 1), sums = low + high,
               gaps = low - high;
        __m128 first = _mm_movelh_ps(sums, gaps);
        __m128 second = _mm_xor_ps(_mm_shuffle_ps(sums, gaps, 0xbe), (__m128){0, 0, 0, -0.f});
        _mm_storeu_ps(&out[0].re, first + second), _mm_storeu_ps(&out[2].re, first - second);
        return;
    }
#endif
    for (size_t part = 0; part < 4; part++)
        if (m == 1)
            out[part] = in[part * stride];
        else
            transform(out + part * m, in + part * stride, twiddles, 4 * stride, m / 4);
    size_t k = 0;
#ifdef REWRITTEN
    for (; k + 4 <= m; k += 4) {
        __m256 z[4];
        for (size_t part = 0; part < 4; part++) z[part] = _mm256_loadu_ps(&out[k + part * m].re);
        for (size_t part = 1; part < 4; part++)
            z[part] = turned(z[part], four(twiddles + k * part * stride, part * stride));
        __m256 even = z[0] + z[2], odd = z[1] + z[3], gap = z[0] - z[2], cross = quarter_turn(z[1] - z[3]);
        _mm256_storeu_ps(&out[k].re, even + odd), _mm256_storeu_ps(&out[k + m].re, gap + cross);
        _mm256_storeu_ps(&out[k + 2 * m].re, even - odd), _mm256_storeu_ps(&out[k + 3 * m].re, gap - cross);
    }
#endif
    for (; k < m; k++) {
        pair a = out[k], b = times(out[k + m], twiddles[k * stride]);
        pair c = times(out[k + 2 * m], twiddles[2 * k * stride]), d = times(out[k + 3 * m], twiddles[3 * k * stride]);
        pair even = plus(a, c), odd = plus(b, d), gap = minus(a, c), cross = minus(b, d);
        out[k] = plus(even, odd), out[k + m] = (pair){gap.re + cross.im, gap.im - cross.re};
        out[k + 2 * m] = minus(even, odd), out[k + 3 * m] = (pair){gap.re - cross.im, gap.im + cross.re};
    }
}

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, 2048, -1, 1), .table = floats(arena, 2048, -1, 1), ZEROS(pair, 1024)};
}

static void run(struct state *s) { transform(s->out, s->in, s->table, 1, 256); }
