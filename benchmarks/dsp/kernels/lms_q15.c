// Q15 LMS adaptive filter: filters, takes the error and updates the weights at each sample.
#include "harness.h"

#define FRAME 40
typedef struct { int16_t *weights; int taps; int16_t mu; } lms;
void kernel(lms *f, const int16_t *x, const int16_t *desired, int16_t *error);

#ifndef DRIVER
static inline int16_t sat16(int32_t v) { return v > 32767 ? 32767 : v < -32768 ? -32768 : (int16_t)v; }

void kernel(lms *f, const int16_t *x, const int16_t *desired, int16_t *error) {
    int16_t *w = f->weights;
    int taps = f->taps;
    for (int n = 0; n < FRAME; n++, x++) {
        int32_t acc = 0;
        for (int k = 0; k < taps; k++)
            acc += w[k] * x[k];
        error[n] = sat16(desired[n] - (acc >> 15));
        int16_t step = (int16_t)((f->mu * error[n]) >> 15);
        for (int k = 0; k < taps; k++)
            w[k] = sat16(w[k] + ((step * x[k] + 0x4000) >> 15));
    }
}
#else
int main(int argc, char **argv) {
    static int16_t w[32], x[FRAME + 31], desired[FRAME], error[FRAME];
    lms f = {w, 32, 3277};
    fill_i16(w, 32, 12, 35);
    fill_i16(x, FRAME + 31, 14, 36);
    fill_i16(desired, FRAME, 14, 37);
    kernel(&f, x, desired, error);
    checksum(error, sizeof error);
    checksum(w, sizeof w);
    return 0;
}
#endif
