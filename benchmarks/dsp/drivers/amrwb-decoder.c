#include "driver.h"
#include <dec_if.h>

// Any bits after a frame's header are a valid frame.
int main(void) {
    void *decoder = D_IF_init();
    for (int mode = 0; mode <= 8; mode++) {
        int16_t samples[320];
        int8_t bits[64];
        fill_i8(bits, sizeof bits, 8, mode);
        bits[0] = mode << 3 | 4;
        D_IF_decode(decoder, (uint8_t *)bits, samples, 0);
        checksum(samples, sizeof samples);
    }
    return 0;
}
