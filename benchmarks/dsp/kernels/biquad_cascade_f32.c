// Float cascade of four transposed direct form II biquads, sample by sample.
#include "harness.h"

#define STAGES 4
void kernel(const float coef[][5], float z[][2], const float *in, float *out, int count);

#ifndef DRIVER
void kernel(const float coef[][5], float z[][2], const float *in, float *out, int count) {
    for (int n = 0; n < count; n++) {
        float x = in[n];
        for (int s = 0; s < STAGES; s++) {
            float y = coef[s][0] * x + z[s][0];
            z[s][0] = coef[s][1] * x - coef[s][3] * y + z[s][1];
            z[s][1] = coef[s][2] * x - coef[s][4] * y;
            x = y;
        }
        out[n] = x;
    }
}
#else
int main(int argc, char **argv) {
    static const float coef[STAGES][5] = {
        {0.061f, 0.122f, 0.061f, -1.026f, 0.269f}, {0.064f, 0.128f, 0.064f, -1.087f, 0.343f},
        {0.072f, 0.144f, 0.072f, -1.220f, 0.508f}, {0.086f, 0.172f, 0.086f, -1.452f, 0.794f}};
    static float z[STAGES][2], in[128], out[128];
    fill_f32(in, 128, 12);
    kernel(coef, z, in, out, 128);
    checksum(out, sizeof out);
    checksum(z, sizeof z);
    return 0;
}
#endif
