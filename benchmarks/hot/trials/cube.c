/* One colour is looked up in a cube, in whichever of six tetrahedra holds it, for each of a few channels. */
#include "trial.h"

static inline __attribute__((always_inline)) void mix(uint16_t *out, const uint16_t *at, int channels, int first,
                                                      int second, int third, uint32_t most, uint32_t middle,
                                                      uint32_t least) {
    for (int c = 0; c < channels; c++, at++) {
        uint32_t rest = (at[first] - at[0]) * most + (at[first + second] - at[first]) * middle +
                        (at[first + second + third] - at[first + second]) * least;
        out[c] = (uint16_t)(at[0] + (rest >> 16));
    }
}

KERNEL void look_up(uint16_t *out, const uint16_t *in, const uint16_t *cube, const int strides[3], int channels) {
    uint32_t r = in[0] * 32, g = in[1] * 32, b = in[2] * 32;
    int x = strides[0], y = strides[1], z = strides[2];
    cube += (r >> 16) * x + (g >> 16) * y + (b >> 16) * z;
    r &= 0xffff, g &= 0xffff, b &= 0xffff;
#ifdef REWRITTEN
    /* The six branches differ only in their operands, which selects can choose. */
    if (channels == 3) {
        uint32_t most = MAX(r, MAX(g, b)), least = MIN(r, MIN(g, b));
        int first = z, third = x;
        first = g == most ? y : first, first = r == most ? x : first;
        third = g == least ? y : third, third = b == least ? z : third;
        return mix(out, cube, 3, first, x + y + z - first - third, third, most, r + g + b - most - least, least);
    }
#endif
    if (r >= g && g >= b)
        mix(out, cube, channels, x, y, z, r, g, b);
    else if (r >= g && r >= b)
        mix(out, cube, channels, x, z, y, r, b, g);
    else if (r >= g)
        mix(out, cube, channels, z, x, y, b, r, g);
    else if (r >= b)
        mix(out, cube, channels, y, x, z, g, r, b);
    else if (g >= b)
        mix(out, cube, channels, y, z, x, g, b, r);
    else
        mix(out, cube, channels, z, y, x, b, g, r);
}

enum { PIXELS = 65536 };

static struct state prepare(struct arena *arena) {
    int *strides = ZEROS(int, 3);
    strides[0] = 3 * 33 * 33, strides[1] = 3 * 33, strides[2] = 3;
    return (struct state){shorts(arena, 3 * PIXELS, 9000, 16000), shorts(arena, 3 * 33 * 33 * 33, 0, 32000), strides,
                          ZEROS(short, 3 * PIXELS)};
}

static void run(struct state *s) {
    for (int i = 0; i < PIXELS; i++)
        look_up((uint16_t *)s->out + 3 * i, (uint16_t *)s->in + 3 * i, s->more, s->table, 3);
}
