#include "ebur128.h"
#include "inputs.h"

int main(void) {
    size_t size;
    short *samples = (short *)(input("music.wav", &size) + 44);
    for (int pass = 0; pass < 12; pass++) {
        int peaks = pass % 4 ? EBUR128_MODE_SAMPLE_PEAK : EBUR128_MODE_TRUE_PEAK;
        ebur128_state *state = ebur128_init(2, 44100, EBUR128_MODE_I | EBUR128_MODE_LRA | peaks);
        for (size_t at = 0; 4 * (at + 4096) < size; at += 4096) ebur128_add_frames_short(state, samples + 2 * at, 4096);
        double found[2];
        ebur128_loudness_global(state, found), ebur128_loudness_range(state, found + 1), output(found, sizeof found);
    }
}
