// Float all-pole lattice synthesis filter of order 10 over an 80-sample frame.
#include "harness.h"

#define ORDER 10
#define FRAME 80
void kernel(const float *restrict refl, float *restrict back, const float *in, float *out);

#ifndef DRIVER
void kernel(const float *restrict refl, float *restrict back, const float *in, float *out) {
    for (int n = 0; n < FRAME; n++) {
        float f = in[n];
        for (int m = ORDER - 1; m >= 0; m--) {
            f -= refl[m] * back[m];
            back[m + 1] = back[m] + refl[m] * f;
        }
        back[0] = f;
        out[n] = f;
    }
}
#else
int main(int argc, char **argv) {
    static const float refl[ORDER] = {-0.82f, 0.55f, -0.31f, 0.24f, -0.12f, 0.18f, 0.07f, -0.15f, 0.09f, -0.04f};
    static float back[ORDER + 1], in[FRAME], out[FRAME];
    fill_f32(back, ORDER + 1, 14);
    fill_f32(in, FRAME, 15);
    kernel(refl, back, in, out);
    checksum(out, sizeof out);
    checksum(back, sizeof back);
    return 0;
}
#endif
