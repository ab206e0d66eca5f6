// Dot product of two Q31 vectors, accumulated in Q48.
#include "harness.h"

int64_t kernel(const int32_t *a, const int32_t *b, unsigned count);

#ifndef DRIVER
int64_t kernel(const int32_t *a, const int32_t *b, unsigned count) {
    int64_t sum = 0;
    while (count--)
        sum += ((int64_t)*a++ * *b++) >> 14;
    return sum;
}
#else
int main(int argc, char **argv) {
    static int32_t a[256], b[256];
    fill_i32(a, 256, 32, 16);
    fill_i32(b, 256, 32, 17);
    int64_t sum = kernel(a, b, 256);
    checksum(&sum, sizeof sum);
    return 0;
}
#endif
