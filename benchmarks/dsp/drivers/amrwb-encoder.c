#include "driver.h"
#include <enc_if.h>

int main(void) {
    void *encoder = E_IF_init();
    for (int mode = 0; mode <= 8; mode += 2) {
        int16_t samples[320];
        uint8_t bits[64] = {0};
        speak(samples, 320);
        if (E_IF_encode(encoder, mode, samples, bits, 0) <= 0) return 1;
        checksum(bits, sizeof bits);
    }
    return 0;
}
