/* Encode and decode a speech-like signal at 8 kHz. */
#include <inttypes.h>
#include <stdio.h>

#include "gsm.h"
#include "support.h"

enum { FRAME = 160 };

/* Syllables of pitch pulses, hiss or near silence through two resonators, in integers so that no flag changes it. */
static void speak(gsm_signal *samples, int count, int pitch) {
    int low[2] = {0, 0}, high[2] = {0, 0};
    for (int i = 0; i < count;) {
        int kind = random_bits() % 8, period = pitch + random_bits() % 24, end = i + 800 + random_bits() % 1600;
        int first = 380 + random_bits() % 90, second = 60 + random_bits() % 280, hiss = kind == 0 ? 7 : kind == 1 ? 511 : 31;
        for (int phase = 0; i < end && i < count; i++) {
            int source = (int)(random_bits() & hiss) - hiss / 2;
            if (++phase == period) phase = 0;
            if (kind > 1 && !phase) source += 2000;
            int a = source + ((first * low[0] - 230 * low[1]) >> 8);
            int b = a + ((second * high[0] - 210 * high[1]) >> 8);
            low[1] = low[0], low[0] = a, high[1] = high[0], high[0] = b;
            samples[i] = b > 32767 ? 32767 : b < -32767 ? -32767 : b;
        }
    }
}

int main(int argc, char **argv) {
    int input = choose_input(argc, argv), frames = input ? 900 : 600, calls = input ? 8 : 12;
    gsm_signal *speech = allocate(frames * FRAME * sizeof *speech), *heard = allocate(frames * FRAME * sizeof *heard);
    gsm_frame *coded = allocate(frames * sizeof *coded);
    speak(speech, frames * FRAME, input ? 32 : 60);

    gsm encoder = gsm_create(), decoder = gsm_create();
    for (int call = 0; call < calls; call++) {
        for (int i = 0; i < frames; i++) gsm_encode(encoder, speech + i * FRAME, coded[i]);
        for (int i = 0; i < frames; i++) require(!gsm_decode(decoder, coded[i], heard + i * FRAME), "gsm_decode");
        printf("coded %016" PRIx64 " decoded %016" PRIx64 "\n", hash_bytes(0, coded, frames * sizeof *coded),
               hash_bytes(0, heard, frames * FRAME * sizeof *heard));
    }
    gsm_destroy(encoder), gsm_destroy(decoder);

    int64_t signal = 0, noise = 0;
    for (int i = 0; i < frames * FRAME; i++) {
        int64_t error = speech[i] - heard[i];
        signal += speech[i] * speech[i];
        noise += error * error;
    }
    require(noise * 4 < signal, "the decoded speech is within 6 dB of the original");
    printf("signal %" PRId64 " noise %" PRId64 "\n", signal, noise);
    return 0;
}
