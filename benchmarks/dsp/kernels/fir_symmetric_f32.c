// Float linear-phase FIR of 31 taps, folded about the centre tap.
#include "harness.h"

#define TAPS 31
#define HALF (TAPS / 2)
void kernel(const float *x, const float *h, float *restrict y, int count);

#ifndef DRIVER
void kernel(const float *x, const float *h, float *restrict y, int count) {
    for (int n = 0; n < count; n++) {
        float sum = h[HALF] * x[n + HALF];
        for (int k = 0; k < HALF; k++)
            sum += h[k] * (x[n + k] + x[n + TAPS - 1 - k]);
        y[n] = sum;
    }
}
#else
int main(int argc, char **argv) {
    static float x[128 + TAPS - 1], h[HALF + 1], y[128];
    fill_f32(x, 128 + TAPS - 1, 6);
    fill_f32(h, HALF + 1, 7);
    kernel(x, h, y, 128);
    checksum(y, sizeof y);
    return 0;
}
#endif
