// Applies a symmetric Q15 window, stored as its first half, to a 256-sample frame.
#include "harness.h"

#define FRAME 256
void kernel(const int16_t *restrict in, const int16_t *restrict window, int16_t *restrict out);

#ifndef DRIVER
void kernel(const int16_t *restrict in, const int16_t *restrict window, int16_t *restrict out) {
    for (int i = 0; i < FRAME / 2; i++) {
        out[i] = (int16_t)((in[i] * window[i] + 0x4000) >> 15);
        out[FRAME - 1 - i] = (int16_t)((in[FRAME - 1 - i] * window[i] + 0x4000) >> 15);
    }
}
#else
int main(int argc, char **argv) {
    static int16_t in[FRAME], window[FRAME / 2], out[FRAME];
    fill_i16(in, FRAME, 16, 40);
    for (int i = 0; i < FRAME / 2; i++)
        window[i] = (int16_t)(2 * i * (FRAME - 1 - i));
    kernel(in, window, out);
    checksum(out, sizeof out);
    return 0;
}
#endif
