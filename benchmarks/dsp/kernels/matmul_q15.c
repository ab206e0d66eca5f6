// Product of two row-major Q15 matrices, with a 64-bit accumulator and saturation.
#include "harness.h"

void kernel(const int16_t *a, const int16_t *b, int16_t *c, int rows, int inner, int cols);

#ifndef DRIVER
static inline int16_t sat16(int32_t v) { return v > 32767 ? 32767 : v < -32768 ? -32768 : (int16_t)v; }

void kernel(const int16_t *a, const int16_t *b, int16_t *c, int rows, int inner, int cols) {
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < cols; j++) {
            int64_t acc = 0;
            for (int k = 0; k < inner; k++)
                acc += a[i * inner + k] * b[k * cols + j];
            c[i * cols + j] = sat16((int32_t)(acc >> 15));
        }
    }
}
#else
int main(int argc, char **argv) {
    static int16_t a[12 * 16], b[16 * 16], c[12 * 16];
    fill_i16(a, 12 * 16, 16, 31);
    fill_i16(b, 16 * 16, 15, 32);
    kernel(a, b, c, 12, 16, 16);
    checksum(c, sizeof c);
    return 0;
}
#endif
