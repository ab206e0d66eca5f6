// Goertzel power at the eight DTMF frequencies over 205 samples at 8 kHz.
#include "harness.h"

#define TONES 8
#define BLOCK 205
void kernel(const float *x, const float *coef, float *power);

#ifndef DRIVER
void kernel(const float *x, const float *coef, float *power) {
    for (int t = 0; t < TONES; t++) {
        float c = coef[t], s1 = 0.0f, s2 = 0.0f;
        for (int n = 0; n < BLOCK; n++) {
            float s0 = x[n] + c * s1 - s2;
            s2 = s1;
            s1 = s0;
        }
        power[t] = s1 * s1 + s2 * s2 - c * s1 * s2;
    }
}
#else
int main(int argc, char **argv) {
    static const float coef[TONES] = {1.7077f, 1.6453f, 1.5687f, 1.4782f, 1.1641f, 0.9964f, 0.7986f, 0.5685f};
    static float x[BLOCK], power[TONES];
    fill_f32(x, BLOCK, 42);
    kernel(x, coef, power);
    checksum(power, sizeof power);
    return 0;
}
#endif
