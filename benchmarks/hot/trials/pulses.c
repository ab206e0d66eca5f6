/* The best of 8×8 pairs by a ratio, which is compared by multiplying across. */
#include "trial.h"

struct best {
    int16_t square, energy;
    int pair;
};

KERNEL void search(struct best *found, const int16_t *gains, const int16_t (*cross)[40], const int16_t *partial) {
    struct best best = {-1, 1, 0};
    for (int i = 0; i < 40; i += 5) {
#ifdef REWRITTEN
        /* All eight are scored at once, and only those that beat the best so far are visited. */
        __v8si gain, energy;
        for (int j = 0; j < 8; j++)
            gain[j] = (int16_t)(gains[i] + partial[2 * j]), energy[j] = (cross[i][i] + cross[i][5 * j + 1]) >> 2;
        for (int j = 0; j < 8; j++) energy[j] = (energy[j] + partial[2 * j + 1]) >> 1;
        __v8si square = __builtin_convertvector(__builtin_convertvector(gain * gain >> 15, __v8hi), __v8si);
        for (int wins, j = -1;
             (wins = _mm256_movemask_ps((__m256)(square * best.energy > best.square * energy)) >> (j + 1));) {
            j += 1 + __builtin_ctz(wins);
            best = (struct best){(int16_t)square[j], (int16_t)energy[j], 8 * i + j};
        }
#else
        for (int j = 0; j < 8; j++) {
            int16_t gain = (int16_t)(gains[i] + partial[2 * j]), square = (int16_t)(gain * gain >> 15);
            int energy = (((cross[i][i] + cross[i][5 * j + 1]) >> 2) + partial[2 * j + 1]) >> 1;
            if (square * best.energy > best.square * energy) best = (struct best){square, (int16_t)energy, 8 * i + j};
        }
#endif
    }
    *found = best;
}

enum { SEARCHES = 8192 };

static struct state prepare(struct arena *arena) {
    return (struct state){shorts(arena, 40 * SEARCHES, 0, 4000), shorts(arena, 1600, 1, 8000),
                          shorts(arena, 16 * SEARCHES, 1, 4000), ZEROS(struct best, SEARCHES)};
}

static void run(struct state *s) {
    for (int i = 0; i < SEARCHES; i++)
        search((struct best *)s->out + i, (int16_t *)s->in + 40 * i, s->more, (int16_t *)s->table + 16 * i);
}
