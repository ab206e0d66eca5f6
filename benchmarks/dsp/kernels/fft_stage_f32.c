// One radix-2 decimation-in-frequency FFT stage on split real and imaginary float arrays.
#include "harness.h"

void kernel(float *restrict re, float *restrict im, const float *wr, const float *wi, int n, int half);

#ifndef DRIVER
void kernel(float *restrict re, float *restrict im, const float *wr, const float *wi, int n, int half) {
    for (int base = 0; base < n; base += 2 * half) {
        for (int k = 0; k < half; k++) {
            int top = base + k, bottom = top + half;
            float dr = re[top] - re[bottom], di = im[top] - im[bottom];
            re[top] += re[bottom];
            im[top] += im[bottom];
            re[bottom] = dr * wr[k] - di * wi[k];
            im[bottom] = dr * wi[k] + di * wr[k];
        }
    }
}
#else
int main(int argc, char **argv) {
    static float re[512], im[512], wr[32], wi[32];
    fill_f32(re, 512, 24);
    fill_f32(im, 512, 25);
    fill_f32(wr, 32, 26);
    fill_f32(wi, 32, 27);
    kernel(re, im, wr, wi, 512, 32);
    checksum(re, sizeof re);
    checksum(im, sizeof im);
    return 0;
}
#endif
