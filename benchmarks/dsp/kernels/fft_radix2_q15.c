// 256-point Q15 radix-2 decimation-in-time FFT of bit-reversed input, halved at each stage.
#include "harness.h"

#define N 256
void kernel(int16_t *data, const int16_t *twiddle);

#ifndef DRIVER
void kernel(int16_t *data, const int16_t *twiddle) {
    for (int half = 1, step = N / 2; half < N; half <<= 1, step >>= 1) {
        for (int j = 0; j < half; j++) {
            int16_t wr = twiddle[2 * j * step], wi = twiddle[2 * j * step + 1];
            for (int a = j; a < N; a += 2 * half) {
                int b = a + half;
                int32_t tr = (wr * data[2 * b] - wi * data[2 * b + 1]) >> 15;
                int32_t ti = (wr * data[2 * b + 1] + wi * data[2 * b]) >> 15;
                int32_t ur = data[2 * a], ui = data[2 * a + 1];
                data[2 * a] = (int16_t)((ur + tr) >> 1);
                data[2 * a + 1] = (int16_t)((ui + ti) >> 1);
                data[2 * b] = (int16_t)((ur - tr) >> 1);
                data[2 * b + 1] = (int16_t)((ui - ti) >> 1);
            }
        }
    }
}
#else
int main(int argc, char **argv) {
    static int16_t data[2 * N], twiddle[N] = {32767, 0};
    for (int i = 2; i < N; i += 2) { // Rotate by -2 pi / N.
        twiddle[i] = (int16_t)((twiddle[i - 2] * 32758 + twiddle[i - 1] * 804 + 0x4000) >> 15);
        twiddle[i + 1] = (int16_t)((twiddle[i - 1] * 32758 - twiddle[i - 2] * 804 + 0x4000) >> 15);
    }
    fill_i16(data, 2 * N, 15, 23);
    kernel(data, twiddle);
    checksum(data, sizeof data);
    return 0;
}
#endif
