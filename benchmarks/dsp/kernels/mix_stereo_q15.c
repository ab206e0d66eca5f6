// Mixes a mono Q15 voice into an interleaved stereo bus with left and right gains, saturating.
#include "harness.h"

void kernel(int16_t *bus, const int16_t *voice, int16_t left, int16_t right, int frames);

#ifndef DRIVER
static inline int16_t sat16(int32_t v) { return v > 32767 ? 32767 : v < -32768 ? -32768 : (int16_t)v; }

void kernel(int16_t *bus, const int16_t *voice, int16_t left, int16_t right, int frames) {
    const int16_t *end = voice + frames;
    while (voice < end) {
        int32_t sample = *voice++;
        bus[0] = sat16(bus[0] + ((sample * left) >> 15));
        bus[1] = sat16(bus[1] + ((sample * right) >> 15));
        bus += 2;
    }
}
#else
int main(int argc, char **argv) {
    static int16_t bus[2 * 240], voice[240];
    fill_i16(bus, 2 * 240, 16, 43);
    fill_i16(voice, 240, 16, 44);
    kernel(bus, voice, 28378, 16384, 240);
    checksum(bus, sizeof bus);
    return 0;
}
#endif
