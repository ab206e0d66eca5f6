/* Complex, real and two-dimensional transforms, there and back, at powers of two and mixed radices. */
#include <stdlib.h>

#include "kiss_fftnd.h"
#include "kiss_fftr.h"
#include "support.h"

enum { SAMPLES = 480000 }; /* per length and kind */

static void one_dimension(int n) {
    kiss_fft_cpx *signal = allocate(n * sizeof *signal), *spectrum = allocate(n * sizeof *signal);
    kiss_fft_cpx *back = allocate(n * sizeof *signal);
    fill_floats((float *)signal, 2 * n);

    kiss_fft_cfg forward = kiss_fft_alloc(n, 0, NULL, NULL), inverse = kiss_fft_alloc(n, 1, NULL, NULL);
    for (int i = 0; i < SAMPLES / n; i++) {
        kiss_fft(forward, signal, spectrum);
        kiss_fft(inverse, spectrum, back);
    }
    report_floats("complex", n, (float *)spectrum, 2 * n);
    report_floats("complex-inverse", n, (float *)back, 2 * n);

    kiss_fftr_cfg real_forward = kiss_fftr_alloc(n, 0, NULL, NULL), real_inverse = kiss_fftr_alloc(n, 1, NULL, NULL);
    for (int i = 0; i < SAMPLES / n; i++) {
        kiss_fftr(real_forward, (float *)signal, spectrum);
        kiss_fftri(real_inverse, spectrum, (float *)back);
    }
    report_floats("real", n, (float *)spectrum, n + 2);
    report_floats("real-inverse", n, (float *)back, n);

    free(forward), free(inverse), free(real_forward), free(real_inverse), free(signal), free(spectrum), free(back);
}

static void two_dimensions(int rows, int columns) {
    int n = rows * columns, shape[] = {rows, columns};
    kiss_fft_cpx *image = allocate(n * sizeof *image), *spectrum = allocate(n * sizeof *image);
    fill_floats((float *)image, 2 * n);
    kiss_fftnd_cfg plan = kiss_fftnd_alloc(shape, 2, 0, NULL, NULL);
    for (int i = 0; i < SAMPLES / n; i++) kiss_fftnd(plan, image, spectrum);
    report_floats("image", n, (float *)spectrum, 2 * n);
    free(plan), free(image), free(spectrum);
}

int main(int argc, char **argv) {
    static const int lengths[2][6] = {{256, 480, 1000, 1024, 2048, 4096}, {128, 512, 960, 1764, 8192, 16384}};
    int input = choose_input(argc, argv);
    for (int i = 0; i < 6; i++) one_dimension(lengths[input][i]);
    two_dimensions(input ? 120 : 128, input ? 160 : 128);
    return 0;
}
