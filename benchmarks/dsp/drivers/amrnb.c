#include "driver.h"
#include <interf_dec.h>
#include <interf_enc.h>

int main(void) {
    void *encoder = Encoder_Interface_init(0), *decoder = Decoder_Interface_init();
    for (enum Mode mode = MR475; mode <= MR122; mode++) {
        int16_t samples[160];
        uint8_t bits[64] = {0};
        speak(samples, 160);
        if (Encoder_Interface_Encode(encoder, mode, samples, bits, 0) <= 0) return 1;
        Decoder_Interface_Decode(decoder, bits, samples, 0);
        checksum(bits, sizeof bits), checksum(samples, sizeof samples);
    }
    return 0;
}
