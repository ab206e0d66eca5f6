#include "driver.h"
#include <freeaptx.h>

enum { SAMPLES = 512 };

int main(void) {
    for (int is_hd = 0; is_hd < 2; is_hd++) {
        static int16_t samples[SAMPLES];
        static uint8_t wide[3 * SAMPLES], bits[SAMPLES];
        size_t coded, decoded;
        speak(samples, SAMPLES);
        for (int i = 0; i < SAMPLES; i++) wide[3 * i + 1] = samples[i], wide[3 * i + 2] = samples[i] >> 8;
        if (aptx_encode(aptx_init(is_hd), wide, sizeof wide, bits, sizeof bits, &coded) != sizeof wide) return 1;
        if (aptx_decode(aptx_init(is_hd), bits, coded, wide, sizeof wide, &decoded) != coded) return 1;
        checksum(bits, coded), checksum(wide, decoded);
    }
    return 0;
}
