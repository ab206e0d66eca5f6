/* Each of 16 pixels that a mask allows takes the nearest of eight levels. */
#include "trial.h"

KERNEL int fit(uint8_t *choices, const uint8_t *pixels, const uint8_t *levels, int mask) {
    int error = 0;
#ifdef REWRITTEN
    for (int i = 0; i < 16; i += 8) {
        __v8si value = (__v8si)((__v8su)load256(pixels + 4 * i) >> 24), least = (__v8si){0} + INT32_MAX, choice = {0};
        for (int k = 0; k < 8; k++) {
            __v8si distance = (value - levels[k]) * (value - levels[k]), wins = distance < least;
            least = __builtin_elementwise_min(least, distance), choice = (choice & ~wins) | (k & wins);
        }
        __v8si allowed = ((mask >> i) & (__v8si){1, 2, 4, 8, 16, 32, 64, 128}) != 0;
        __v8qi narrow = __builtin_convertvector(choice & allowed, __v8qi);
        memcpy(choices + i, &narrow, 8);
        error += __builtin_reduce_add(least & allowed);
    }
#else
    for (int i = 0; i < 16; i++) {
        int least = INT32_MAX, choice = 0;
        if (mask >> i & 1) {
            for (int k = 0; k < 8; k++) {
                int distance = (pixels[4 * i + 3] - levels[k]) * (pixels[4 * i + 3] - levels[k]);
                if (distance < least) least = distance, choice = k;
            }
            error += least;
        }
        choices[i] = (uint8_t)choice;
    }
#endif
    return error;
}

static struct state prepare(struct arena *arena) {
    return (struct state){bytes(arena, 8192, 0, 256), bytes(arena, 1024, 0, 256), ZEROS(int, 128),
                          ZEROS(uint8_t, 2048)};
}

static void run(struct state *s) {
    for (int i = 0; i < 128; i++)
        ((int *)s->table)[i] =
            fit((uint8_t *)s->out + 16 * i, (uint8_t *)s->in + 64 * i, (uint8_t *)s->more + 8 * i, i ? 0xffff : 0x777);
}
