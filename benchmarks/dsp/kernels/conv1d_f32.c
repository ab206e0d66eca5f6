// Full linear convolution of two float sequences.
#include "harness.h"

void kernel(const float *x, int nx, const float *h, int nh, float *y);

#ifndef DRIVER
void kernel(const float *x, int nx, const float *h, int nh, float *y) {
    for (int n = 0; n < nx + nh - 1; n++) {
        int first = n >= nx ? n - nx + 1 : 0;
        int last = n < nh ? n : nh - 1;
        float sum = 0.0f;
        for (int k = first; k <= last; k++)
            sum += h[k] * x[n - k];
        y[n] = sum;
    }
}
#else
int main(int argc, char **argv) {
    static float x[100], h[21], y[120];
    fill_f32(x, 100, 19);
    fill_f32(h, 21, 20);
    kernel(x, 100, h, 21, y);
    checksum(y, sizeof y);
    return 0;
}
#endif
