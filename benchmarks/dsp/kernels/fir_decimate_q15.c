// Q15 decimating FIR that keeps its delay line between blocks.
#include "harness.h"

typedef struct { int taps, factor; const int16_t *coef; int16_t *delay; } decimator;
void kernel(decimator *d, const int16_t *in, int16_t *out, int count);

#ifndef DRIVER
static inline int16_t sat16(int32_t v) { return v > 32767 ? 32767 : v < -32768 ? -32768 : (int16_t)v; }

void kernel(decimator *d, const int16_t *in, int16_t *out, int count) {
    for (int i = 0; i < count; i++)
        d->delay[d->taps - 1 + i] = in[i];
    for (int i = 0; i < count; i += d->factor) {
        const int16_t *x = d->delay + i, *h = d->coef;
        int32_t acc = 0;
        for (int k = 0; k < d->taps; k++)
            acc += *x++ * *h++;
        *out++ = sat16((acc + 0x4000) >> 15);
    }
    for (int i = 0; i < d->taps - 1; i++)
        d->delay[i] = d->delay[count + i];
}
#else
int main(int argc, char **argv) {
    static int16_t coef[48], delay[47 + 240], in[240], out[80];
    decimator d = {48, 3, coef, delay};
    fill_i16(coef, 48, 11, 3);
    fill_i16(delay, 47, 16, 4);
    fill_i16(in, 240, 16, 5);
    kernel(&d, in, out, 240);
    checksum(out, sizeof out);
    checksum(delay, sizeof delay);
    return 0;
}
#endif
