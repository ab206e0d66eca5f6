/* The difference of two long numbers, in digits of 60 bits. */
#include "trial.h"

#define DIGIT ((1ull << 60) - 1)

KERNEL uint64_t subtract(uint64_t *out, const uint64_t *a, const uint64_t *b, int n) {
    uint64_t borrow = 0;
    int i = 0;
#ifdef REWRITTEN
    /* Guesses that each borrow depends on one digit alone, and then checks. */
    __v4du before = {0};
    for (; i + 4 <= n; i += 4) {
        __v4du gaps = (__v4du)load256(a + i) - (__v4du)load256(b + i), borrows = gaps >> 63;
        __v4du digits = gaps - __builtin_shufflevector(before, borrows, 3, 4, 5, 6);
        if (_mm256_movemask_pd((__m256d)(digits ^ gaps))) break;
        _mm256_storeu_si256((__m256i *)(out + i), (__m256i)(digits & DIGIT)), before = borrows;
    }
    borrow = before[3];
#endif
    for (; i < n; i++) {
        uint64_t digit = a[i] - b[i] - borrow;
        borrow = digit >> 63, out[i] = digit & DIGIT;
    }
    return borrow;
}

static struct state prepare(struct arena *arena) {
    uint64_t *a = (uint64_t *)bytes(arena, 8 * 1120, 0, 256), *b = (uint64_t *)bytes(arena, 8 * 1120, 0, 256);
    for (int i = 0; i < 1120; i++) a[i] &= DIGIT, b[i] &= DIGIT;
    a[8] = 0, b[9] = a[9]; /* so that the guess fails too */
    return (struct state){a, b, ZEROS(uint64_t, 32), ZEROS(uint64_t, 1120)};
}

static void run(struct state *s) {
    uint64_t *out = s->out, *a = s->in, *b = s->more;
    for (int i = 0; i < 32; i++) ((uint64_t *)s->table)[i] = subtract(out + 35 * i, a + 35 * i, b + 35 * i, 35);
}
