// Scales a Q31 vector by a Q31 gain and adds a second vector, with saturation.
#include "harness.h"

void kernel(const int32_t *a, const int32_t *b, int32_t gain, int32_t *out, int count);

#ifndef DRIVER
static inline int32_t sat32(int64_t v) {
    if (v > INT32_MAX) return INT32_MAX;
    if (v < INT32_MIN) return INT32_MIN;
    return (int32_t)v;
}

void kernel(const int32_t *a, const int32_t *b, int32_t gain, int32_t *out, int count) {
    for (int i = 0; i < count; i++)
        out[i] = sat32((((int64_t)a[i] * gain) >> 31) + b[i]);
}
#else
int main(int argc, char **argv) {
    static int32_t a[192], b[192], out[192];
    fill_i32(a, 192, 32, 38);
    fill_i32(b, 192, 32, 39);
    kernel(a, b, 1518500250, out, 192);
    checksum(out, sizeof out);
    return 0;
}
#endif
