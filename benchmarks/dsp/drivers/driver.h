// A made-up voice for the libraries to work on, and a checksum of what they make of it.
#define DRIVER
#include "../kernels/harness.h"
#include "libc.h"

// Pulses at a drifting pitch and some noise, through two resonances. Each call goes on where the last one stopped.
static void speak(int16_t *samples, int count) {
    static uint32_t seed = 1;
    static int time, wait, low[2], high[2];
    while (count--) {
        int source = next_random(&seed) >> 24;
        if (time++, !wait--) source += 3000, wait = 55 + time / 150 % 20;
        int first = source + (low[0] * 445 - low[1] * 231 >> 8), second = first + (high[0] * 180 - high[1] * 215 >> 8);
        low[1] = low[0], low[0] = first, high[1] = high[0], high[0] = second;
        *samples++ = second;
    }
}
