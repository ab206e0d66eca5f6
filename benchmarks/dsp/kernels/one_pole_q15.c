// Q15 one-pole de-emphasis filter, y[n] = x[n] + mu * y[n-1], in place.
#include "harness.h"

void kernel(int16_t *signal, int16_t mu, int count, int16_t *memory);

#ifndef DRIVER
static inline int16_t sat16(int32_t v) { return v > 32767 ? 32767 : v < -32768 ? -32768 : (int16_t)v; }

void kernel(int16_t *signal, int16_t mu, int count, int16_t *memory) {
    int16_t last = *memory;
    while (count--) {
        last = sat16(*signal + ((mu * last + 0x4000) >> 15));
        *signal++ = last;
    }
    *memory = last;
}
#else
int main(int argc, char **argv) {
    static int16_t signal[160];
    int16_t memory = 1200;
    fill_i16(signal, 160, 15, 13);
    kernel(signal, 27853, 160, &memory);
    checksum(signal, sizeof signal);
    checksum(&memory, sizeof memory);
    return 0;
}
#endif
