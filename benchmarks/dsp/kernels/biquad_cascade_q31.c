// Q31 cascade of direct form I biquads with Q30 coefficients, in place.
#include "harness.h"

typedef struct { int32_t b0, b1, b2, a1, a2; } section;
typedef struct { int stages; const section *coef; int32_t *state; } cascade;
void kernel(const cascade *f, int32_t *buf, int count);

#ifndef DRIVER
void kernel(const cascade *f, int32_t *buf, int count) {
    for (int s = 0; s < f->stages; s++) {
        const section *c = &f->coef[s];
        int32_t *z = f->state + 4 * s;
        int32_t x1 = z[0], x2 = z[1], y1 = z[2], y2 = z[3];
        for (int n = 0; n < count; n++) {
            int64_t acc = (int64_t)c->b0 * buf[n] + (int64_t)c->b1 * x1 + (int64_t)c->b2 * x2;
            acc -= (int64_t)c->a1 * y1 + (int64_t)c->a2 * y2;
            x2 = x1;
            x1 = buf[n];
            y2 = y1;
            buf[n] = y1 = (int32_t)(acc >> 30);
        }
        z[0] = x1; z[1] = x2; z[2] = y1; z[3] = y2;
    }
}
#else
int main(int argc, char **argv) {
    static const section coef[3] = {{65400000, 130800000, 65400000, -1108100000, 296000000},
                                    {72430000, 144860000, 72430000, -1227270000, 443240000},
                                    {89010000, 178020000, 89010000, -1508200000, 790500000}};
    static int32_t state[12], buf[160];
    cascade f = {3, coef, state};
    fill_i32(state, 12, 26, 10);
    fill_i32(buf, 160, 30, 11);
    kernel(&f, buf, 160);
    checksum(buf, sizeof buf);
    checksum(state, sizeof state);
    return 0;
}
#endif
