// Mixes two sawtooth waves and prints a checksum. It needs no C library.
#include "mixer.h"

enum { FRAME = 240, WRITE = 64, EXIT = 93 };
static int16_t low[FRAME], high[FRAME], faded[FRAME];
static int32_t bus[FRAME];

static void call_linux(long number, long first, long second, long third) {
    register long n __asm__("r6") = number, a __asm__("r0") = first, b __asm__("r1") = second, c __asm__("r2") = third;
    __asm__ volatile("trap0(#1)" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
}

void _start(void) {
    for (int i = 0; i < FRAME; i++) low[i] = (int16_t)(i * 273), high[i] = (int16_t)(i * 1911);
    for (int step = 0; step < 16; step++) {
        crossfade(faded, low, high, FRAME, (int16_t)(step * 2048));
        accumulate(bus, faded, FRAME, 9000);
    }
    uint32_t sum = 0;
    for (int i = 0; i < FRAME; i++) sum = sum * 31 + (uint32_t)bus[i];
    char line[9];
    for (int i = 0; i < 8; i++) line[i] = "0123456789abcdef"[sum >> (28 - 4 * i) & 15];
    line[8] = '\n';
    call_linux(WRITE, 1, (long)line, sizeof line);
    call_linux(EXIT, 0, 0, 0);
}
