// Finds the largest magnitude in a Q15 block and the index where it first occurs.
#include "harness.h"

int kernel(const int16_t *x, int count, int32_t *peak);

#ifndef DRIVER
int kernel(const int16_t *x, int count, int32_t *peak) {
    int32_t best = 0;
    int where = 0;
    for (int i = 0; i < count; i++) {
        int32_t magnitude = x[i] < 0 ? -x[i] : x[i];
        if (magnitude > best) {
            best = magnitude;
            where = i;
        }
    }
    *peak = best;
    return where;
}
#else
int main(int argc, char **argv) {
    static int16_t x[320];
    int32_t peak;
    fill_i16(x, 320, 16, 41);
    int where = kernel(x, 320, &peak);
    checksum(&where, sizeof where);
    checksum(&peak, sizeof peak);
    return 0;
}
#endif
