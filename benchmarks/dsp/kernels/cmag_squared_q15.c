// Squared magnitude, in Q30, of 256 complex Q15 spectrum bins.
#include "harness.h"

#define BINS 256
typedef struct { int16_t re, im; } complex16;
void kernel(const complex16 *restrict x, uint32_t *restrict power);

#ifndef DRIVER
void kernel(const complex16 *restrict x, uint32_t *restrict power) {
    for (int k = 0; k < BINS; k++)
        power[k] = (uint32_t)(x[k].re * x[k].re) + (uint32_t)(x[k].im * x[k].im);
}
#else
int main(int argc, char **argv) {
    static complex16 x[BINS];
    static uint32_t power[BINS];
    uint32_t seed = 30;
    for (int k = 0; k < BINS; k++) {
        x[k].re = (int16_t)(next_random(&seed) >> 16);
        x[k].im = (int16_t)(next_random(&seed) >> 16);
    }
    kernel(x, power);
    checksum(power, sizeof power);
    return 0;
}
#endif
