/* A row of an alignment with two kinds of gap. Each choice is a branch, and leaves a bit for the way back. */
#include "trial.h"

KERNEL void advance(float *next, float *down, uint8_t *ways, const float *row, const float *scores, float open,
                    float extend, int n) {
    float across = -1e9f;
    int j = 1;
#ifdef REWRITTEN
    for (; j + 8 <= n; j += 8) {
        __m256 here = _mm256_loadu_ps(row + j), begun = _mm256_loadu_ps(row + j - 1) + open, chain;
        for (int lane = 0; lane < 8; lane++) {
            float longer = across + extend;
            chain[lane] = across = MAX(longer, begun[lane]);
        }
        __m256 longer = _mm256_loadu_ps(down + j) + extend, gap = _mm256_max_ps(longer, here + open);
        __m256 better = _mm256_max_ps(gap, here);
        __v8si bits =
            (~(longer > here + open) & 1) | (~(chain > begun) & 2) | ((gap > here) & 4) | ((chain > better) & 8);
        _mm256_storeu_ps(down + j, gap),
            _mm256_storeu_ps(next + j + 1, _mm256_loadu_ps(scores + j) + _mm256_max_ps(chain, better));
        __v8qi narrow = __builtin_convertvector(bits, __v8qi);
        memcpy(ways + j, &narrow, 8);
    }
#endif
    for (; j < n; j++) {
        ways[j] = 0;
        if (down[j] + extend > row[j] + open)
            down[j] += extend;
        else
            down[j] = row[j] + open, ways[j] |= 1;
        if (across + extend > row[j - 1] + open)
            across += extend;
        else
            across = row[j - 1] + open, ways[j] |= 2;
        float best = row[j];
        if (down[j] > best) best = down[j], ways[j] |= 4;
        if (across > best) best = across, ways[j] |= 8;
        next[j + 1] = scores[j] + best;
    }
}

enum { SIDE = 257 };

static struct state prepare(struct arena *arena) {
    return (struct state){floats(arena, SIDE * SIDE, -1, 1), ZEROS(float, SIDE), ZEROS(char, SIDE *SIDE),
                          ZEROS(float, 2 * (SIDE + 1))};
}

static void run(struct state *s) {
    float(*rows)[SIDE + 1] = memset(s->out, 0, 2 * sizeof *rows), *down = memset(s->more, 0, SIDE * sizeof *down);
    for (int i = 1; i < SIDE; i++)
        advance(rows[i % 2], down, (uint8_t *)s->table + i * SIDE, rows[1 - i % 2], (float *)s->in + i * SIDE, -1.45f,
                -0.01f, SIDE);
}
