#include "driver.h"
#include <gsm.h>

int main(void) {
    gsm encoder = gsm_create(), decoder = gsm_create();
    for (int frame = 0; frame < 8; frame++) {
        gsm_signal samples[160];
        gsm_frame bits;
        speak(samples, 160);
        gsm_encode(encoder, samples, bits);
        if (gsm_decode(decoder, bits, samples)) return 1;
        checksum(bits, sizeof bits), checksum(samples, sizeof samples);
    }
    return 0;
}
