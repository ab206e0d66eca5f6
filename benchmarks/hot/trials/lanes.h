/* What several rewritten forms share. */
#ifndef LANES_H
#define LANES_H

#include <immintrin.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

INLINE __m128i load_part(const void *from, int size) {
    __m128i part = _mm_setzero_si128();
    memcpy(&part, from, size);
    return part;
}

INLINE __m128i load128(const void *from) { return _mm_loadu_si128(from); }
INLINE __m256i load256(const void *from) { return _mm256_loadu_si256(from); }
INLINE __m256i widened(const int16_t *from) { return _mm256_cvtepi16_epi32(load128(from)); }
INLINE __m256i first_lanes(int n) { return (__m256i)((__v8si){0, 1, 2, 3, 4, 5, 6, 7} < n); }

/* Keeps the low half of each of eight lanes. */
INLINE void store_shorts(void *to, __m256i lanes) {
    __v8hi narrow = __builtin_convertvector((__v8si)lanes, __v8hi);
    memcpy(to, &narrow, sizeof narrow);
}

/* Four rows of four, in each half. */
INLINE void transpose(__m256 v[4]) {
    __m256 a = _mm256_unpacklo_ps(v[0], v[1]), b = _mm256_unpacklo_ps(v[2], v[3]);
    __m256 c = _mm256_unpackhi_ps(v[0], v[1]), d = _mm256_unpackhi_ps(v[2], v[3]);
    v[0] = _mm256_shuffle_ps(a, b, 0x44), v[1] = _mm256_shuffle_ps(a, b, 0xee);
    v[2] = _mm256_shuffle_ps(c, d, 0x44), v[3] = _mm256_shuffle_ps(c, d, 0xee);
}

/* Four complex products. */
INLINE __m256 turned(__m256 z, __m256 by) {
    return _mm256_addsub_ps(_mm256_moveldup_ps(z) * by, _mm256_movehdup_ps(z) * _mm256_permute_ps(by, 0xb1));
}

/* The products of x with `count` rows. Each lane holds one sum, in its own order. */
INLINE void dots(double *out, const double *x, double *const *rows, int count, int n) {
    for (int j = 0; j < count; j += 8) {
        const double *row[8];
        for (int lane = 0; lane < 8; lane++) row[lane] = rows[j + lane < count ? j + lane : j];
        __m256d sums[2] = {0};
        for (int k = 0; k + 2 <= n; k += 2)
            for (int v = 0; v < 2; v++) {
                __m256d by = _mm256_loadu2_m128d(x + k, x + k);
                __m256d even = by * _mm256_loadu2_m128d(row[4 * v + 2] + k, row[4 * v] + k);
                __m256d odd = by * _mm256_loadu2_m128d(row[4 * v + 3] + k, row[4 * v + 1] + k);
                sums[v] = sums[v] + _mm256_unpacklo_pd(even, odd) + _mm256_unpackhi_pd(even, odd);
            }
        double found[8];
        memcpy(found, sums, sizeof found);
        for (int lane = 0; lane < 8 && j + lane < count; lane++)
            out[j + lane] = n % 2 ? found[lane] + x[n - 1] * row[lane][n - 1] : found[lane];
    }
}

INLINE void update_block(double *out, const double *scales, double *const *rows, int count, int j, int vectors) {
    __m256d held[8];
    for (int v = 0; v < vectors; v++) held[v] = _mm256_loadu_pd(out + j + 4 * v);
    for (int k = 0; k < count; k++)
        if (scales[k] != 0)
            for (int v = 0; v < vectors; v++) held[v] += scales[k] * _mm256_loadu_pd(rows[k] + j + 4 * v);
    for (int v = 0; v < vectors; v++) _mm256_storeu_pd(out + j + 4 * v, held[v]);
}

/* Adds `count` scaled rows to `out`, a block of which stays in registers meanwhile. */
INLINE void updates(double *out, const double *scales, double *const *rows, int count, int n) {
    int j = 0;
    for (; j + 32 <= n; j += 32) update_block(out, scales, rows, count, j, 8);
    if (j + 16 <= n) update_block(out, scales, rows, count, j, 4), j += 16;
    if (j + 8 <= n) update_block(out, scales, rows, count, j, 2), j += 8;
    if (j + 4 <= n) update_block(out, scales, rows, count, j, 1), j += 4;
    for (; j < n; j++) {
        double held = out[j];
        for (int k = 0; k < count; k++)
            if (scales[k] != 0) held += scales[k] * rows[k][j];
        out[j] = held;
    }
}

#endif
