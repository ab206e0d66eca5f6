#include "driver.h"
#include <kiss_fftr.h>

int main(void) {
    static kiss_fft_cpx signal[512], spectrum[512];
    static const int sizes[] = {64, 240, 512};
    for (int each = 0; each < 3; each++) {
        int size = sizes[each];
        kiss_fft_cfg complex = kiss_fft_alloc(size, 0, 0, 0);
        kiss_fftr_cfg forward = kiss_fftr_alloc(size, 0, 0, 0), back = kiss_fftr_alloc(size, 1, 0, 0);
        for (int block = 0; block < 4; block++) {
            speak(&signal->r, 2 * size);
            kiss_fft(complex, signal, spectrum), checksum(spectrum, size * sizeof *spectrum);
            kiss_fftr(forward, &signal->r, spectrum), checksum(spectrum, size * sizeof *spectrum);
            kiss_fftri(back, spectrum, &signal->r), checksum(signal, size * sizeof *signal);
        }
    }
    return 0;
}
