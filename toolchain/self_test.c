// Loops on which LLVM's versions have differed. A clang newer than any known one must print the same under each plan.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) void

KERNEL product(int n, const float *a, const float *b, float *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL masked(int n, const float *a, const float *b, float *c) {
    for (int i = 0; i < n * n; i++) c[i] = a[i & 15] - b[(unsigned char)i] * c[i];
}

KERNEL guarded(int n, const float *a, const float *b, float *c) {
    for (int i = 0; i < n * n; i++)
        if (b[i] != 0) c[i] = a[i] / b[i];
}

KERNEL records(int n, const float *a, const float *b, float *c) {
    for (int i = 0, channels = n % 5; i < 4 * n; i++)
        for (int k = 0; k < channels; k++) c[i * channels + k] += a[i * channels + k] * b[i];
}

KERNEL rounded(int n, const float *a, const float *b, float *c) {
    for (int i = 0; i < n * n; i++) c[i] = roundf(a[i] * 5) + (short)b[i] + lrintf(c[i]);
}

int main(void) {
    static float data[3 * 1700];
    void (*volatile kernels[])(int, const float *, const float *, float *) = {product, masked, guarded, records, rounded};
    for (int kernel = 0; kernel < 5; kernel++)
        for (int n = 0; n <= 40; n++)
            for (int variant = 0; variant < 3; variant++) { // plainly, rounding down, and with overlapping arrays
                for (int i = 0; i < 3 * 1700; i++) data[i] = (i * 7 % 23 - 11) * 0.003f;
                fesetround(variant == 1 ? FE_DOWNWARD : FE_TONEAREST);
                kernels[kernel](n, data, data + 1700, variant == 2 ? data + 3 : data + 3400);
                fesetround(FE_TONEAREST);
                unsigned sum = 0, bits;
                for (int i = 0; i < 3 * 1700; i++) memcpy(&bits, data + i, 4), sum = sum * 31 + bits;
                printf("%x\n", sum);
            }
}
