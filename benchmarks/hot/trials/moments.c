/* Five sums over two 8×8 blocks of bytes, held in 64 bits although 32 would do. */
#include "trial.h"

KERNEL double likeness(const uint8_t *a, const uint8_t *b, int stride) {
    int64_t sum_a = 0, sum_b = 0, squares_a = 0, squares_b = 0, products = 0;
#ifdef REWRITTEN
    __v8si sums[5] = {0};
    for (int y = 0; y < 8; y += 2, a += 2 * stride, b += 2 * stride) {
        __m256i p = _mm256_cvtepu8_epi16(_mm_unpacklo_epi64(load_part(a, 8), load_part(a + stride, 8)));
        __m256i q = _mm256_cvtepu8_epi16(_mm_unpacklo_epi64(load_part(b, 8), load_part(b + stride, 8)));
        __m256i one = _mm256_set1_epi16(1), left[5] = {p, q, p, q, p}, right[5] = {one, one, p, q, q};
        for (int i = 0; i < 5; i++) sums[i] += (__v8si)_mm256_madd_epi16(left[i], right[i]);
    }
    sum_a = __builtin_reduce_add(sums[0]), sum_b = __builtin_reduce_add(sums[1]);
    squares_a = __builtin_reduce_add(sums[2]), squares_b = __builtin_reduce_add(sums[3]);
    products = __builtin_reduce_add(sums[4]);
#else
    for (int y = 0; y < 8; y++, a += stride, b += stride)
        for (int x = 0; x < 8; x++)
            sum_a += a[x], sum_b += b[x], squares_a += a[x] * a[x], squares_b += b[x] * b[x], products += a[x] * b[x];
#endif
    return (double)(64 * products - sum_a * sum_b) /
           (double)(64 * (squares_a + squares_b) - sum_a * sum_a - sum_b * sum_b + 1);
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 8200, 0, 256), bytes(arena, 8200, 0, 256), .out = ZEROS(double, 256)};
}

static void run(struct state *s) {
    for (int i = 0; i < 256; i++)
        ((double *)s->out)[i] = likeness((uint8_t *)s->in + 4 * i, (uint8_t *)s->more + 4 * i, 1024);
}
