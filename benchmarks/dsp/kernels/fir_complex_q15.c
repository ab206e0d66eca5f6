// Q15 complex FIR on interleaved I/Q samples, with the taps stored in reverse order.
#include "harness.h"

void kernel(const int16_t *x, const int16_t *h, int16_t *y, int taps, int count);

#ifndef DRIVER
void kernel(const int16_t *x, const int16_t *h, int16_t *y, int taps, int count) {
    for (int n = 0; n < count; n++) {
        int32_t re = 0, im = 0;
        for (int k = 0; k < taps; k++) {
            int16_t xr = x[2 * (n + k)], xi = x[2 * (n + k) + 1];
            re += xr * h[2 * k] - xi * h[2 * k + 1];
            im += xr * h[2 * k + 1] + xi * h[2 * k];
        }
        y[2 * n] = (int16_t)(re >> 15);
        y[2 * n + 1] = (int16_t)(im >> 15);
    }
}
#else
int main(int argc, char **argv) {
    static int16_t x[2 * (64 + 15)], h[2 * 16], y[2 * 64];
    fill_i16(x, 2 * (64 + 15), 14, 8);
    fill_i16(h, 2 * 16, 12, 9);
    kernel(x, h, y, 16, 64);
    checksum(y, sizeof y);
    return 0;
}
#endif
