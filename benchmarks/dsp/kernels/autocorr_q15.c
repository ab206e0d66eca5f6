// Autocorrelation of a pre-scaled 160-sample Q15 frame at lags 0 to 10.
#include "harness.h"

#define FRAME 160
#define ORDER 10
void kernel(const int16_t x[FRAME], int32_t r[ORDER + 1]);

#ifndef DRIVER
void kernel(const int16_t x[FRAME], int32_t r[ORDER + 1]) {
    for (int lag = 0; lag <= ORDER; lag++) {
        int32_t sum = 0;
        for (int n = lag; n < FRAME; n++)
            sum += x[n] * x[n - lag];
        r[lag] = sum;
    }
}
#else
int main(int argc, char **argv) {
    static int16_t x[FRAME];
    static int32_t r[ORDER + 1];
    fill_i16(x, FRAME, 12, 18);
    kernel(x, r);
    checksum(r, sizeof r);
    return 0;
}
#endif
