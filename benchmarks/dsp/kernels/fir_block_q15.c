// Q15 block FIR, 32 taps over an 80-sample frame preceded by its history.
#include "harness.h"

#define TAPS 32
#define FRAME 80
void kernel(const int16_t *restrict x, const int16_t *restrict h, int16_t *restrict y);

#ifndef DRIVER
static inline int16_t sat16(int32_t v) { return v > 32767 ? 32767 : v < -32768 ? -32768 : (int16_t)v; }

void kernel(const int16_t *restrict x, const int16_t *restrict h, int16_t *restrict y) {
    for (int n = 0; n < FRAME; n++) {
        int32_t acc = 1 << 14;
        for (int k = 0; k < TAPS; k++)
            acc += h[k] * x[n + TAPS - 1 - k];
        y[n] = sat16(acc >> 15);
    }
}
#else
int main(int argc, char **argv) {
    static int16_t x[FRAME + TAPS - 1], h[TAPS], y[FRAME];
    fill_i16(x, FRAME + TAPS - 1, 15, 1);
    fill_i16(h, TAPS, 12, 2);
    kernel(x, h, y);
    checksum(y, sizeof y);
    return 0;
}
#endif
