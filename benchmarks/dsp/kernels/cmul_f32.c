// Element-wise product of two interleaved complex float vectors.
#include "harness.h"

void kernel(const float *a, const float *b, float *out, size_t count);

#ifndef DRIVER
void kernel(const float *a, const float *b, float *out, size_t count) {
    for (; count > 0; count--) {
        float ar = *a++, ai = *a++;
        float br = *b++, bi = *b++;
        *out++ = ar * br - ai * bi;
        *out++ = ar * bi + ai * br;
    }
}
#else
int main(int argc, char **argv) {
    static float a[2 * 129], b[2 * 129], out[2 * 129];
    fill_f32(a, 2 * 129, 28);
    fill_f32(b, 2 * 129, 29);
    kernel(a, b, out, 129);
    checksum(out, sizeof out);
    return 0;
}
#endif
